package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// Budget returns the account's money.
func (c *Caller) Budget(ctx context.Context) (client.Budget, error) {
	var budget client.Budget
	var large []state.Tally
	var now time.Time
	sequence, err := c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
		if large, now = largeTallies(s), s.Now; len(large) == 0 {
			budget = c.presentBudget(s, shareOfTurn(s), nil)
		}
		return nil
	})
	if err == nil && len(large) > 0 {
		var scanned map[string]scannedBudget
		if scanned, err = c.scanBudgets(loopOf(ctx, c.tenant.Ledger), large, now); err != nil {
			return budget, err
		}
		sequence, err = c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
			budget = c.presentBudget(s, shareOfTurn(s), scanned)
			return nil
		})
	}
	budget.Sequence = sequence
	return budget, err
}

// Pause stops admissions.
func (c *Caller) Pause(ctx context.Context) (client.Budget, error) {
	return c.switchAdmissions(ctx, decide.Pause)
}

// Resume lets admissions go on.
func (c *Caller) Resume(ctx context.Context) (client.Budget, error) {
	return c.switchAdmissions(ctx, decide.Resume)
}

// ResumeShown ends only the pause that began at a time.
func (c *Caller) ResumeShown(ctx context.Context, since time.Time) (client.Budget, error) {
	return c.switchAdmissions(ctx, func(s *decide.State, actor decide.Actor) ([]events.Event, error) {
		return decide.ResumeShown(s, actor, since)
	})
}

// ResumeReconciled also ends the caution that follows a restore.
func (c *Caller) ResumeReconciled(ctx context.Context) (client.Budget, error) {
	return c.switchAdmissions(ctx, decide.ResumeReconciled)
}

func (c *Caller) switchAdmissions(ctx context.Context, rule func(*decide.State, decide.Actor) ([]events.Event, error)) (client.Budget, error) {
	var budget client.Budget
	sequence, err := c.tenant.Ledger.Do(ctx, c.withdraws(ledger.Command{
		Decide: func(s *decide.State) ([]events.Event, error) { return rule(s, c.actor()) },
		Then:   func(s *decide.State) { budget = c.presentBudget(s, shareOfTurn(s), nil) },
	}))
	budget.Sequence = sequence
	return budget, err
}

// Policy returns the installed policy file.
func (c *Caller) Policy(ctx context.Context) (string, client.PolicyVersion, error) {
	installed, err := get(ctx, c, decide.ToReadAll, func(s *decide.State) events.PolicySet { return s.Policy })
	return installed.Source, policyVersion(installed), err
}

// SetPolicy installs a policy file, or says in Pending that it must wait.
func (c *Caller) SetPolicy(ctx context.Context, file []byte, ifMatch string, raise bool) (client.PolicyVersion, error) {
	if err := decide.ToManage.Check(c.credential.Role); err != nil {
		return client.PolicyVersion{}, err
	}
	parsed, err := policy.Parse(file)
	if err != nil {
		return client.PolicyVersion{}, err
	}
	counted, err := c.precount(ctx, decide.ToManage, parsed)
	if err != nil {
		return client.PolicyVersion{}, err
	}
	var version client.PolicyVersion
	_, err = c.tenant.Ledger.Do(ctx, ledger.Command{
		Decide: func(s *decide.State) ([]events.Event, error) {
			s.Offer(parsed)
			s.OfferPrecount(counted)
			return decide.SetPolicy(s, c.actor(), decide.PolicyChange{Policy: parsed, IfMatch: ifMatch, Raise: raise})
		},
		Then: func(s *decide.State) {
			version = policyVersion(s.Policy)
			for _, change := range decide.WaitingChanges(s) {
				if change.Source == parsed.Source {
					version.Pending = new(c.service.presentChange(s, c.credential, change))
				}
			}
		},
	})
	return version, err
}

func policyVersion(installed events.PolicySet) client.PolicyVersion {
	return client.PolicyVersion{Version: installed.Version, ETag: decide.ETag(installed.Source)}
}
