package service

import (
	"context"
	"fmt"
	"strconv"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/projector"
)

// PolicyHistory lists the policy's versions, newest first, from the cursor on.
func (c *Caller) PolicyHistory(ctx context.Context, cursor string, limit int) (client.PolicyHistory, error) {
	limit, err := pageSize(limit)
	if err != nil {
		return client.PolicyHistory{}, err
	}
	sequence, installed, err := c.installedVersion(ctx)
	if err != nil {
		return client.PolicyHistory{}, err
	}
	from := installed
	if cursor != "" {
		if from, err = strconv.Atoi(cursor); err != nil || from < 1 {
			return client.PolicyHistory{}, refusal.New(refusal.InvalidRequest, "%.40q is not a cursor. Pass the value of next from the page before, or leave it out.", cursor)
		}
	}
	installs, err := c.tenant.installs(ctx, sequence, min(from, installed), limit)
	if err != nil {
		return client.PolicyHistory{}, err
	}
	history := client.PolicyHistory{Installed: installed}
	for _, install := range installs {
		history.Versions = append(history.Versions, presentInstall(install))
	}
	if oldest := installs[len(installs)-1].Version; oldest > 1 {
		history.Next = strconv.Itoa(oldest - 1)
	}
	return history, nil
}

// PolicyAt returns one version of the policy.
func (c *Caller) PolicyAt(ctx context.Context, version int) (client.PastPolicy, error) {
	sequence, installed, err := c.installedVersion(ctx)
	if err != nil {
		return client.PastPolicy{}, err
	}
	if version < 1 || version > installed {
		return client.PastPolicy{}, refusal.New(refusal.NotFound, "The policy has no version %d. Its versions are 1 to %d.", version, installed)
	}
	return c.tenant.policyAt(ctx, sequence, version)
}

// RollBackPolicy installs an earlier version's file. It is an install like any other, with every guard.
func (c *Caller) RollBackPolicy(ctx context.Context, version int, ifMatch string, raise bool) (client.PolicyVersion, error) {
	if err := decide.ToManage.Check(c.credential.Role); err != nil {
		return client.PolicyVersion{}, err
	}
	past, err := c.PolicyAt(ctx, version)
	if err != nil {
		return client.PolicyVersion{}, err
	}
	return c.SetPolicy(ctx, []byte(past.Source), ifMatch, raise)
}

// LineOfRule is the line of a policy file on which a rule starts, or 0.
func (c *Caller) LineOfRule(source, rule string) int {
	rules, err := c.tenant.compiled(source)
	if err != nil {
		return 0
	}
	return rules.LineOf(rule)
}

func (c *Caller) installedVersion(ctx context.Context) (sequence uint64, version int, err error) {
	sequence, err = c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		version = s.Policy.Version
		return nil
	})
	return sequence, version, err
}

// installs gives at least one, or an error.
func (t *tenant) installs(ctx context.Context, sequence uint64, from, limit int) ([]projector.Install, error) {
	ctx, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	installs, err := t.Views.Installs(ctx, sequence, from, limit)
	if err != nil || len(installs) == 0 {
		return nil, viewsFailed(err)
	}
	return installs, nil
}

// policyAt takes from the views only where to look. The file comes from the signed log.
func (t *tenant) policyAt(ctx context.Context, sequence uint64, version int) (client.PastPolicy, error) {
	installs, err := t.installs(ctx, sequence, version, 1)
	if err != nil {
		return client.PastPolicy{}, err
	}
	commit, err := t.commitAt(ctx, installs[0].Sequence)
	if err != nil {
		return client.PastPolicy{}, err
	}
	for _, event := range commit.Events {
		if set, ok := event.(events.PolicySet); ok && set.Version == version {
			return client.PastPolicy{PolicyInstall: presentInstall(installs[0]), Raised: set.Raised, ETag: decide.ETag(set.Source), Source: set.Source}, nil
		}
	}
	return client.PastPolicy{}, fmt.Errorf("the views place policy version %d in commit %d, which does not hold it", version, commit.Sequence)
}

// compiled parses a policy from the log, unless it is the installed one.
func (t *tenant) compiled(source string) (*policy.Policy, error) {
	if installed := t.rules.Load(); installed.Source == source {
		return installed, nil
	}
	return policy.Parse([]byte(source))
}

func presentInstall(i projector.Install) client.PolicyInstall {
	return client.PolicyInstall{Version: i.Version, InstalledAt: i.At, InstalledBy: i.By, Raise: i.Raised}
}
