package server_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/testharness"
)

// startOffice is a site whose tools all go to one supplier.
func startOffice(t *testing.T, policy string, options ...option) *shopSite {
	supplier := testharness.StartSupplier(t)
	destinations := "\ndestinations: {out: {protocol: receipt, url: '" + supplier.URL() + "/orders/{order}'}}\n"
	return &shopSite{site: startSite(t, policy+destinations, options...), supplier: supplier}
}

func call(work, tool, arguments string) client.Intent {
	return client.Intent{Work: work, Tool: tool, Arguments: events.JSON(arguments)}
}

func TestTenSmallOrdersStopAtABudgetInAnyCurrency(t *testing.T) {
	t.Parallel()
	for currency, c := range map[string]struct{ price, limit, spent, tooFine string }{
		"JPY": {"101", "1000", "909", "0.5"},
		"USD": {"0.11", "1.00", "0.99", "0.105"},
		"KWD": {"0.101", "1", "0.909", "0.0001"},
	} {
		s := startOffice(t, fmt.Sprintf(`
currency: %s
automatic_limit: %[2]s
operators: [lucy]
budgets: [{name: allowance, per: agent, limit: %[2]s}]
rules: [{name: all, effect: allow}]
tools: {pay: {destination: out, cost: {price: args.price}}}`, currency, c.limit))
		each(10, func(i int) { s.propose(call(strconv.Itoa(i), "pay", `{"price":`+c.price+`}`)) })
		eventually(t, func() bool { return s.budget().Spent == c.spent })
		assert.Len(t, s.supplier.Orders(), 9)

		budget, err := s.buyer.Budget(t.Context())
		require.NoError(t, err)
		require.Len(t, budget.Budgets, 1)
		assert.Equal(t, c.spent, budget.Budgets[0].Spent)
		assert.Equal(t, "buyer", budget.Budgets[0].Agent)
		_, err = s.buyer.Propose(t.Context(), call("w", "pay", `{"price":`+c.tooFine+`}`))
		refusedWith(t, "invalid_arguments", err)
	}
}

func TestAnOrderHeldByADailyBudgetGoesAfterMidnight(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("rules:\n", "approval_ttl: 24h\nbudgets: [{name: daily, period: day, zone: Asia/Kolkata, limit: 20}]\nrules:\n")
	s.Clock.Advance(s.budget().Budgets[0].ResetsAt.Sub(s.Clock.Now()) + 12*time.Hour)
	s.await(s.approve(s.propose(vanilla("a", 4))), events.StatusConfirmed)
	s.pause()
	order := s.approve(s.propose(vanilla("b", 4)))
	s.edit("limit: 20}", "limit: 15}")
	s.resume()
	s.Clock.Advance(11 * time.Hour)
	s.executorHasLooked()
	require.Equal(t, "over_budget", s.read(order).Hold)
	require.Equal(t, 1, s.supplier.Posts())

	s.Clock.Advance(time.Hour)
	s.await(order, events.StatusConfirmed)
	assert.Equal(t, "10.00", s.budget().Budgets[0].Spent)
}

func TestTwoApproversAreTwoPeopleUntilTheSend(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("[lucy]", "[lucy, omar]", "rules:\n", "rules:\n  - {name: large, effect: ask, over: 10, approvers: 2}\n")
	order := s.approve(s.propose(vanilla("monday", 6)))
	yes := client.ApproveRequest{Digest: order.Digest}
	order, err := s.Enrol("lucy", events.Operator).Approve(t.Context(), order.ID, yes)
	require.NoError(t, err)
	assert.Equal(t, events.StatusDraft, order.Status)
	assert.Equal(t, 2, order.ApprovalsNeeded)
	assert.Len(t, order.Approvals, 1)

	s.pause()
	_, err = s.Enrol("omar", events.Operator).Approve(t.Context(), order.ID, yes)
	require.NoError(t, err)
	s.edit("[lucy, omar]", "[lucy]")
	s.resume()
	s.executorHasLooked()
	assert.Equal(t, "approver_removed", s.read(order).Hold)
	assert.Zero(t, s.supplier.Posts())

	s.edit("[lucy]", "[lucy, omar]")
	s.boughtOnce(s.await(order, events.StatusConfirmed))
}

func TestAWaitingAgentLearnsOfAnEdit(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	old := s.propose(vanilla("monday", 6))
	waited := make(chan client.Order)
	go func() {
		order, err := s.buyer.Wait(t.Context(), old.ID, patience)
		assert.NoError(t, err)
		waited <- order
	}()
	edit, err := s.lucy.Revise(t.Context(), old.ID, client.ReviseRequest{Digest: old.Digest, Arguments: vanilla("", 2).Arguments})
	require.NoError(t, err)
	assert.Equal(t, edit.ID, (<-waited).SupersededBy)
	assert.Equal(t, events.StatusDraft, edit.Status)
	s.boughtOnce(s.await(s.approve(edit), events.StatusConfirmed))
}

func TestExpiredApprovalsAreReleasedOnceThePolicySaysSo(t *testing.T) {
	t.Parallel()
	s := startShop(t, withoutExecutor)
	order := s.approve(s.propose(vanilla("monday", 6)))
	s.Clock.Advance(2 * time.Hour)
	s.edit("rules:\n", "release_expired: true\nrules:\n")
	s.await(order, events.StatusRevoked)
	s.hasMoney("0.00", "0.00")
}

func TestAPrivateValueReachesOnlyTheApproverAndTheReceiver(t *testing.T) {
	t.Parallel()
	const secret = "the-diagnosis"
	s := startOffice(t, `
operators: [lucy]
tools:
  mail:
    destination: out
    private: [body]
    schema: {properties: {body: {type: string, minLength: 5}}}
    describe: "Mail {{args.to}}: {{args.body}}"`)
	_, err := s.buyer.Propose(t.Context(), call("w", "mail", `{"to":"a","body":"x"}`))
	refusedWith(t, "invalid_arguments", err)
	body := secret + strings.Repeat("!", 300<<10) // more than other arguments may be
	intent := call("w", "mail", `{"to":"a","body":"`+body+`"}`)
	first := s.propose(intent)
	require.Equal(t, first.ID, s.propose(intent).ID)
	assert.Contains(t, s.read(first).Arguments, secret)
	audited, err := s.Enrol("ada", events.Auditor).Order(t.Context(), first.ID)
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(audited), secret)

	// An edit that leaves the hash in place keeps the value.
	edited := events.JSON(strings.Replace(string(audited.Intent), `"to":"a"`, `"to":"b"`, 1))
	order, err := s.lucy.Revise(t.Context(), first.ID, client.ReviseRequest{Digest: first.Digest, Arguments: edited})
	require.NoError(t, err)
	order = s.await(s.approve(order), events.StatusConfirmed)
	require.Len(t, s.supplier.Orders(), 1)
	assert.JSONEq(t, `{"to":"b","body":"`+body+`"}`, string(s.supplier.Orders()[0].Body))

	page, err := s.lucy.Orders(t.Context(), client.OrderFilter{})
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(order, s.read(first), s.propose(intent), page), secret)
	require.NoError(t, s.Close())
	require.NoError(t, filepath.WalkDir(s.Config.Data, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		assert.False(t, bytes.Contains(data, []byte(secret)), path)
		return err
	}))
}

func TestPrivateValuesAreErasedAndNeverLoggedByAnEdit(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	s := startOffice(t, "operators: [lucy]\ntools: {mail: {destination: out, private: [body]}}", onBroker(t, broker.URL()))
	sent, kept := s.propose(call("a", "mail", `{"body":"one"}`)), s.propose(call("b", "mail", `{"body":"two"}`))
	js, err := jetstream.New(broker.Connect(t))
	require.NoError(t, err)
	holds := func(count uint64) func() bool {
		return func() bool {
			vault, err := js.Stream(t.Context(), "COUNTERSIGN_VAULT_default")
			return err == nil && vault.CachedInfo().State.Msgs == count
		}
	}
	require.True(t, holds(2)())
	s.await(s.approve(sent), events.StatusConfirmed)
	eventually(t, holds(1))

	s.edit(", private: [body]", "")
	audited, err := s.Enrol("ada", events.Auditor).Order(t.Context(), kept.ID)
	require.NoError(t, err)
	_, err = s.lucy.Revise(t.Context(), kept.ID, client.ReviseRequest{Digest: kept.Digest, Arguments: audited.Intent})
	refusedWith(t, "invalid_arguments", err)
	s.revoke(kept)
	eventually(t, holds(0))
}
