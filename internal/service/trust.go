package service

import (
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// Flag counts an order as wrong in its agent's track record.
func (c *Caller) Flag(ctx context.Context, id string, request client.ReasonRequest) (client.Order, error) {
	return c.change(ctx, id, c.withdraws(command(c, decide.Flag, decide.Objection{Order: id, Reason: request.Reason})))
}

// Trust lists every record.
func (c *Caller) Trust(ctx context.Context) (client.TrustList, error) {
	seen, err := get(ctx, c, decide.ToReadAll, func(s *decide.State) trustView { return viewOfTrust(s, s.Trusts()...) })
	if err != nil {
		return client.TrustList{}, err
	}
	return seen.present(), nil
}

// ResetTrust starts one record afresh, and returns it.
func (c *Caller) ResetTrust(ctx context.Context, request client.TrustResetRequest) (client.TrustList, error) {
	var seen trustView
	if _, err := c.tenant.Ledger.Do(ctx, c.withdraws(ledger.Command{
		Decide: func(s *decide.State) ([]events.Event, error) {
			return decide.ResetTrust(s, c.actor(), request.Agent, request.Tool)
		},
		Then: func(s *decide.State) { seen = viewOfTrust(s, s.Trust(request.Agent, request.Tool)) },
	})); err != nil {
		return client.TrustList{}, err
	}
	return seen.present(), nil
}

// trustView lets the bounds be worked out outside the loop.
type trustView struct {
	rules   *policy.Policy
	records []state.Trust
	awaited map[string]bool // by spot check
}

func viewOfTrust(s *decide.State, records ...state.Trust) trustView {
	seen := trustView{rules: s.Rules, records: records, awaited: map[string]bool{}}
	for _, record := range records {
		seen.awaited[record.SpotCheck] = decide.AwaitedSpotCheck(s, record) != nil
	}
	return seen
}

func (seen trustView) present() client.TrustList {
	list := client.TrustList{Currency: string(seen.rules.Limits.Currency), Records: []client.Trust{}}
	for _, record := range seen.records {
		for _, progress := range decide.ProgressOf(seen.rules, record) {
			list.Records = append(list.Records, seen.presentOne(record, progress))
		}
	}
	return list
}

func (seen trustView) presentOne(record state.Trust, p decide.Progress) client.Trust {
	trust := client.Trust{
		Agent: record.Agent, Tool: record.Tool, Rule: p.Terms.Rule, Window: p.Terms.Window, Trials: p.Trials, Wrong: p.Wrong,
		ErrorBound: p.Bound, Free: p.Free, Earned: seen.money(p.Largest), Next: seen.money(p.Next), CleanNeeded: p.Clean, ResetAt: record.ResetAt,
	}
	if seen.awaited[record.SpotCheck] {
		trust.SpotCheck = record.SpotCheck
	} else {
		trust.SpotCheckOwed = record.SpotCheck != ""
	}
	return trust
}

func (seen trustView) money(amount events.Amount) string {
	if amount == 0 {
		return ""
	}
	return seen.rules.Limits.Currency.Format(amount)
}

func presentEarning(e events.Earning) *client.Earning {
	if e.Rule == "" {
		return nil
	}
	return &client.Earning{Rule: e.Rule, Trials: e.Trials, Wrong: e.Wrong, SpotCheck: e.SpotCheck}
}
