package replay

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// Options is what an auditor knows of a log from elsewhere. All are optional.
type Options struct {
	// PublicKey rules out a log that was rewritten and signed with another key. It
	// may be any key that the log has had. A later one also rules out a log that an earlier one continued.
	PublicKey ed25519.PublicKey
	// Head rules out a log that lost its end. A longer log must agree with it.
	Head Head
	// Passkeys, unless nil, rules out that any other passkey ever counted, or one of these for another person.
	Passkeys []TrustedPasskey
	// Progress is called now and then with what has passed so far.
	Progress func(Report)
}

// Report describes as much of a log as has passed every check.
type Report struct {
	Account string
	// PublicKey signs the next commit.
	PublicKey ed25519.PublicKey
	Head      Head
	// Time and Format are those of the last commit.
	Time                            time.Time
	Format                          int
	Commits, Strays, Events, Orders int
	// Admissions counts the sends that had authority. ImportedSends counts those
	// that an earlier system made, of whose authority the log says nothing.
	Admissions, ImportedSends int
	// MandatedSends counts the Admissions whose authority was one of the Mandates.
	Mandates, MandatedSends int
	Currency                events.Currency
	Totals                  projections.Totals
	// Passkeys lists those that were enrolled, and SignedApprovals counts the approvals that they signed.
	Passkeys        []Passkey
	SignedApprovals int
	// Waited describes each policy, and each change of records, that took effect because nobody refused it.
	Waited []string
	// Accounts names the others that the log lists.
	Accounts []string
	// End is the place after Head, with the keys that the log has had.
	End events.Chain
}

// Verify checks a log from its first message: signatures, the chain, and that
// each event was allowed by the policy, records and credentials of its moment.
// It uses every core. The error is a [*Fault] unless messages itself failed.
func Verify(messages iter.Seq2[events.Message, error], options Options) (Report, error) {
	v := &verifier{options: options, chain: events.Chain{Trusted: options.PublicKey}}
	if err := v.readAll(messages); err != nil {
		return v.report, err
	}
	if err := v.chain.CheckTrusted(); err != nil {
		return Report{}, &Fault{Line: 1, Sequence: 1, Reason: err.Error()}
	}
	return v.report, v.checkEnd()
}

type verifier struct {
	options Options
	chain   events.Chain
	report  Report
	// audit is nil until the first commit.
	audit *audit
}

func (v *verifier) nextLine() int { return v.report.Commits + v.report.Strays + 1 }

// open reads the messages up to the first commit, which names the key for the rest.
func (v *verifier) open(m events.Message) error {
	commit, err := v.chain.Read(m)
	if err == nil {
		v.audit = newAudit(v.chain.Account)
		v.audit.signing.trusted = v.options.Passkeys
	}
	return v.take(examined{message: m, commit: commit, forged: firstForgery(commit)}, err)
}

func (v *verifier) follow(e examined) error {
	if !e.key.Equal(v.chain.PublicKey) { // it was read ahead of a change of key
		e.check(v.chain.Account, v.chain.PublicKey)
	}
	return v.take(e, v.chain.Follow(e.message, e.commit, e.err))
}

// take goes on from what the chain made of a message.
func (v *verifier) take(e examined, chained error) error {
	fault := v.firstFault(e, chained)
	if fault != nil {
		fault.Line, fault.Sequence = v.nextLine(), e.message.Sequence
		return fault
	}
	v.report.Head, v.report.End = Head{Sequence: v.chain.Sequence, Hash: v.chain.Hash}, v.chain
	if chained != nil {
		v.report.Strays++
	} else {
		v.count(e.commit)
	}
	return nil
}

func (v *verifier) firstFault(e examined, chained error) *Fault {
	switch head := v.options.Head; {
	case chained != nil && !errors.Is(chained, events.ErrStray):
		return &Fault{Reason: chained.Error()}
	case head.Sequence == v.chain.Sequence && head.Hash != v.chain.Hash:
		return &Fault{Reason: fmt.Sprintf("the log's hash here is %s and the head's is %s, so this is not the history that the head was taken from", v.chain.Hash, head.Hash)}
	case chained != nil:
		return nil //nolint:nilerr // a stray has no effect
	}
	return v.audit.commit(e.commit, e.forged)
}

func (v *verifier) count(commit events.Commit) {
	r := &v.report
	r.Account, r.PublicKey, r.Time, r.Format = v.chain.Account, v.chain.PublicKey, commit.Time, commit.Format
	r.Currency, r.Totals = v.audit.Policy.Limits.Currency, v.audit.Totals
	r.Mandates, r.MandatedSends = len(v.audit.mandates.byID), v.audit.mandates.sends
	r.Passkeys, r.SignedApprovals, r.Waited = v.audit.signing.passkeys, v.audit.signing.approvals, v.audit.signing.waited
	r.Commits++
	r.Events += len(commit.Events)
	for _, event := range commit.Events {
		switch e := event.(type) {
		case events.AccountCreated:
			r.Accounts = append(r.Accounts, e.Name)
		case events.Proposed:
			r.Orders++
		case events.Admitted:
			if e.Imported {
				r.ImportedSends++
			} else {
				r.Admissions++
			}
		}
	}
}

func (v *verifier) checkEnd() error {
	missing := &Fault{Line: v.nextLine(), Sequence: v.chain.Sequence + 1}
	switch head := v.options.Head; {
	case v.audit == nil:
		missing.Reason = "the log has no commit; export it again"
	case v.chain.Sequence < head.Sequence:
		missing.Reason = fmt.Sprintf("the log ends at sequence %d and the head is at %d, so its end was cut off, or it was exported before the head was taken", v.chain.Sequence, head.Sequence)
	default:
		return nil
	}
	return missing
}
