package service

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	maxGroundsShown = 20
	// maxRecordsSought bounds the reading of the log for one page.
	maxRecordsSought = 200
)

// Grounds is what an order was priced and judged by when it was made.
type Grounds struct {
	// Policy is the version that judged it, and Installed the one in force.
	Policy, Installed int
	// Records leaves out the pinned one, which the order itself holds, and More others.
	Records []PastRecord
	More    int
	// Unknown says that the records cannot be told just now.
	Unknown bool
}

// PastRecord is a record as an order found it.
type PastRecord struct {
	Kind, Name string
	// Value is empty if there was no such record, and Today if there is none now.
	Value, Today events.JSON
	// Priced is set if the tool read it, and not only a rule.
	Priced bool
	// Live says that it was fetched from a destination. It then has no By or Today.
	Live bool
	By   string
	At   time.Time
}

// grounds prepares and judges an order again, under the policy and records that the log
// had then. Both are pure, so they read what they read before, and the order need not list it.
func (c *Caller) grounds(ctx context.Context, sequence uint64, order *projections.Order) Grounds {
	ctx, cancel := context.WithTimeout(ctx, historyPatience)
	defer cancel()
	order, err := c.tenant.whole(ctx, sequence, order)
	if err != nil {
		return Grounds{Unknown: true}
	}
	g := Grounds{Policy: order.Ruling.Policy}
	var rules *policy.Policy
	var today policy.Records
	_, err = c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		g.Installed, rules, today = s.Policy.Version, s.Rules, s.Account.FrozenRecords()
		return nil
	})
	if g.Policy == 0 || order.Imported != (events.Import{}) {
		return g
	}
	if err == nil && g.Policy != g.Installed {
		rules, err = c.tenant.rulesAt(ctx, sequence, g.Policy)
	}
	var read []PastRecord
	if err == nil {
		read, err = (&pastRecords{tenant: c.tenant, sequence: sequence, rules: rules, order: order}).readAgain(ctx)
	}
	if g.Unknown = err != nil; g.Unknown {
		return g
	}
	read = slices.DeleteFunc(read, func(r PastRecord) bool {
		return order.Pinned != "" && r.Kind == order.Pin.Kind && r.Name == order.Pin.Name
	})
	g.Records = read[:min(len(read), maxGroundsShown)]
	g.More = len(read) - len(g.Records)
	for i, r := range g.Records {
		if !r.Live {
			g.Records[i].Today, _ = today(r.Kind, r.Name)
		}
	}
	return g
}

func (t *tenant) rulesAt(ctx context.Context, sequence uint64, version int) (*policy.Policy, error) {
	past, err := t.policyAt(ctx, sequence, version)
	if err != nil {
		return nil, err
	}
	return t.compiled(past.Source)
}

// pastRecords finds records as they were just before an order's proposal.
type pastRecords struct {
	*tenant
	sequence uint64
	rules    *policy.Policy
	order    *projections.Order
	// made is the order's own commit, cut short at its proposal, and last the latest other that was read.
	made, last events.Commit
}

var errOtherGrounds = errors.New("the order cannot be prepared as it was")

func (p *pastRecords) readAgain(ctx context.Context) (read []PastRecord, failed error) {
	intent, err := policy.RestoreIntent(p.order.Proposed)
	if err != nil {
		return nil, err
	}
	pricing := true
	records := func(kind, name string) (events.JSON, bool) {
		if strings.HasPrefix(kind, state.AcceptedKind("")) {
			return "", false // a signed rule's second look, at what operators last accepted
		}
		i := slices.IndexFunc(read, func(r PastRecord) bool { return r.Kind == kind && r.Name == name })
		if i < 0 && len(read) == maxRecordsSought {
			failed = errOtherGrounds
		}
		if failed != nil {
			return "", false
		}
		if i < 0 {
			i, read = len(read), append(read, PastRecord{Kind: kind, Name: name, Priced: pricing})
			failed = p.find(ctx, &read[i])
		}
		return read[i].Value, read[i].Value != ""
	}
	proposal, err := p.rules.Prepare(intent, records, p.order.CreatedAt)
	if err == nil && proposal.Digest == p.order.Digest {
		pricing = false
		p.rules.Judge(proposal, records, p.order.CreatedAt)
	} else if len(read) > 0 {
		return nil, errOtherGrounds
	}
	return read, failed
}

func (p *pastRecords) find(ctx context.Context, r *PastRecord) (err error) {
	r.Live = p.rules.SourceOf(r.Kind) != nil
	if p.made.Sequence == 0 {
		if p.made, err = p.upToProposal(ctx); err != nil {
			return err
		}
	}
	if r.takeFrom(p.made) {
		return nil
	}
	changed, err := p.Views.LastChange(ctx, p.made.Sequence, r.Kind, r.Name, r.Live)
	if err != nil || changed == 0 {
		return err
	}
	if changed != p.last.Sequence {
		p.last, err = p.commitAt(ctx, changed)
	}
	if err == nil && !r.takeFrom(p.last) {
		return errOtherGrounds
	}
	return err
}

func (p *pastRecords) upToProposal(ctx context.Context) (events.Commit, error) {
	commits, err := p.Views.Commits(ctx, p.sequence, p.order.ID)
	if err != nil || len(commits) == 0 {
		return events.Commit{}, viewsFailed(err)
	}
	commit, err := p.commitAt(ctx, commits[0])
	commit.Events = commit.Events[:max(0, slices.IndexFunc(commit.Events, func(e events.Event) bool {
		proposed, ok := e.(events.Proposed)
		return ok && proposed.Order == p.order.ID
	}))]
	return commit, err
}

// takeFrom takes the last change that a commit made to the record, if it made one.
func (r *PastRecord) takeFrom(commit events.Commit) (found bool) {
	take := func(live bool, kind, name string, value events.JSON, by string) {
		if live == r.Live && kind == r.Kind && name == r.Name {
			r.Value, r.By, r.At, found = value, by, commit.Time, true
		}
	}
	for _, event := range commit.Events {
		switch e := event.(type) {
		case events.RecordSet:
			take(false, e.Kind, e.Name, e.Value, e.By)
		case events.RecordDeleted:
			take(false, e.Kind, e.Name, "", e.By)
		case events.RecordFetched:
			take(true, e.Kind, e.Name, e.Value, "")
		}
	}
	return found
}
