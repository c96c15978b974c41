package decide

import (
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// maxRemembered bounds the verdicts kept, which are all dropped when it is reached.
const maxRemembered = 1 << 15

// judgement is a verdict and all that it rested on. Preparing and judging are
// pure, so while these stand they would come out the same.
type judgement struct {
	rules   *policy.Policy
	records []recordRead
	verdict policy.Verdict
}

type recordRead struct {
	kind, name string
	value      events.JSON // empty if there was no such record
}

// preparation is an intent prepared and judged.
type preparation struct {
	*policy.Proposal
	judgement
	description string // only of a new order
}

// remembered is the judgement of an order.
type remembered struct {
	judgement
	from uint64
}

func prepare(rules *policy.Policy, intent *policy.Intent, records policy.Records, now time.Time) (_ *preparation, err error) {
	p := &preparation{judgement: judgement{rules: rules}}
	if p.Proposal, err = rules.Prepare(intent, p.noting(records), now); err != nil {
		return nil, err
	}
	p.verdict = rules.Judge(p.Proposal, p.noting(records), now)
	return p, nil
}

// noting adds to the judgement each record that is read.
func (j *judgement) noting(records policy.Records) policy.Records {
	return func(kind, name string) (events.JSON, bool) {
		value, found := records(kind, name)
		if read := (recordRead{kind, name, value}); len(j.records) == 0 || j.records[len(j.records)-1] != read {
			j.records = append(j.records, read)
		}
		return value, found
	}
}

func (j *judgement) holds(s *State) bool {
	changed := func(read recordRead) bool {
		value, _ := s.Record(read.kind, read.name)
		return value != read.value
	}
	return j.rules == s.Rules && !slices.ContainsFunc(j.records, changed)
}

// rejudge prepares and judges an order's intent under today's policy and
// records. If it no longer gives the order's digest, stale says why. The
// verdict is shared, and must not be changed.
func rejudge(s *State, order *projections.Order) (verdict *policy.Verdict, stale string) {
	if known := s.verdicts[order.ID]; known != nil && known.holds(s) && known.from == origin(order.Proposed) {
		return &known.verdict, ""
	}
	today, err := prepareAgain(s, order)
	switch {
	case err != nil:
		return &policy.Verdict{}, fmt.Sprintf("It would be refused today (%v).", err)
	case today.Digest != order.Digest:
		return &policy.Verdict{}, whatChanged(order.Effect, today.Effect)
	case today.Key != order.Key:
		return &policy.Verdict{}, "Its tool's key has changed, so a newer order for the same thing would not have replaced it."
	}
	s.remember(order.Proposed, today.judgement)
	return &today.verdict, ""
}

// origin covers what an order's id does not, since a draft that never landed
// may have had the same id. It is a hash, so that no arguments are kept alive.
func origin(order *events.Proposed) uint64 {
	return maphash.Comparable(originSeed, [2]events.JSON{order.Intent, order.Key})
}

var originSeed = maphash.MakeSeed()

func prepareAgain(s *State, order *projections.Order) (*preparation, error) {
	intent, err := policy.RestoreIntent(order.Agent, order.Tool, order.Intent, order.Private.Names)
	if err != nil {
		return nil, err
	}
	return prepare(s.Rules, intent, s.Record, s.Now)
}

func (s *State) remember(order *events.Proposed, j judgement) {
	const fewRecords = 16
	if s.Rules.ReadsClock || len(j.records) > fewRecords {
		return
	}
	if s.verdicts == nil || len(s.verdicts) >= maxRemembered {
		s.verdicts = map[string]*remembered{}
	}
	s.verdicts[order.Order] = &remembered{j, origin(order)}
}

// Landed drops the verdicts of the orders that a commit closed.
func (s *State) Landed(list []events.Event) {
	for _, event := range list {
		switch event.(type) {
		case events.Settled, events.Declined, events.Expired, events.Revoked:
			delete(s.verdicts, event.(events.OrderEvent).OrderID())
		}
	}
}

func whatChanged(was, is events.Effect) string {
	switch {
	case was.Amount != is.Amount || was.Currency != is.Currency:
		return fmt.Sprintf("It would cost %s %s today, not %s %s.", is.Currency.Format(is.Amount), is.Currency, was.Currency.Format(was.Amount), was.Currency)
	case was.Pin != is.Pin:
		return "The record that it pins has changed."
	case was.Private.Schema != is.Private.Schema:
		return "Its tool's schema has changed, and its private values cannot be checked again."
	case was.Arguments != is.Arguments:
		return "A value that the service fills in has changed."
	}
	return "Its destination has changed."
}
