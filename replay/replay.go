// Package replay reads an account's log with no server. [Lines] reads an
// export, [Rebuild] gives the state at any point, and [Verify] establishes that
// the log is whole and that every send in it had authority. Verify shares the
// policy language and the folds with the service, but none of its decisions.
package replay

import (
	"crypto/ed25519"
	"errors"
	"iter"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// Result is a log's state after its last message.
type Result struct {
	Account *projections.Account
	Chain   events.Chain
	// Strays describes each message that was not a commit of this log.
	Strays []error
}

// Rebuild folds a log from its first message. Stop the iterator early for the
// state at an earlier sequence. With no account or a nil key, the log is
// trusted to name its own. The key may be any that the messages have had.
func Rebuild(account string, key ed25519.PublicKey, messages iter.Seq2[events.Message, error]) (Result, error) {
	result := Result{Account: &projections.Account{}, Chain: events.Chain{Account: account, Trusted: key}}
	for message, err := range messages {
		if err == nil {
			err = result.read(message)
		}
		if err != nil {
			return Result{}, err
		}
	}
	if err := result.Chain.CheckTrusted(); err != nil {
		return Result{}, err
	}
	return result, nil
}

func (r *Result) read(message events.Message) error {
	commit, err := r.Chain.Read(message)
	if errors.Is(err, events.ErrStray) {
		r.Strays = append(r.Strays, err)
		return nil
	}
	if err != nil {
		return err
	}
	return r.Account.Fold(commit)
}
