package service

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/replay"
)

// Export is a log up to a sequence, ready to be written once.
type Export struct {
	Sequence uint64
	Write    func(io.Writer) error
}

// Head returns how far the log has reached.
func (c *Caller) Head(ctx context.Context) (client.Head, error) {
	if _, err := c.authorize(ctx, decide.ToReadAll); err != nil {
		return client.Head{}, err
	}
	return HeadOf(c.tenant.Ledger.Chain()), nil
}

// HeadOf presents a place in a log.
func HeadOf(chain events.Chain) client.Head {
	return client.Head{Account: chain.Account, Sequence: chain.Sequence, Hash: chain.Hash, PublicKey: base64.StdEncoding.EncodeToString(chain.PublicKey)}
}

// Export returns the log as it stands. Writing it fails if the service stops,
// or the credential is revoked, before the end.
func (c *Caller) Export(ctx context.Context) (Export, error) {
	head, err := c.Head(ctx)
	return Export{Sequence: head.Sequence, Write: func(w io.Writer) error { return c.writeLog(ctx, w, c.tenant, head.Sequence) }}, err
}

func (c *Caller) writeLog(ctx context.Context, w io.Writer, of *tenant, through uint64) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.service.serving, cancel)()
	defer context.AfterFunc(c.life, cancel)()
	chain := events.Chain{Account: of.Name, Trusted: of.Ledger.Chain().PublicKey}
	return WriteLog(w, &chain, of.Log.Read(ctx, 0, through))
}

// commitOf checks one message of the account's log by itself.
func (t *tenant) commitOf(message events.Message) (events.Commit, error) {
	return events.ReadCommit(t.Name, t.Ledger.Chain().KeyAt(message.Sequence), message)
}

// commitAt reads and checks the commit at a sequence.
func (t *tenant) commitAt(ctx context.Context, sequence uint64) (events.Commit, error) {
	for message, err := range t.Log.Read(ctx, sequence-1, sequence) {
		if err == nil {
			return t.commitOf(message)
		}
	}
	return events.Commit{}, refusal.New(refusal.Unavailable, "The log cannot be reached. Try again in a moment.")
}

// WriteLog writes messages in the export format, and moves chain along them.
// A damaged log is evidence, so all of it is written before its fault is returned.
func WriteLog(w io.Writer, chain *events.Chain, messages iter.Seq2[events.Message, error]) error {
	var line []byte
	var fault error
	for message, err := range messages {
		if err != nil {
			return err
		}
		if fault == nil {
			_, err = chain.Read(message)
		} else {
			_, err = events.ReadCommit(chain.Account, chain.KeyAt(message.Sequence), message)
		}
		stray := errors.Is(err, events.ErrStray)
		if !stray && fault == nil {
			fault = err
		}
		line = replay.AppendLine(line[:0], message, stray)
		if _, err := w.Write(line); err != nil {
			return err
		}
	}
	return cmp.Or(fault, chain.CheckTrusted())
}

// BudgetAt is [Caller.Budget] for an account that was rebuilt from its log.
func BudgetAt(account *state.Account, sequence uint64, now time.Time) client.Budget {
	auditor := &Caller{credential: projections.Credential{Role: events.Auditor}}
	budget := auditor.presentBudget(&decide.State{Account: account, Now: now}, maxSubjectsRead, nil)
	budget.Sequence = sequence
	return budget
}
