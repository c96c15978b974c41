package backup

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"regexp"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/vault"
)

// maxPrivateLine holds the largest value that a vault takes, in base64.
const maxPrivateLine = 2 * vault.MaxBytes

// Private is the private values of one open order, encrypted as the vault keeps them.
type Private struct {
	Account string `json:"account"`
	Handle  string `json:"handle"`
	// Sealed is empty if the order closed while the backup was being made.
	Sealed []byte `json:"sealed"`
}

// privateLine can be checked without the key, which opening the values takes.
type privateLine struct {
	Private
	Hash string `json:"hash"`
}

func (p Private) hash() string {
	return events.Hash(append([]byte(p.Account+" "+p.Handle+" "), p.Sealed...))
}

// Write writes one of the lines that follow the last log.
func (p Private) Write(w io.Writer) error {
	line, err := json.Marshal(privateLine{p, p.hash()})
	if err == nil {
		_, err = w.Write(append(line, '\n'))
	}
	return err
}

var handle = regexp.MustCompile(`\A[A-Z2-7]+\z`)

// private yields the lines that follow the last log, and fails unless the file ends with them.
func (b *Backup) private() iter.Seq2[Private, error] {
	return func(yield func(Private, error) bool) {
		r := bufio.NewReaderSize(io.NewSectionReader(b.file, b.privateOffset, math.MaxInt64-b.privateOffset), maxPrivateLine)
		for i := range b.Private {
			value, err := b.readPrivate(r)
			if err != nil {
				err = fmt.Errorf("its private values are cut short or damaged, at %d of %d; use another backup: %w", i+1, b.Private, err)
			}
			if !yield(value, err) || err != nil {
				return
			}
		}
		if rest, _ := r.Peek(1); len(rest) > 0 {
			yield(Private{}, errors.New("it goes on past its end; use another backup"))
		}
	}
}

func (b *Backup) readPrivate(r *bufio.Reader) (Private, error) {
	var line privateLine
	text, err := r.ReadSlice('\n')
	if err == nil {
		err = json.Unmarshal(text, &line)
	}
	if err == nil && (line.Hash != line.hash() || b.parts[line.Account] == nil || !handle.MatchString(line.Handle)) {
		err = errors.New("the line was altered")
	}
	return line.Private, err
}

// restorePrivate stores the values of the accounts that are being restored.
func (b *Backup) restorePrivate(ctx context.Context, stages []stage, to Target) error {
	vaults := map[string]*vault.Vault{}
	for _, s := range stages {
		vaults[s.account] = vault.New(to.Conn, s.account, nil, to.Replicas)
	}
	for value, err := range b.private() {
		if err == nil && vaults[value.Account] != nil && len(value.Sealed) > 0 {
			err = vaults[value.Account].PutSealed(ctx, value.Handle, value.Sealed)
		}
		if err != nil {
			return fmt.Errorf("the restore stopped at the private values (%w); nothing can be sent, so check that this user may publish on countersign.vault.>, and restore again", err)
		}
	}
	return nil
}
