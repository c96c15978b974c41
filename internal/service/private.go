package service

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/projections"
)

// submit commits a command that may make an order of an intent. Its private
// values are stored first, so that no acknowledged order is ever without them.
func (c *Caller) submit(ctx context.Context, intent decide.Intent, rule func(*decide.State, decide.Intent) (string, []events.Event, error)) (order *client.Order, created bool, err error) {
	if len(intent.Private) > 0 {
		if intent.Vault, err = c.tenant.Vault.Put(ctx, intent.Private); err != nil {
			return nil, false, err
		}
	}
	var id string
	var seen orderView
	sequence, err := c.tenant.doIntent(ctx, &intent, ledger.Command{
		Decide: func(s *decide.State) (list []events.Event, err error) {
			id, list, err = rule(s, intent)
			created = slices.ContainsFunc(list, func(e events.Event) bool { _, proposed := e.(events.Proposed); return proposed })
			return list, err
		},
		Then: func(s *decide.State) { seen = c.view(s, s.Order(id)) },
	})
	// A commit in doubt may yet name the values. If it does not, the vault finds that out.
	if intent.Vault != "" && refusal.CodeOf(err) != refusal.CommitUnknown && (err != nil || !created) {
		c.tenant.Vault.Erase(intent.Vault)
	}
	if err != nil {
		return nil, false, err
	}
	order, err = c.presentWhole(ctx, sequence, seen)
	if claim := seen.order.Claim; claim.Seed != "" && err == nil && c.credential.Role == events.Agent {
		order.ClaimToken = c.tenant.Keyring.ClaimToken(claim)
	}
	return order, created, err
}

// doIntent is [tenant.do], but a repeat gets its order even if its records cannot be fetched.
func (t *tenant) doIntent(ctx context.Context, intent *decide.Intent, command ledger.Command) (sequence uint64, err error) {
	commit := func() (err error) {
		sequence, err = t.Ledger.Do(ctx, command)
		return err
	}
	if intent.FetchFailed, err = t.Fetcher.Until(ctx, commit); intent.FetchFailed {
		again := commit()
		if _, unread := errors.AsType[*decide.UnreadError](again); !unread {
			err = again
		}
	}
	return sequence, err
}

var errValuesUnread = refusal.New(refusal.Unavailable, "The order's private values cannot be read just now. Any change that you asked for was made. Read the order again.")

// reveal puts an open order's private values in place, for those who may see them.
func (c *Caller) reveal(ctx context.Context, seen orderView, order *client.Order) error {
	stored := seen.order
	if stored.Private.IsZero() || !stored.Active() {
		return nil
	}
	sees, err := ledger.Get(ctx, c.tenant.Ledger, func(s *decide.State) bool { return decide.SeesPrivate(s, c.credential, stored) })
	if err != nil {
		return errValuesUnread
	}
	if !sees {
		return nil
	}
	values, err := c.tenant.Vault.Values(ctx, stored)
	if errors.Is(err, vault.ErrMissing) {
		if hold := decide.HoldWithoutValues(stored); hold.Code != "" {
			order.Hold, order.HoldDetail, order.Next = string(hold.Code), hold.Detail, client.NextWait
			presentOptions(order, seen.options.WithoutValues(c.credential))
		}
		return nil
	}
	if err != nil {
		return errValuesUnread
	}
	if order.Intent, err = vault.Substitute(order.Intent, values); err != nil {
		return err
	}
	order.Arguments, err = vault.Substitute(order.Arguments, values)
	return err
}

// keepPrivate lets an edit leave a private argument as the hash that stands for it.
// It refuses to make one public, since an editor starts from the revealed value.
func (c *Caller) keepPrivate(ctx context.Context, old *projections.Order, arguments events.JSON) (events.JSON, error) {
	if old.Private.IsZero() || !old.Active() {
		return arguments, nil
	}
	canonical, err := events.Canonical([]byte(arguments))
	var was, sent map[string]events.JSON
	if err != nil || json.Unmarshal([]byte(old.Intent), &was) != nil || json.Unmarshal([]byte(canonical), &sent) != nil {
		return arguments, nil //nolint:nilerr // reading the intent refuses these, with their path
	}
	for _, name := range old.Private.Names {
		if sent[name] != "" && !c.tenant.rules.Load().MayConceal(old.Tool, name) {
			return "", refusal.New(refusal.InvalidArguments, "%s is no longer private, so an edit would put its value in the log for good. Make it private again in the policy, or have the agent propose anew.", name)
		}
	}
	if !slices.ContainsFunc(old.Private.Names, func(name string) bool { return sent[name] == was[name] }) {
		return arguments, nil
	}
	values, err := c.tenant.Vault.Values(ctx, old)
	if err != nil {
		return "", refusal.New(refusal.Unavailable, "The order's private values cannot be read. Try again, or give them in full.")
	}
	maps.DeleteFunc(values, func(name string, _ events.JSON) bool { return sent[name] != was[name] })
	return vault.Substitute(canonical, values)
}
