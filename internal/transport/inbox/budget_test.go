package inbox_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

var midMonth = time.Date(2027, 3, 15, 12, 0, 0, 0, time.UTC)

func TestWhatIsFreeGoesByEveryLimitThatCountsTheSameOrders(t *testing.T) {
	const rules = `operators: [lucy]
automatic_limit: 10.00
rules: [{name: all, effect: allow, tool: "*"}]
tools:
  refund: &tool {cost: {price_minor: args.cents}, labels: {customer: args.customer}}
  wire: *tool
  mail: {labels: {customer: args.to}}
`
	s := openDesk(t, "ceiling: 500\n"+rules, midMonth)
	s.paid(s.agent, payment("refund", 1, 1000))
	v := s.signIn("lucy")
	// The headline comes first, and then each row.
	for limits, want := range map[string][]string{
		"ceiling: 500": {"490.00", "490.00"},
		"ceiling: 500\nbudgets: [{name: a, period: month, limit: 15}, {name: b, per: agent, limit: 100}]":   {"5.00", "5.00", "5.00", "5.00"},
		"ceiling: 12\nbudgets: [{name: a, per: customer, limit: 100}]":                                      {"2.00", "2.00", "2.00"},
		"ceiling: 500\nbudgets: [{name: a, tool: [refund, wire], limit: 15}]":                               {"5.00", "5.00", "5.00"},
		"ceiling: 500\nbudgets: [{name: a, tool: refund, limit: 15}, {name: b, per: agent, limit: 100}]":    {"490.00", "490.00", "5.00", "90.00"},
		"ceiling: 500\nbudgets: [{name: a, tool: refund, limit: 15}, {name: b, per: tool, limit: 100}]":     {"490.00", "490.00", "5.00", "5.00"},
		"ceiling: 500\nbudgets: [{name: a, agent: 'in*', limit: 15}, {name: b, per: agent, limit: 100}]":    {"490.00", "490.00", "5.00", "5.00"},
		"ceiling: 500\nbudgets: [{name: a, agent: other, limit: 15}, {name: b, per: agent, limit: 100}]":    {"490.00", "490.00", "15.00", "90.00"},
		"ceiling: 500\nbudgets: [{name: a, per: agent, limit: 15}, {name: b, per: work, limit: 100}]":       {"490.00", "490.00", "5.00", "5.00"},
		"ceiling: 500\nbudgets: [{name: a, per: agent, limit: 15}, {name: b, per: customer, limit: 100}]":   {"490.00", "490.00", "5.00", "90.00"},
		"ceiling: 500\nbudgets: [{name: a, period: day, count: 1}, {name: b, per: customer, limit: 100.5}]": {"0.00", "0.00", "0.00"},
		"budgets: [{name: a, period: month, limit: 15}]":                                                    {"5.00", "5.00"},
		"budgets: [{name: a, per: agent, limit: 15}]":                                                       {"5.00"},
	} {
		_, err := s.Admin.PutPolicy(t.Context(), []byte(limits+"\n"+rules), client.PolicyOptions{Raise: true})
		require.NoError(t, err)
		assert.Equal(t, want, v.get("/budget").is(http.StatusOK).all(`(?:id|class)="free">([\d.]+)`), limits)
	}
}

func TestSpendingByAgentNeedsNoBudgetAndSumsThoseThatItLeavesOut(t *testing.T) {
	s := openDesk(t, "ceiling: 9000\nautomatic_limit: 100\noperators: [lucy]\nrules: [{name: all, effect: allow, tool: pay}]\ntools: {pay: {cost: {price_minor: args.cents}}}", midMonth)
	for n := 1; n <= 102; n++ {
		s.paid(s.Enrol(fmt.Sprint("agent-", n), events.Agent), payment("pay", n, 100*min(n, 100)))
	}
	s.propose(payment("pay", 0, 250))
	page := s.signIn("lucy").get("/budget").is(http.StatusOK)
	assert.Equal(t, []string{"agent-100", "agent-101", "agent-102", "agent-99"}, page.all(`data-agent="([^"]*)"`)[:4])
	assert.Contains(t, page.text(), "3 other agents3.00 USD2 confirmed orders · 2.50 reserved")
	assert.Contains(t, page.text(), "All agents5,250.00 USD102 confirmed orders · 2.50 reserved")
}
