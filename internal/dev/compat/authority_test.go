package compat_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

// mandates leaves one that is active, with a child and an order under that, and one of most other statuses.
func mandates(t *testing.T, admin, planner, booker *client.Client) {
	ctx := t.Context()
	must := func(mandate client.Mandate, err error) client.Mandate {
		require.NoError(t, err)
		return mandate
	}
	ask := func(total string) client.Mandate {
		return must(planner.ProposeMandate(ctx, client.MandateRequest{Tools: []string{"pay"}, Total: total, TTL: "1d", HandTo: []string{"booker"}}))
	}
	approved := func(m client.Mandate) string {
		return must(admin.ApproveMandate(ctx, m.ID, client.ApproveMandateRequest{Digest: m.Digest})).ID
	}
	must(admin.DeclineMandate(ctx, ask("11").ID, client.ReasonRequest{Reason: "no"}))
	must(admin.RevokeMandate(ctx, approved(ask("12")), client.ReasonRequest{}))
	must(planner.FinishMandate(ctx, approved(ask("13"))))
	ask("14")
	must(planner.ProposeMandate(ctx, client.MandateRequest{Parent: approved(ask("40")), Agent: "booker", Tools: []string{"pay"}, Total: "20"}))
	order, err := booker.Propose(ctx, client.Intent{Work: "trip", Tool: "pay", Arguments: `{"amount":15,"memo":"hotel"}`})
	require.NoError(t, err)
	require.Equal(t, events.StatusApproved, order.Status)
}

// people leaves passkeys, a signed approval, an invitation, an acknowledged alarm, and a change that is refused and one that waits.
func people(t *testing.T, running *servertest.Server, policy string) {
	ctx := t.Context()
	ok := func(_ any, err error) { require.NoError(t, err) }
	admin, err := running.Service().Authenticate(ctx, running.Tokens["admin"].Token)
	require.NoError(t, err)
	ok(admin.Invite(ctx, "omar", events.Operator, false))
	key := passkeytest.New(strings.Replace(running.URL(), "127.0.0.1", "localhost", 1))
	ok(admin.EnrolPasskey(ctx, key.Enrolment()))
	signed := strings.Replace(policy, "rules:\n", "rules:\n  - {name: signed, effect: ask, tool: wire, signed: true}\n", 1) + "  wire: {cost: {price: args.amount}}\n"
	ok(running.Admin.PutPolicy(ctx, []byte(signed), client.PolicyOptions{Raise: true}))

	order, err := running.As("buyer").Propose(ctx, client.Intent{Work: "w", Tool: "wire", Arguments: `{"amount":9}`})
	require.NoError(t, err)
	challenge, err := admin.ChallengeForOrder(ctx, order.ID, client.ChallengeRequest{Digest: order.Digest})
	require.NoError(t, err)
	ok(admin.SignOrder(ctx, order.ID, key.Answer(challenge, order.Digest)))

	weaken := func() int64 {
		version, err := running.Admin.PutPolicy(ctx, []byte(strings.Replace(signed, ", signed: true", "", 1)), client.PolicyOptions{Raise: true})
		require.NoError(t, err)
		return version.Pending.Number
	}
	ok(running.Admin.RefuseChange(ctx, weaken(), client.ReasonRequest{Reason: "no"}))
	weaken()

	burned, err := running.As("buyer").Propose(ctx, client.Intent{Work: "w", Tool: "pay", Arguments: `{"amount":31,"memo":"rent"}`})
	require.NoError(t, err)
	ok(running.Admin.Approve(ctx, burned.ID, client.ApproveRequest{Digest: burned.Digest, Comment: "this once"}))
	_, err = running.As("buyer").Claim(ctx, burned.ID, client.ClaimRequest{ClaimToken: burned.ClaimToken, Attempt: "a", Work: "w", Tool: "pay", Arguments: `{"amount":32,"memo":"rent"}`})
	require.Error(t, err)
	alarms, err := running.Admin.Alarms(ctx)
	require.NoError(t, err)
	require.NotEmpty(t, alarms.Alarms)
	ok(running.Admin.Acknowledge(ctx, client.AcknowledgeRequest{Alarms: []string{alarms.Alarms[0].ID}}))
}
