package service

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	itemsPerPage = 25
	// judgedPerTurn bounds how long a pass over the open orders keeps the commit loop from other work.
	judgedPerTurn = 1024
)

// Waiting is one page of open orders. Pages count from 1, and there is always one.
type Waiting struct {
	Items              []WaitingItem
	Total, Page, Pages int
	// ToDecide and Stuck count what matches a query, whatever it shows. An order may be in both.
	ToDecide, Stuck int
	// Mandates says that some of the Total are mandates.
	Mandates bool
	// Newest is the latest proposal on any page of [Caller.Waiting].
	Newest  decide.Urgency
	Offered Offered
	// Pause is set while the account is paused.
	Pause *state.Pause
}

// Delay is why an approved order has no outcome yet.
type Delay = decide.Delay

// WaitingItem is an order, unless Question is set.
type WaitingItem struct {
	client.Order
	Delay    Delay
	Question *client.Mandate
}

// Waiting lists the orders and mandates that wait for a person, most urgent first, and then
// the orders that are not moving. A page out of range gives the nearest that there is.
func (c *Caller) Waiting(ctx context.Context, me Identity, query WaitingQuery) (Waiting, error) {
	placed := slices.DeleteFunc(slices.Clone(me.Placed), func(u decide.Urgency) bool { return !query.matches(u) })
	toDecide, stuck := WaitingQuery{Show: ShowToDecide}.count(placed), WaitingQuery{Show: ShowStuck}.count(placed)
	placed = slices.DeleteFunc(placed, func(u decide.Urgency) bool { return !query.shows(u) })
	slices.SortFunc(placed, decide.Urgency.Compare)
	list, err := c.page(ctx, query.Page, len(placed), func(i int) (string, bool) { return placed[i].Order, placed[i].Terms != nil })
	list.ToDecide, list.Stuck, list.Offered = toDecide, stuck, offered(me.Placed)
	list.Mandates = slices.ContainsFunc(placed, func(u decide.Urgency) bool { return u.Terms != nil })
	if len(placed) > 0 {
		list.Newest = slices.MaxFunc(placed, func(a, b decide.Urgency) int { return a.Proposed.Compare(b.Proposed) })
	}
	return list, err
}

// NextWaiting finds what the caller can decide after an order or a mandate, and starts
// again from the top at the end. It returns no id if there is nothing else.
func (c *Caller) NextWaiting(ctx context.Context, me Identity, query WaitingQuery, after string) (id string, mandate bool, err error) {
	placed := slices.Clone(me.Placed)
	var from *decide.Urgency
	if i := slices.IndexFunc(placed, func(u decide.Urgency) bool { return u.Order == after && u.Mine() }); i >= 0 {
		from = new(placed[i])
	} else if from, err = get(ctx, c, decide.ToReadAll, func(s *decide.State) *decide.Urgency {
		if order := s.Order(after); order != nil && order.Outcome.Source != events.FromOperator {
			return new(decide.PlaceAsDraft(order))
		}
		return nil
	}); err != nil {
		return "", false, err
	}
	placed = slices.DeleteFunc(placed, func(u decide.Urgency) bool { return !u.Mine() || u.Order == after || !query.matches(u) })
	if len(placed) == 0 {
		return "", false, nil
	}
	slices.SortFunc(placed, decide.Urgency.Compare)
	next := placed[max(0, slices.IndexFunc(placed, func(u decide.Urgency) bool { return from == nil || u.Compare(*from) > 0 }))]
	return next.Order, next.Terms != nil, nil
}

// openOrders only copies their pointers in the loop.
func (c *Caller) openOrders(ctx context.Context, right decide.Right) ([]*projections.Order, error) {
	return get(ctx, c, right, func(s *decide.State) []*projections.Order { return slices.Collect(s.OpenOrders()) })
}

// urgencies places all that waits or is not moving, a few at a time.
func (c *Caller) urgencies(ctx context.Context) (waiting []decide.Urgency, err error) {
	var open []*projections.Order
	_, err = c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		open, waiting = slices.Collect(s.OpenOrders()), decide.MandateUrgencies(s, c.credential)
		return nil
	})
	waiting = slices.Grow(waiting, len(open))
	for some := range slices.Chunk(open, judgedPerTurn) {
		if err != nil {
			break
		}
		placed := waiting // a look may run again
		waiting, err = get(ctx, c, decide.ToReadAll, func(s *decide.State) []decide.Urgency {
			all := placed
			for _, order := range some {
				if urgency, waits := decide.UrgencyOf(s, c.credential, cmp.Or(s.Order(order.ID), order)); waits {
					all = append(all, urgency)
				}
			}
			return all
		})
	}
	return waiting, err
}

// Reservations lists the orders that have money reserved, oldest first.
func (c *Caller) Reservations(ctx context.Context, page int) (Waiting, error) {
	orders, err := c.openOrders(ctx, decide.ToReadAll)
	if err != nil {
		return Waiting{}, err
	}
	orders = slices.DeleteFunc(orders, func(o *projections.Order) bool { return !o.Status.Reserves() || o.Amount == 0 })
	slices.SortFunc(orders, byReservation)
	return c.page(ctx, page, len(orders), func(i int) (string, bool) { return orders[i].ID, false })
}

func byReservation(a, b *projections.Order) int {
	return cmp.Or(a.ReservedAt.Compare(b.ReservedAt), state.ByAge(a, b))
}

// page presents one page of a list, as they stand now.
func (c *Caller) page(ctx context.Context, number, total int, idAt func(int) (id string, mandate bool)) (Waiting, error) {
	page := Waiting{Total: total, Pages: max(1, (total+itemsPerPage-1)/itemsPerPage)}
	page.Page = min(max(number, 1), page.Pages)
	first := (page.Page - 1) * itemsPerPage
	seen := make([]orderView, min(itemsPerPage, total-first))
	page.Items = make([]WaitingItem, len(seen))
	sequence, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		for i := range seen {
			if id, mandate := idAt(first + i); mandate {
				page.Items[i].Question = new(c.presentMandate(s, s.Mandate(id)))
			} else {
				seen[i] = c.view(s, s.Order(id))
				page.Items[i].Delay = decide.DelayOf(s, seen[i].order, seen[i].hold)
			}
		}
		if s.Paused {
			page.Pause = new(s.Pause)
		}
		return nil
	})
	if err != nil {
		return page, err
	}
	for i := range seen {
		if page.Items[i].Question == nil {
			order, err := c.presentWhole(ctx, sequence, seen[i])
			if err != nil {
				return page, err
			}
			page.Items[i].Order = *order
		}
	}
	return page, nil
}
