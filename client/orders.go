package client

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// Propose submits an intent. A repeat returns the order that it made before,
// as that now stands, so it is safe to call again after any error.
func (c *Client) Propose(ctx context.Context, intent Intent) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders"}, body: intent, repeatable: true, batchable: true})
}

// Orders returns one page of the orders that a filter selects.
func (c *Client) Orders(ctx context.Context, filter OrderFilter) (OrderPage, error) {
	return call[OrderPage](ctx, c, request{method: http.MethodGet, path: []string{"orders"}, query: map[string]string{
		"status": filter.Status, "agent": filter.Agent, "work": filter.Work, "tool": filter.Tool, "mandate": filter.Mandate,
		"label": filter.Label, "since": filter.Since, "until": filter.Until, "settled": ifSet(filter.Settled), "flagged": ifSet(filter.Flagged),
		"id_prefix": filter.IDPrefix, "search": filter.Search, "limit": unlessZero(filter.Limit), "cursor": filter.Cursor,
	}})
}

func ifSet(flag bool) string {
	if flag {
		return "true"
	}
	return ""
}

// Order returns the order that has a whole id.
func (c *Client) Order(ctx context.Context, id string) (Order, error) {
	return c.Wait(ctx, id, 0)
}

// Wait returns an order once it is closed or, for its agent, claimable, or as it
// stands after a time. The server bounds that time, so a long wait is a loop of short ones.
func (c *Client) Wait(ctx context.Context, id string, most time.Duration) (Order, error) {
	return call[Order](ctx, c, waitRequest(id, most))
}

func waitRequest(id string, most time.Duration) request {
	r := request{method: http.MethodGet, path: []string{"orders", id}}
	if most >= time.Millisecond {
		r.wait, r.query = most, map[string]string{"wait": most.Truncate(time.Millisecond).String()}
	}
	return r
}

// Approve adds or renews the caller's approval of an order.
func (c *Client) Approve(ctx context.Context, id string, approval ApproveRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "approve"}, body: approval, batchable: true})
}

// Decline closes a draft.
func (c *Client) Decline(ctx context.Context, id string, reason ReasonRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "decline"}, body: reason})
}

// Revoke withdraws an order's authority, as an operator or as its agent. An order
// that was already admitted keeps its reservation until its outcome is known.
func (c *Client) Revoke(ctx context.Context, id string, reason ReasonRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "revoke"}, body: reason})
}

// Revise replaces an unsent order with an edited one, which it returns. The
// new order needs its own approval.
func (c *Client) Revise(ctx context.Context, id string, edit ReviseRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "revise"}, body: edit})
}

// Resolve settles an UNKNOWN order on an operator's evidence.
func (c *Client) Resolve(ctx context.Context, id string, outcome ResolveRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "resolve"}, body: outcome})
}

// Adjust records what a CONFIRMED order really cost.
func (c *Client) Adjust(ctx context.Context, id string, cost AdjustRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "adjust"}, body: cost})
}

// Lease takes or renews the lease of the calling agent's work.
func (c *Client) Lease(ctx context.Context, work string, lease LeaseRequest) (Lease, error) {
	return call[Lease](ctx, c, request{method: http.MethodPost, path: []string{"work", work, "lease"}, body: lease})
}

// Cancel ends some work for good, and revokes its orders.
func (c *Client) Cancel(ctx context.Context, work string, cancel CancelRequest) (CancelledWork, error) {
	return call[CancelledWork](ctx, c, request{method: http.MethodPost, path: []string{"work", work, "cancel"}, body: cancel})
}

func unlessZero(number int) string {
	if number == 0 {
		return ""
	}
	return strconv.Itoa(number)
}

// Claim asks to run an approved call. Run it only if there is no error.
func (c *Client) Claim(ctx context.Context, id string, claim ClaimRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "claim"}, body: claim, repeatable: true, batchable: true})
}

// Report says what came of a claimed call.
func (c *Client) Report(ctx context.Context, id string, outcome OutcomeRequest) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "outcome"}, body: outcome, repeatable: true, batchable: true})
}

// Heard says that the agent has an order's outcome, so that an intent which
// attaches joins that order no more.
func (c *Client) Heard(ctx context.Context, id string) (Order, error) {
	return call[Order](ctx, c, request{method: http.MethodPost, path: []string{"orders", id, "heard"}, repeatable: true, batchable: true})
}
