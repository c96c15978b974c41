package projector

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"math"
	"math/bits"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"github.com/countersign-ledger/countersign/internal/store/pagesum"
)

// The parts of SQLite's file header that say whose database it is.
const (
	sqliteMagic         = "SQLite format 3\x00"
	applicationIDOffset = 68
	applicationID       = 0x4353676e // "CSgn"
)

// file is the sole right to a path. Its methods need the database closed.
type file struct {
	path string
	lock *flock.Flock
}

func lockFile(path string) (*file, error) {
	if path == "" {
		return nil, errors.New("the views need a file; give its path")
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	f := &file{path: path, lock: flock.New(path + ".lock")}
	return f, f.acquire()
}

func (f *file) acquire() error {
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return fmt.Errorf("make a folder for the views: %w", err)
	}
	locked, err := f.lock.TryLock()
	if err != nil {
		return fmt.Errorf("lock the views: %w", err)
	}
	if !locked {
		return fmt.Errorf("another projector is using %s; stop it, or give this one a file of its own", f.path)
	}
	return nil
}

func (f *file) unlock() error { return f.lock.Unlock() }

// keepLock takes the lock again if it was deleted along with the views.
func (f *file) keepLock() error {
	if held, err := f.lock.Stat(); err == nil && isAt(held, f.lock.Path()) {
		return nil
	}
	return errors.Join(f.unlock(), f.acquire())
}

func isAt(known fs.FileInfo, path string) bool {
	found, err := os.Stat(path)
	return err == nil && os.SameFile(known, found)
}

// prepare leaves at the path a projector's database, which may be empty.
// What is no database at all may be views that lost their header, or something
// else entirely, so it is set aside and not deleted.
func (f *file) prepare(logger *slog.Logger) error {
	header, err := f.header()
	switch {
	case err != nil:
		return err
	case len(header) == 0:
		return f.create()
	case len(header) < applicationIDOffset+4 || !bytes.HasPrefix(header, []byte(sqliteMagic)):
		return f.setAside(logger)
	}
	switch differing := binary.BigEndian.Uint32(header[applicationIDOffset:]) ^ applicationID; {
	case differing == 0:
		return nil
	case differing>>(bits.TrailingZeros32(differing)&^7) <= math.MaxUint8: // within one byte, so more likely damage
		return f.setAside(logger)
	}
	return fmt.Errorf("%s is another program's database; give the views a file of their own", f.path)
}

func (f *file) header() ([]byte, error) {
	info, err := os.Stat(f.path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file; give the path of a file, such as views.db", f.path)
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	header, err := io.ReadAll(io.LimitReader(opened, applicationIDOffset+4))
	return header, errors.Join(err, opened.Close())
}

func (f *file) setAside(logger *slog.Logger) error {
	aside, err := os.CreateTemp(filepath.Dir(f.path), filepath.Base(f.path)+".unreadable-*")
	if err != nil {
		return err
	}
	if err := errors.Join(aside.Close(), os.Rename(f.path, aside.Name())); err != nil {
		return err
	}
	logger.Warn("the views' file cannot be recognised, so it was set aside", "to", aside.Name())
	return f.create()
}

// empty discards the views, unless something else has taken their place.
func (f *file) empty(logger *slog.Logger) error {
	if err := f.keepLock(); err != nil {
		return err
	}
	if err := f.prepare(logger); err != nil {
		return err
	}
	return f.create()
}

// create makes a new, private file. SQLite gives its companions the same mode.
func (f *file) create() error {
	for _, suffix := range []string{"", "-wal", "-shm", "-journal"} {
		if err := os.Remove(f.path + suffix); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return writeNew(f.path, pagesum.EmptyDatabase(applicationID))
}

// writeNew leaves nothing of a file that it cannot write whole, since a part would be set aside as a stranger's.
func writeNew(path string, content []byte) error {
	err := os.WriteFile(path, content, 0o600)
	if err != nil {
		_ = os.Truncate(path, 0) // it may not exist
	}
	return err
}
