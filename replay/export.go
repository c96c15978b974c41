package replay

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"iter"
	"strconv"

	"golang.org/x/text/encoding"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/charset"
)

// A line has one layout, so that a commit's signed bytes can be cut from it
// without passing through a JSON library.
const (
	sequenceMark  = `{"sequence":`
	signatureMark = `,"signature":"`
	commitMark    = `,"commit":`
	strayMark     = `,"stray":"`
)

// maxLineBytes holds, in base64, a stray of the 64 MiB that a broker can be set to allow.
const maxLineBytes = 96 << 20

var errLayout = errors.New("it is not a whole line as `countersign audit export` writes it; export the log again, and do not reformat it")

// AppendLine adds a message to an export, as one line of JSON with its line
// feed. Set stray for a message that is not a commit of this log.
func AppendLine(dst []byte, m events.Message, stray bool) []byte {
	dst = strconv.AppendUint(append(dst, sequenceMark...), m.Sequence, 10)
	dst = append(base64.StdEncoding.AppendEncode(append(dst, signatureMark...), m.Signature), '"')
	if stray {
		dst = append(base64.StdEncoding.AppendEncode(append(dst, strayMark...), m.Data), '"')
	} else {
		dst = append(append(dst, commitMark...), m.Data...)
	}
	return append(dst, "}\n"...)
}

// Lines reads an export, in UTF-8 or, after a byte order mark, UTF-16. Only its
// end may have blank lines, so the nth message is on line n. It stops after an
// error, which names the line: a [*Fault], unless reading itself failed.
func Lines(r io.Reader) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		scanner := bufio.NewScanner(charset.NewReader(r, encoding.Nop))
		scanner.Buffer(make([]byte, 64<<10), maxLineBytes)
		line, afterBlank := 1, false
		for scanner.Scan() {
			text := bytes.TrimRight(scanner.Bytes(), "\r")
			if len(text) == 0 {
				afterBlank = true
				continue
			}
			m, ok := parseLine(text)
			if !ok || afterBlank {
				yield(events.Message{}, stoppedAt(line, scanner.Err()))
				return
			}
			if line++; !yield(m, nil) {
				return
			}
		}
		if err := scanner.Err(); err != nil {
			yield(events.Message{}, stoppedAt(line, err))
		}
	}
}

// stoppedAt blames the line only if reading it went well.
func stoppedAt(line int, reading error) error {
	switch {
	case reading == nil:
		return &Fault{Line: line, Reason: errLayout.Error()}
	case errors.Is(reading, bufio.ErrTooLong):
		return &Fault{Line: line, Reason: fmt.Sprintf("it is longer than %d MiB, which no message is", maxLineBytes>>20)}
	}
	return fmt.Errorf("read line %d: %w", line, reading)
}

func parseLine(text []byte) (m events.Message, ok bool) {
	text, opened := bytes.CutPrefix(text, []byte(sequenceMark))
	text, closed := bytes.CutSuffix(text, []byte("}"))
	digits, text, _ := bytes.Cut(text, []byte(signatureMark))
	signature, text, _ := bytes.Cut(text, []byte(`"`))
	var err error
	if m.Sequence, err = strconv.ParseUint(string(digits), 10, 64); err != nil || !opened || !closed {
		return m, false
	}
	if m.Signature, ok = decodeBase64(signature); !ok {
		return m, false
	}
	if data, found := bytes.CutPrefix(text, []byte(commitMark)); found {
		m.Data, m.Listed = bytes.Clone(data), events.ListedAsCommit
		return m, true
	}
	text, opened = bytes.CutPrefix(text, []byte(strayMark))
	text, closed = bytes.CutSuffix(text, []byte(`"`))
	m.Data, ok = decodeBase64(text)
	m.Listed = events.ListedAsStray
	return m, ok && opened && closed
}

func decodeBase64(text []byte) ([]byte, bool) {
	data, err := base64.StdEncoding.Strict().AppendDecode(nil, text)
	return data, err == nil
}
