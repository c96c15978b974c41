package service

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

const maxHoldChanges = 500

// PreviewPolicy says what installing a policy file would do, and writes nothing.
func (c *Caller) PreviewPolicy(ctx context.Context, file []byte) (client.PolicyPreview, error) {
	if err := decide.ToManage.Check(c.credential.Role); err != nil {
		return client.PolicyPreview{}, err
	}
	candidate, err := policy.Parse(file)
	if err != nil {
		return client.PolicyPreview{}, err
	}
	counted, err := c.precount(ctx, decide.ToManage, candidate)
	if err != nil {
		return client.PolicyPreview{}, err
	}
	open, err := c.openOrders(ctx, decide.ToManage)
	slices.SortFunc(open, state.ByAge)
	var raised, signing []string
	var changes, more []decide.HoldChange
	var etag string
	for first := 0; err == nil && (first == 0 || first < len(open)); first += judgedPerTurn {
		_, err = c.read(ctx, decide.ToManage, func(s *decide.State) (err error) {
			if first == 0 { // the earliest, so that a policy installed meanwhile fails the precondition
				etag, signing = decide.ETag(s.Policy.Source), decide.SigningWarnings(s, candidate)
			}
			s.OfferPrecount(counted)
			raised, more, err = decide.PreviewPolicy(s, c.actor(), candidate, open[first:min(first+judgedPerTurn, len(open))])
			return err
		})
		changes = append(changes, more...)
	}
	preview := presentPreview(raised, changes)
	preview.ETag, preview.Signing = etag, signing
	return preview, err
}

func presentPreview(raised []string, changes []decide.HoldChange) client.PolicyPreview {
	preview := client.PolicyPreview{Raised: append([]string{}, raised...), Orders: []client.HoldChange{}, Changed: len(changes)}
	for _, change := range changes[:min(len(changes), maxHoldChanges)] {
		o := change.Order
		preview.Orders = append(preview.Orders, client.HoldChange{
			ID: o.ID, Status: o.Status, Description: o.Description, Amount: o.Currency.Format(o.Amount),
			Was: string(change.Was.Code), Hold: string(change.Is.Code), HoldDetail: change.Is.Detail,
		})
	}
	return preview
}

// Try says what would become of an intent, and makes no order. It fetches live records
// only under the installed policy, and for an admin.
func (c *Caller) Try(ctx context.Context, request client.TrialRequest) (client.Trial, error) {
	if err := decide.ToReadAll.Check(c.credential.Role); err != nil {
		return client.Trial{}, err
	}
	// Its hashes are not the account's, or an auditor could use a trial to guess at private values.
	t, err := newTrial(request, c.tenant.rules.Load())
	if err != nil {
		return client.Trial{}, err
	}
	counted, err := c.precount(ctx, decide.ToReadAll, t.rules)
	if err != nil {
		return client.Trial{}, err
	}
	err = c.readFetching(ctx, decide.ToReadAll, func(s *decide.State) error {
		s.OfferPrecount(counted)
		return t.run(s, t.rules == s.Rules && decide.ToManage.Allows(c.credential.Role))
	})
	return t.result, err
}

// TryAlone is [Caller.Try] for a policy and some records, with no account.
func TryAlone(request client.TrialRequest, records map[string]map[string]events.JSON) (client.Trial, error) {
	t, err := newTrial(request, nil)
	if err != nil {
		return client.Trial{}, err
	}
	s := &decide.State{Account: state.NewAccount("trial"), Now: time.Now().UTC().Truncate(time.Millisecond)}
	for kind, byName := range records {
		for name, raw := range byName {
			value, err := decide.ReadRecord([]byte(raw))
			if err := cmp.Or(err, s.Apply(s.Now, events.RecordSet{Kind: kind, Name: name, Value: value})); err != nil {
				return client.Trial{}, fmt.Errorf("record %s of %s: %w", name, kind, err)
			}
		}
	}
	err = t.run(s, false)
	return t.result, err
}

type trial struct {
	rules  *policy.Policy
	intent decide.Intent
	result client.Trial
}

func newTrial(request client.TrialRequest, installed *policy.Policy) (t *trial, err error) {
	t = &trial{rules: installed}
	if request.Policy != "" || installed == nil {
		if t.rules, err = policy.ParseNew([]byte(request.Policy)); err != nil {
			return nil, err
		}
	}
	work := "trial-" + rand.Text()
	hash := func(value events.JSON) string { return policy.HashPrefix + events.Hash([]byte(work+string(value))) }
	t.intent, err = decide.ReadIntent(t.rules, hash, cmp.Or(request.Agent, "agent"), request.Tool, []byte(request.Arguments), decide.Intent{Work: work, Described: request.Machine})
	return t, err
}

func (t *trial) run(s *decide.State, mayFetch bool) error {
	err := decide.Try(s, t.rules, t.intent, func(then *decide.State, order *projections.Order) {
		t.result = client.Trial{Effect: order.Ruling.Effect, Matched: append([]string{}, order.Ruling.Matched...)}
		presentOrder(&t.result.Order, viewOf(then, order))
		t.result.Order.Description = t.rules.Title(order.Proposed)
	})
	if unread, lacks := errors.AsType[*decide.UnreadError](err); lacks && !mayFetch {
		return refusal.New(refusal.CheckFailed, "The record %q is read live, which only an admin's trial of the installed policy does. Try that, or give the record in a file, with no server.", unread.Keys[0])
	}
	return err
}
