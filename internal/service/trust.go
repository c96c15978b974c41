package service

import (
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// Flag counts an order as wrong in its agent's track record.
func (c *Caller) Flag(ctx context.Context, id string, request client.ReasonRequest) (*client.Order, error) {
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
	// circumstances has an entry for each record.
	circumstances []decide.Circumstances
}

func viewOfTrust(s *decide.State, records ...state.Trust) trustView {
	seen := trustView{rules: s.Rules, records: records}
	for _, record := range records {
		seen.circumstances = append(seen.circumstances, decide.CircumstancesOf(s, record))
	}
	return seen
}

func (seen trustView) present() client.TrustList {
	list := client.TrustList{Currency: string(seen.rules.Limits.Currency), Records: []client.Trust{}}
	for i, record := range seen.records {
		bands := decide.BandsOf(seen.rules, record, seen.circumstances[i])
		for _, progress := range decide.ProgressOf(seen.rules, record) {
			trust := seen.presentOne(record, progress, seen.circumstances[i])
			trust.Unasked, trust.Bands = seen.unasked(bands), seen.presentBands(bands)
			list.Records = append(list.Records, trust)
		}
	}
	return list
}

func (seen trustView) presentOne(record state.Trust, p decide.Progress, c decide.Circumstances) client.Trust {
	trust := client.Trust{
		Agent: record.Agent, Tool: record.Tool, Rule: p.Terms.Rule, Window: p.Terms.Window, Trials: p.Trials, Wrong: p.Wrong,
		ErrorBound: p.Bound, Free: p.Free, Earned: seen.money(p.Largest), Next: seen.money(p.Next), CleanNeeded: p.Clean, ResetAt: record.ResetAt,
	}
	if c.SpotCheckWaits {
		trust.SpotCheck = record.SpotCheck
	} else {
		trust.SpotCheckOwed = record.SpotCheck != ""
	}
	return trust
}

func (seen trustView) unasked(bands []decide.Band) string {
	switch most, some := decide.Unasked(bands); {
	case some && most == bands[len(bands)-1].Most:
		return client.UnaskedAll
	case some && most > 0:
		return seen.money(most)
	case slices.ContainsFunc(bands, func(b decide.Band) bool { return b.Effect == policy.Allow || b.Effect == decide.Depends }):
		return client.UnaskedSome
	}
	return ""
}

func (seen trustView) presentBands(bands []decide.Band) (list []client.Band) {
	format := seen.rules.Limits.Currency.Format
	for i, b := range bands {
		band := client.Band{Effect: b.Effect, Rule: b.Rule, Detail: b.Detail}
		if i > 0 {
			band.Over = format(b.Least - 1)
		}
		if i < len(bands)-1 {
			band.UpTo = format(b.Most)
		}
		list = append(list, band)
	}
	return list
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
