// Package backup keeps every account's log in one file, and puts logs back. A
// backup is a line of JSON, the [Manifest], followed by the export of each
// account that it names, in that order, and a line for the encrypted [Private]
// values of each open order that has any. It holds no key or secret.
package backup

import (
	"bufio"
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/streams"
)

const (
	format = 1
	// opening is how every backup begins, of whatever format.
	opening = `{"countersign_backup":`
	// bufferBytes holds the manifest of the most accounts that a service can have.
	bufferBytes = 1 << 20
)

var errNotBackup = errors.New("it is not a backup; give a file that `countersign backup` wrote")

// Manifest says what a backup holds.
type Manifest struct {
	MadeAt    time.Time         `json:"made_at"`
	PublicKey ed25519.PublicKey `json:"public_key"`
	// Accounts begins with the default.
	Accounts []Head `json:"accounts"`
	// Private is the number of lines after the last log.
	Private uint64 `json:"private,omitzero"`
}

// Head is where an account's log ends. Its sequence is also its number of lines.
type Head struct {
	Account  string `json:"account"`
	Sequence uint64 `json:"sequence"`
	Hash     string `json:"hash"`
}

func (h Head) String() string { return fmt.Sprintf("%d:%s", h.Sequence, h.Hash) }

type firstLine struct {
	Format int `json:"countersign_backup"`
	Manifest
}

// Lines is the length of the whole backup.
func (m Manifest) Lines() uint64 {
	lines := 1 + m.Private
	for _, head := range m.Accounts {
		lines += head.Sequence
	}
	return lines
}

// Write writes the backup up to its last log, with export giving each account's lines.
func (m Manifest) Write(w io.Writer, export func(io.Writer, Head) error) error {
	line, err := json.Marshal(firstLine{format, m})
	if err != nil {
		return err
	}
	if _, err := w.Write(append(line, '\n')); err != nil {
		return err
	}
	for _, head := range m.Accounts {
		if err := export(w, head); err != nil {
			return fmt.Errorf("account %s: %w", head.Account, err)
		}
	}
	return nil
}

func readManifest(r *bufio.Reader) (m Manifest, size int64, err error) {
	line, err := r.ReadSlice('\n')
	if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
		return m, 0, err
	}
	var first firstLine
	switch err := json.Unmarshal(line, &first); {
	case !bytes.HasPrefix(line, []byte(opening)):
		return m, 0, errNotBackup
	case first.Format > format:
		return m, 0, fmt.Errorf("it has format %d, and this release reads format %d; use the release that wrote it", first.Format, format)
	case err != nil || first.Format != format || !first.sound():
		return m, 0, errors.New("its first line is damaged; use another backup")
	}
	return first.Manifest, int64(len(line)), nil
}

func (m Manifest) sound() bool {
	seen := map[string]bool{}
	for _, head := range m.Accounts {
		if seen[head.Account] || streams.CheckAccount(head.Account) != nil {
			return false
		}
		seen[head.Account] = true
	}
	return len(m.PublicKey) == ed25519.PublicKeySize && len(m.Accounts) > 0 && m.Accounts[0].Account == decide.DefaultAccount
}

// measure reads past an account's lines, and returns how many bytes they take.
func measure(r *bufio.Reader, head Head) (size int64, err error) {
	for lines := uint64(0); lines < head.Sequence; {
		part, err := r.ReadSlice('\n')
		switch size += int64(len(part)); {
		case err == nil:
			lines++
		case errors.Is(err, io.EOF):
			return 0, fmt.Errorf("it is cut short, with %d of the %d messages of account %s; use another backup", lines, head.Sequence, head.Account)
		case !errors.Is(err, bufio.ErrBufferFull):
			return 0, err
		}
	}
	return size, nil
}
