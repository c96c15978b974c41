package archive

import (
	"errors"
	"fmt"
	"io"
	"os"
)

const flushAt = 256 << 10

// tail is a file that only grows, with its newest bytes still in memory.
type tail struct {
	file    *os.File
	written int64
	pending []byte
}

// openTail cuts a file back to the length that a snapshot vouches for.
func openTail(path string, length int64) (*tail, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Size() < length {
		err = fmt.Errorf("%s is cut short", path)
	}
	if err == nil {
		err = file.Truncate(length)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &tail{file: file, written: length}, nil
}

func (t *tail) length() int64 { return t.written + int64(len(t.pending)) }

func (t *tail) flushIfFull() {
	if len(t.pending) >= flushAt {
		_ = t.flush() // the bytes stay in memory, and the next snapshot reports the failure
	}
}

func (t *tail) flush() error {
	if _, err := t.file.WriteAt(t.pending, t.written); err != nil {
		return err
	}
	t.written, t.pending = t.length(), t.pending[:0]
	return nil
}

// readAt never spans the file and memory, since whole records are flushed.
func (t *tail) readAt(buffer []byte, offset int64) error {
	if offset < t.written {
		_, err := t.file.ReadAt(buffer, offset)
		return err
	}
	if offset+int64(len(buffer)) > t.length() {
		return io.ErrUnexpectedEOF
	}
	copy(buffer, t.pending[offset-t.written:])
	return nil
}
