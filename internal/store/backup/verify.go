package backup

import (
	"bufio"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// Backup is a file that has passed every check. It reads the file again to restore it.
type Backup struct {
	Manifest
	file  io.ReaderAt
	parts map[string]*part
	// privateOffset is where the last log ends.
	privateOffset int64
}

// part is one account's lines.
type part struct {
	Head
	offset, size int64
	// sum is the SHA-256 of the bytes that were verified.
	sum []byte
	// end is the place after the last message.
	end events.Chain
}

// Verify checks the whole of a backup, each log as [replay.Verify] does. Each
// must also reach, and agree with, any head that known has for its account.
func Verify(ctx context.Context, file io.ReaderAt, known map[string]replay.Head) (*Backup, error) {
	b, err := index(file)
	if err != nil {
		return nil, err
	}
	for account := range known {
		if b.parts[account] == nil {
			return nil, fmt.Errorf("it has no account %.40q, for which a head was given", account)
		}
	}
	for _, head := range b.Accounts {
		if err := b.verify(ctx, b.parts[head.Account], known[head.Account]); err != nil {
			return nil, fmt.Errorf("account %s: %w", head.Account, err)
		}
	}
	return b, nil
}

func index(file io.ReaderAt) (*Backup, error) {
	r := bufio.NewReaderSize(io.NewSectionReader(file, 0, math.MaxInt64), bufferBytes)
	manifest, offset, err := readManifest(r)
	if err != nil {
		return nil, err
	}
	b := &Backup{Manifest: manifest, file: file, parts: map[string]*part{}}
	for _, head := range b.Accounts {
		size, err := measure(r, head)
		if err != nil {
			return nil, err
		}
		b.parts[head.Account] = &part{Head: head, offset: offset, size: size}
		offset += size
	}
	b.privateOffset = offset
	for _, err := range b.private() {
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

func (b *Backup) verify(ctx context.Context, p *part, known replay.Head) error {
	sum := sha256.New()
	report, err := replay.Verify(b.messages(ctx, p, sum), replay.Options{PublicKey: b.PublicKey, Head: known})
	if err != nil {
		return err
	}
	if found := (Head{report.Account, report.Head.Sequence, report.Head.Hash}); found != p.Head {
		return fmt.Errorf("its place holds the log of %s up to %s, and the first line promises %s; use another backup", found.Account, found, p.Head)
	}
	for _, listed := range report.Accounts {
		if b.parts[listed] == nil { // the manifest is not signed, and could leave one out
			return fmt.Errorf("it lists the account %s, which the backup lacks; use another backup", listed)
		}
	}
	p.sum, p.end = sum.Sum(nil), report.End
	return nil
}

// messages yields an account's log, and copies its bytes to sum.
func (b *Backup) messages(ctx context.Context, p *part, sum io.Writer) iter.Seq2[events.Message, error] {
	return func(yield func(events.Message, error) bool) {
		for m, err := range replay.Lines(io.TeeReader(io.NewSectionReader(b.file, p.offset, p.size), sum)) {
			if err == nil {
				err = ctx.Err()
			}
			if !yield(m, err) || err != nil {
				return
			}
		}
	}
}

// Only narrows what is restored to one account.
func (b *Backup) Only(account string) error {
	if b.parts[account] == nil {
		return fmt.Errorf("the backup has no account %.40q; its first line names those that it has", account)
	}
	b.Accounts = slices.DeleteFunc(b.Accounts, func(head Head) bool { return head.Account != account })
	return nil
}
