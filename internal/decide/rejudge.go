package decide

import (
	"crypto/sha256"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// maxRemembered bounds the verdicts kept, which are all dropped when it is reached.
const maxRemembered = 1 << 15

// remembered is a verdict and all that it rested on. Preparing and judging
// are pure, so while these stand they would come out the same.
type remembered struct {
	rules   *policy.Policy
	from    [sha256.Size]byte
	records []recordRead
	verdict policy.Verdict
}

type recordRead struct {
	kind, name string
	value      events.JSON // empty if there was no such record
}

// rejudge prepares and judges an order's intent under today's policy and
// records. If it no longer gives the order's digest, stale says why.
func rejudge(s *State, order *projections.Order) (verdict policy.Verdict, stale string) {
	if known, found := s.verdicts[order.ID]; found && known.stands(s, order) {
		return known.verdict, ""
	}
	j := newJudging(s)
	today, err := prepareAgain(s, order, j.record)
	switch {
	case err != nil:
		return verdict, fmt.Sprintf("It would be refused today (%v).", err)
	case today.Digest != order.Digest:
		return verdict, whatChanged(order.Effect, today.Effect)
	case today.Key != order.Key:
		return verdict, "Its tool's key has changed, so a newer order for the same thing would not have replaced it."
	}
	return j.judge(order.Proposed, today), ""
}

// judging is one preparing and judging, which notes the records that it reads.
type judging struct {
	*State
	reads []recordRead
}

func newJudging(s *State) *judging { return &judging{State: s} }

func (j *judging) record(kind, name string) (events.JSON, bool) {
	value, found := j.Record(kind, name)
	if read := (recordRead{kind, name, value}); len(j.reads) == 0 || j.reads[len(j.reads)-1] != read {
		j.reads = append(j.reads, read)
	}
	return value, found
}

// judge takes the order's own proposal, as prepared with j.record.
func (j *judging) judge(order *events.Proposed, proposal *policy.Proposal) policy.Verdict {
	verdict := j.Rules.Judge(proposal, j.record, j.Now)
	j.remember(order.Order, remembered{rules: j.Rules, from: origin(order), records: j.reads, verdict: verdict})
	return verdict
}

// origin covers what an order's id does not, since a draft that never landed
// may have had the same id. It is a hash, so that no arguments are kept alive.
func origin(order *events.Proposed) [sha256.Size]byte {
	return sha256.Sum256(append(append(make([]byte, 0, 256), order.Intent...), order.Key...))
}

func prepareAgain(s *State, order *projections.Order, records policy.Records) (*policy.Proposal, error) {
	intent, err := policy.RestoreIntent(order.Agent, order.Tool, order.Intent, order.Private.Names)
	if err != nil {
		return nil, err
	}
	return s.Rules.Prepare(intent, records, s.Now)
}

func (s *State) remember(order string, r remembered) {
	const fewRecords = 16
	if s.Rules.ReadsClock || len(r.records) > fewRecords {
		return
	}
	if s.verdicts == nil || len(s.verdicts) >= maxRemembered {
		s.verdicts = map[string]*remembered{}
	}
	s.verdicts[order] = &r
}

func (r *remembered) stands(s *State, order *projections.Order) bool {
	changed := func(read recordRead) bool {
		value, _ := s.Record(read.kind, read.name)
		return value != read.value
	}
	return r.rules == s.Rules && r.from == origin(order.Proposed) && !slices.ContainsFunc(r.records, changed)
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
