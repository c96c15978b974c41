package inbox_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
)

const yearPolicy = "zone: Europe/Paris" + yearRules

const yearRules = `
currency: EUR
ceiling: 90000000.00
automatic_limit: 100.00
operators: [lucy]
mandates: {up_to: 5000.00, ttl: 7d}
budgets:
  - {name: monthly, period: month, limit: 9000000.00}
  - {name: daily, per: agent, period: day, limit: 900000.00}
  - {name: customers, per: customer, window: 30d, limit: 50000.00}
rules:
  - {name: small, effect: allow, tool: "*", up_to: 100.00}
tools:
  refund: &tool
    cost: {price_minor: args.cents}
    labels: {customer: args.customer}
    describe: "Pay {{args.name}} for ticket {{args.ticket}}"
  voucher: *tool
  wire: *tool
`

const (
	yearAgents = 20
	yearDays   = 365
)

// year is a support desk's last 365 days. What is rare happened on the first, so
// that looking for it goes through all the rest.
type year struct {
	*shop
	agents  []*client.Client
	oldest  client.Order
	mandate client.Mandate
}

func liveYear(t testing.TB, orders int, options ...func(*server.Config)) *year {
	y := &year{shop: openDesk(t, yearPolicy, time.Now().AddDate(0, 0, -yearDays), options...)}
	for i := range yearAgents {
		y.agents = append(y.agents, y.Enrol(fmt.Sprint("desk-", i), events.Agent))
	}
	y.oldest, y.mandate = y.doRareThings()
	for day := range yearDays {
		var working errgroup.Group
		working.SetLimit(64)
		for n := day * orders / yearDays; n < (day+1)*orders/yearDays; n++ {
			working.Go(func() error { return y.serve(t.Context(), n) })
		}
		require.NoError(t, working.Wait())
		y.Clock.Advance(24 * time.Hour)
	}
	return y
}

// payment has an accent in every other name.
func payment(tool string, n, cents int) client.Intent {
	names := []string{"Zoë Müller", "Tom Baker", "José Álvarez", "Priya Nair"}
	return client.Intent{Work: fmt.Sprint("ticket-", n), Tool: tool, Arguments: events.JSON(fmt.Sprintf(
		`{"cents":%d,"customer":"cus_%d","name":%q,"ticket":%d,"why":"The parcel came late, and its box was torn"}`, cents, n%5000, names[n%len(names)], n))}
}

// pay takes an order that needs no person to its end.
func pay(ctx context.Context, agent *client.Client, intent client.Intent) (client.Order, error) {
	intent.Claim = &client.ClaimAtOnce{Attempt: "attempt-of-" + intent.Work}
	order, err := agent.Propose(ctx, intent)
	if err != nil {
		return order, err
	}
	return agent.Report(ctx, order.ID, client.OutcomeRequest{Attempt: intent.Claim.Attempt, Status: events.StatusConfirmed, Reference: "re_" + order.ID[:12]})
}

// serve has the even agents refund and the odd ones give vouchers. One order in 97 is adjusted.
func (y *year) serve(ctx context.Context, n int) error {
	order, err := pay(ctx, y.agents[n%yearAgents], payment([]string{"refund", "voucher"}[n%2], n, 1+n*37%9999))
	if err == nil && n%97 == 0 {
		_, err = y.lucy.Adjust(ctx, order.ID, client.AdjustRequest{Amount: "12.34", Evidence: "The bank's statement"})
	}
	return err
}

// doRareThings declines one order, and flags another, which goes under a mandate.
func (s *shop) doRareThings() (flagged client.Order, mandate client.Mandate) {
	t, ctx := s.t, s.t.Context()
	declined := s.propose(payment("wire", 1_000_001, 50_000))
	_, err := s.lucy.Decline(ctx, declined.ID, client.ReasonRequest{Reason: "Too much"})
	require.NoError(t, err)
	mandate, err = s.lucy.ProposeMandate(ctx, client.MandateRequest{Agent: "intern", Tools: []string{"wire"}, Total: "900.00", TTL: "1d"})
	require.NoError(t, err)
	_, err = s.lucy.ApproveMandate(ctx, mandate.ID, client.ApproveMandateRequest{Digest: mandate.Digest})
	require.NoError(t, err)
	flagged, err = pay(ctx, s.agent, client.Intent{Work: "first", Tool: "wire", Arguments: `{"cents":30000,"customer":"rare","name":"Søren Kierkegård","ticket":"T"}`})
	require.NoError(t, err)
	_, err = s.lucy.Flag(ctx, flagged.ID, client.ReasonRequest{Reason: "The wrong customer"})
	require.NoError(t, err)
	return flagged, mandate
}
