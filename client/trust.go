package client

import (
	"context"
	"net/http"
	"time"
)

// Trust is an agent's track record for a tool, and what it has earned under one rule.
type Trust struct {
	Agent  string `json:"agent"`
	Tool   string `json:"tool"`
	Rule   string `json:"rule,omitempty" doc:"The earned rule. Absent if none names this agent and tool."`
	Window int    `json:"window" doc:"How many of the latest judgements count."`
	Trials int    `json:"trials"`
	Wrong  int    `json:"wrong"`

	ErrorBound  float64 `json:"error_bound" doc:"The exact one-sided 95% upper bound of the error rate."`
	Free        bool    `json:"free,omitzero" doc:"The calls cost nothing, so earned and next are the rule's loss."`
	Earned      string  `json:"earned,omitempty" doc:"The largest amount that the rule approves, within its own limits, the automatic limit and the rules that ask or deny. Absent if none."`
	Next        string  `json:"next,omitempty" doc:"The next round amount that no other rule decides. Absent if the policy allows no more."`
	CleanNeeded int     `json:"clean_needed,omitzero" doc:"How many right judgements in a row would earn next. Absent if the window is too short for it."`

	Unasked string `json:"unasked,omitempty" doc:"What goes with nobody asked, by all the rules together: the amount up to which every order does, or all, or some. Absent if none does."`
	Bands   []Band `json:"bands,omitempty" doc:"What becomes of a new order, by its amount. Mandates, budgets and the guards against repeats apply as well."`

	SpotCheck     string    `json:"spot_check,omitempty" doc:"The order that a person must answer before the rule approves another."`
	SpotCheckOwed bool      `json:"spot_check_owed,omitzero" doc:"The last spot check ended unanswered, so the next earned order is one."`
	ResetAt       time.Time `json:"reset_at,omitzero"`
}

// The values of [Trust.Unasked] that are no amount.
const (
	UnaskedAll  = "all"
	UnaskedSome = "some"
)

// Band is what the rules do with an agent's orders for a tool between two amounts.
type Band struct {
	Over   string `json:"over,omitempty" doc:"Absent in the first band."`
	UpTo   string `json:"up_to,omitempty" doc:"Absent in the last band."`
	Effect string `json:"effect" enum:"allow,ask,deny,depends"`
	Rule   string `json:"rule,omitempty"`
	Detail string `json:"detail" doc:"Why, in a sentence."`
}

// TrustList is an account's records, by agent and tool.
type TrustList struct {
	Currency string  `json:"currency"`
	Records  []Trust `json:"records"`
}

// TrustResetRequest names the record to empty.
type TrustResetRequest struct {
	Agent string `json:"agent"`
	Tool  string `json:"tool"`
}

// Earning is the record that an earned rule was held against as an order was made.
type Earning struct {
	Rule      string `json:"rule"`
	Trials    int    `json:"trials"`
	Wrong     int    `json:"wrong"`
	SpotCheck bool   `json:"spot_check,omitzero" doc:"The rule would have approved the order, and a person was asked all the same."`
}

// Trust lists each agent's track record for each tool.
func (c *Client) Trust(ctx context.Context) (TrustList, error) {
	return call[TrustList](ctx, c, request{method: http.MethodGet, path: []string{"trust"}})
}

// ResetTrust starts one record afresh, and returns it.
func (c *Client) ResetTrust(ctx context.Context, record TrustResetRequest) (TrustList, error) {
	return call[TrustList](ctx, c, request{method: http.MethodPost, path: []string{"trust", "reset"}, body: record})
}

// Flag counts an order as wrong in its agent's track record. It does not revoke it.
func (c *Client) Flag(ctx context.Context, id string, reason ReasonRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "flag"}, body: reason})
}
