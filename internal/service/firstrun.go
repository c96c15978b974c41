package service

import (
	"context"
	"strconv"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// PolicyUntouched reports whether the policy is the one that a first start installs, but for its operators.
func (c *Caller) PolicyUntouched(ctx context.Context) (bool, error) {
	rules, err := get(ctx, c, decide.ToManage, func(s *decide.State) *policy.Policy { return s.Rules })
	return err == nil && rules.Untouched(), err
}

// InstallStarter replaces an untouched policy with the starter for a use. It leaves any other as it is.
func (c *Caller) InstallStarter(ctx context.Context, use string) error {
	rules, err := get(ctx, c, decide.ToManage, func(s *decide.State) *policy.Policy { return s.Rules })
	if err != nil {
		return err
	}
	if source, replaces := rules.StarterInPlace(use); replaces {
		_, err = c.SetPolicy(ctx, []byte(source), decide.ETag(rules.Source), false)
	}
	return err
}

// NewAgentName suggests a name that no agent has had, since a new one would take on its orders, mandates and trust.
func (c *Caller) NewAgentName(ctx context.Context) (string, error) {
	return get(ctx, c, decide.ToManage, func(s *decide.State) string {
		name := "assistant"
		for n := 2; s.HasAgent(name); n++ {
			name = "assistant-" + strconv.Itoa(n)
		}
		return name
	})
}

// MakeAgent is [Session.MakeToken] for an agent's token that lasts until it is revoked.
func (s *Session) MakeAgent(ctx context.Context, name, form string) (client.Token, error) {
	return s.MakeToken(ctx, client.TokenRequest{Name: name, Role: events.Agent}, form)
}
