package server_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func (s *site) token(request client.TokenRequest) client.Token {
	s.t.Helper()
	token, err := s.Admin.CreateToken(s.t.Context(), request)
	require.NoError(s.t, err)
	return token
}

func TestATokenThatEndsIsOutEverywhere(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(*site, client.Token){
		"expired": func(s *site, _ client.Token) { s.Clock.Advance(10 * time.Minute) },
		"replaced": func(s *site, old client.Token) {
			s.token(client.TokenRequest{Name: old.Name, Role: old.Role, Replaces: old.ID})
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startShop(t)
			s.edit("tools:\n", "tools:\n  write: {destination: lucy-local}\n")
			draft := s.propose(client.Intent{Work: "monday", Tool: "write", Arguments: `{}`})
			token := s.token(client.TokenRequest{Name: "lucy", Role: events.Operator, TTL: "10m"})
			session, err := s.Service().SignIn(t.Context(), token.Token)
			require.NoError(t, err)
			assert.False(t, session.ExpiresAt.After(token.ExpiresAt))
			caller, err := s.Service().Identify(t.Context(), token.Token)
			require.NoError(t, err)
			ctx, cancel := context.WithTimeout(t.Context(), patience)
			defer cancel()
			stream, err := caller.Events(ctx, "")
			require.NoError(t, err)
			polled := make(chan error, 1)
			go func() { _, err := caller.Order(ctx, draft.ID, "5m"); polled <- err }()

			end(s.site, token)
			select { // before any request or commit could bring the end to light
			case <-caller.Life().Done():
			case <-ctx.Done():
				t.Fatal("the token's connections would stay open")
			}
			for list, failure := range stream {
				assert.Empty(t, list)
				err = failure
			}
			assert.ErrorContains(t, err, "expired")
			assert.ErrorContains(t, <-polled, "expired")
			_, err = s.With(token.Token).Budget(t.Context())
			refusedWith(t, "unauthenticated", err)
			_, err = s.Service().Session(t.Context(), session.Cookie)
			assert.ErrorContains(t, err, "Sign in again")
		})
	}
}

func TestReplacingAnAgentsTokenStrandsNoOrder(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("tools:\n", "tools:\n  run: {}\n")
	ctx, token := t.Context(), s.Tokens["buyer"]
	replace := func() *client.Client {
		token = s.token(client.TokenRequest{Name: "buyer", Role: events.Agent, Replaces: token.ID})
		return s.With(token.Token)
	}
	intent := client.Intent{Work: "monday", Tool: "run", Arguments: `{}`}
	order := s.approve(s.propose(intent))

	again, err := replace().Propose(ctx, intent)
	require.NoError(t, err)
	require.Equal(t, order.ID, again.ID)
	assert.Empty(t, again.Hold)
	const attempt = "one-attempt-of-enough-length"
	_, err = replace().Claim(ctx, order.ID, client.ClaimRequest{ClaimToken: again.ClaimToken, Attempt: attempt, Work: "monday", Tool: "run", Arguments: `{}`})
	require.NoError(t, err)
	s.Restart()
	done, err := replace().Report(ctx, order.ID, client.OutcomeRequest{Attempt: attempt, Status: events.StatusConfirmed})
	require.NoError(t, err)
	assert.Equal(t, events.StatusConfirmed, done.Status)
	s.backUp()
}

func TestATokenReplacedAfterTheBackupStaysOut(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	before := s.backUp()
	s.token(client.TokenRequest{Name: "buyer", Role: events.Agent, Replaces: s.Tokens["buyer"].ID})
	revoked := func(from func()) bool {
		from()
		_, err := s.buyer.Budget(t.Context())
		refusedWith(t, "unauthenticated", err)
		list, err := s.Admin.Tokens(t.Context())
		require.NoError(t, err)
		for _, token := range list.Tokens {
			if token.ID == s.Tokens["buyer"].ID {
				return !token.RevokedAt.IsZero()
			}
		}
		return false
	}
	assert.False(t, revoked(func() { s.restore(s.backUp()) }), "this backup knows of the replacement")
	assert.True(t, revoked(func() { s.restore(before) }))
	s.backUp()
}

func TestTheLastAdminIsWarnedBeforeTheirTokenEnds(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	list, err := s.Admin.Tokens(t.Context())
	require.NoError(t, err)
	assert.Empty(t, list.Tokens[0].Warning)
	token := s.token(client.TokenRequest{Name: "admin", Role: events.Admin, TTL: "90d", Replaces: list.Tokens[0].ID})
	assert.Contains(t, token.Warning, "last admin token ends at")
	alarms := func() []client.Alarm {
		list, err := s.lucy.Alarms(t.Context())
		require.NoError(t, err)
		return list.Alarms
	}
	assert.Empty(t, alarms())
	s.Clock.Advance(61 * 24 * time.Hour)
	require.Len(t, alarms(), 1)
	assert.Equal(t, "admin", alarms()[0].Kind)

	s.Admin = s.With(token.Token)
	assert.Empty(t, s.token(client.TokenRequest{Name: "spare", Role: events.Admin}).Warning)
	assert.Empty(t, alarms())
}

func TestAnIdentityIsTheSameHoweverItIsGiven(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	token := s.token(client.TokenRequest{Name: "lucy", Role: events.Operator, Telegram: 42})
	assert.Equal(t, []any{"telegram:42", int64(42), "", "admin"}, []any{token.Identity, token.Telegram, token.Token, token.CreatedBy})
	for identity, code := range map[string]string{
		"telegram:42": "not_eligible", "telegram:042": "invalid_request", "telegram:-5": "invalid_request", "telegram:@lucy": "invalid_request",
		"slack": "invalid_request", ":": "invalid_request", ":U1": "invalid_request", "slack:U 1": "invalid_request", "oidc:u|1": "invalid_request",
	} {
		_, err := s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "omar", Role: events.Operator, Identity: identity})
		refusedWith(t, code, err)
	}
	const signOn = "oidc:https://id.example#u|1"
	assert.Equal(t, signOn, s.token(client.TokenRequest{Name: "lucy", Role: events.Operator, Identity: signOn}).Identity)
	s.backUp()
}
