package service

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// LongestWait is the longest that a request can ask to wait.
	LongestWait = 5 * time.Minute
	// recheckHoldEvery is for a claim that is held, since no event of its own need end that.
	recheckHoldEvery = 250 * time.Millisecond
	// viewPatience is how long a request waits for the views to catch up.
	viewPatience = 10 * time.Second
)

// Order returns an order. Given a wait such as "30s", it first waits that
// long, and five minutes at most, for the order to close or, for its agent, to be
// claimable.
func (c *Caller) Order(ctx context.Context, id, wait string) (*client.Order, error) {
	patience, err := readWait(wait)
	if err != nil {
		return nil, err
	}
	var closed atomic.Pointer[orderView]
	changed, stop := c.tenant.waiters.add(id, func(s *decide.State) { closed.Store(c.viewIfClosed(s, id)) })
	defer stop()
	for until := time.Now().Add(patience); ; {
		last := time.Until(until) <= 0 || ctx.Err() != nil || c.service.serving.Err() != nil
		seen, sequence, err := c.look(ctx, id, last)
		if err != nil {
			return nil, err
		}
		if last || c.awaited(seen) {
			return c.presentWhole(ctx, sequence, seen)
		}
		pause := time.Until(until)
		if decide.Claimable(seen.order, decide.Hold{}) {
			pause = min(pause, recheckHoldEvery)
		}
		select {
		case <-changed:
			if seen := closed.Load(); seen != nil { // which spares it a turn in the loop, behind another commit
				return c.presentWhole(ctx, c.tenant.Ledger.Head().Sequence, *seen)
			}
		case <-time.After(pause):
		case <-c.life.Done():
		case <-ctx.Done():
		case <-c.service.serving.Done():
		}
	}
}

// viewIfClosed is nil too if the caller may no longer see the order.
func (c *Caller) viewIfClosed(s *decide.State, id string) *orderView {
	_, refused := decide.Authorize(s, c.actor(), decide.ToReadOrders)
	order, unknown := decide.Find(s, c.credential, id)
	if refused != nil || unknown != nil || order.Status.Open() {
		return nil
	}
	return new(c.view(s, order))
}

// readWait reads how long a request asks to wait, which may be no time at all.
func readWait(text string) (time.Duration, error) {
	if text == "0" || text == "0s" {
		return 0, nil
	}
	wait, err := duration("wait", text)
	return min(wait, LongestWait), err
}

func (c *Caller) awaited(seen orderView) bool {
	return !seen.order.Status.Open() || c.credential.Role == events.Agent && seen.next == decide.NextClaim
}

// look works out nothing of an order that is still to be sent, unless the wait for it is over.
func (c *Caller) look(ctx context.Context, id string, last bool) (seen orderView, sequence uint64, err error) {
	sequence, err = c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
		order, err := decide.Find(s, c.credential, id)
		if seen = (orderView{order: order}); err == nil && (last || !order.Status.Open() || order.RunByCaller()) {
			seen = c.view(s, order)
		}
		return err
	})
	return seen, sequence, err
}

// Orders lists the orders that the caller may see, newest first.
func (c *Caller) Orders(ctx context.Context, filter client.OrderFilter) (client.OrderPage, error) {
	page := client.OrderPage{Orders: []client.Order{}}
	orders, next, err := c.listed(ctx, decide.ToReadOrders, filter)
	if err != nil {
		return page, err
	}
	seen := make([]orderView, len(orders))
	if _, err = c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
		for i, order := range orders {
			seen[i] = c.viewOfListed(s, order)
		}
		return nil
	}); err != nil {
		return page, err
	}
	for _, one := range seen {
		page.Orders = append(page.Orders, *c.present(one))
	}
	page.Next = next
	return page, nil
}

// listed reads a page of orders from the views.
func (c *Caller) listed(ctx context.Context, right decide.Right, filter client.OrderFilter) (orders []*projections.Order, next string, err error) {
	zone := time.UTC
	sequence, refused := c.read(ctx, right, func(s *decide.State) error {
		zone = s.Rules.Zone()
		return nil
	})
	query, invalid := c.query(filter, zone)
	if err := cmp.Or(refused, invalid); err != nil || !decide.Sees(c.credential, query.Agent) {
		return nil, "", err
	}
	waiting, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	orders, next, err = c.tenant.Views.Orders(waiting, sequence, query)
	if err != nil && query.Search != "" && waiting.Err() != nil {
		return nil, "", refusal.New(refusal.Unavailable, "The search did not finish in %s. Narrow it by status, agent, work or tool, or try again in a moment.", viewPatience)
	}
	if err != nil {
		return nil, "", viewsFailed(err)
	}
	return orders, next, nil
}

// Statuses is all that a filter can name.
var Statuses = strings.Fields(strings.Trim(fmt.Sprint(events.Statuses()), "[]"))

func (c *Caller) query(filter client.OrderFilter, zone *time.Location) (projector.Query, error) {
	limit, err := pageSize(filter.Limit)
	query := projector.Query{Agent: filter.Agent, Work: filter.Work, Tool: filter.Tool, Mandate: filter.Mandate, IDPrefix: filter.IDPrefix, Search: filter.Search, Limit: limit, Cursor: filter.Cursor}
	if c.credential.Role == events.Agent {
		query.Agent = cmp.Or(query.Agent, c.credential.Name)
	}
	err = cmp.Or(err, narrow(&query, filter, zone))
	for name := range strings.FieldsFuncSeq(filter.Status, func(r rune) bool { return r == ',' || r == ' ' }) {
		status := events.Status(strings.ToUpper(name))
		if !slices.Contains(Statuses, string(status)) {
			return query, refusal.New(refusal.InvalidRequest, "%.40q is not a status. Choose from %s.", name, strings.Join(Statuses, ", "))
		}
		query.Statuses = append(query.Statuses, status)
	}
	return query, err
}

func viewsFailed(err error) error {
	if refusal.CodeOf(err) == refusal.InvalidRequest {
		return err
	}
	return refusal.New(refusal.Unavailable, "The views that serve history have not caught up with the log. Try again in a moment; if this lasts, see the server's messages.")
}
