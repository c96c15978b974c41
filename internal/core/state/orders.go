package state

import (
	"fmt"
	"iter"
	"maps"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

type orderSet struct {
	open, closed map[string]*projections.Order
	// trimmed has those that no archive took. One in closed is newer.
	trimmed map[string]*TrimmedOrder
	// untrimmed lists the closed orders that Trim has yet to see, oldest first.
	untrimmed      []string
	untrimmedBytes int
	held           map[string]holding // by agent
	// newest finds an order by a fingerprint of some of its fields.
	newest map[fingerprint]string
	// groups finds sets of open orders likewise.
	groups map[fingerprint]map[string]struct{}
	// archive, if set, has the closed orders that are not in memory.
	archive Archive
	// revivals only grows. It counts the changes to archived orders, and the undoing of each.
	revivals int
	precount *Precount
}

// holding is an agent's active orders, and the bytes that they hold.
type holding struct{ orders, bytes int }

func newOrderSet() orderSet {
	return orderSet{
		open:    map[string]*projections.Order{},
		closed:  map[string]*projections.Order{},
		trimmed: map[string]*TrimmedOrder{},
		held:    map[string]holding{},
		newest:  map[fingerprint]string{},
		groups:  map[fingerprint]map[string]struct{}{},
	}
}

// Order returns the order with an id, or nil. One that is not active may be [Trimmed].
func (a *Account) Order(id string) *projections.Order {
	if order, found := a.orders.open[id]; found {
		return order
	}
	if order, found := a.orders.closed[id]; found || id == "" {
		return order
	}
	if trimmed, found := a.orders.trimmed[id]; found {
		return trimmed.order()
	}
	return a.orders.archived(idPrint(id))
}

// OpenOrders yields the orders that are [Order.Active], in no set order.
func (a *Account) OpenOrders() iter.Seq[*projections.Order] { return maps.Values(a.orders.open) }

// OpenCount is the number of an agent's active orders.
func (a *Account) OpenCount(agent string) int { return a.orders.held[agent].orders }

// OpenBytes is the length of all that an agent's active orders hold of arguments and pinned records.
func (a *Account) OpenBytes(agent string) int { return a.orders.held[agent].bytes }

// bytesOf is 0 for a trimmed order.
func bytesOf(o *projections.Order) int { return len(o.Intent) + len(o.Arguments) + len(o.Pinned) }

// applyToOrder returns the order as the event leaves it. Nobody has seen latest,
// which the event before made, so it may be written over.
func (a *Account) applyToOrder(event events.OrderEvent, at time.Time, latest *projections.Order) (*projections.Order, error) {
	id := event.OrderID()
	before, after := latest, latest
	if latest == nil || latest.ID != id {
		before, after = a.Order(id), new(projections.Order)
	}
	rewritten := before == after
	switch _, proposed := event.(events.Proposed); {
	case proposed && before != nil:
		return nil, fmt.Errorf("order %s was already proposed", id)
	case !proposed && before == nil:
		return nil, fmt.Errorf("order %s was never proposed", id)
	case rewritten:
		before = new(*before)
	case !proposed:
		*after = *before
	}
	after.Apply(event, at)
	if before != nil && !before.Active() && after.Active() {
		return nil, fmt.Errorf("order %s is closed and cannot open again", id)
	}
	if !rewritten || before.Active() != after.Active() {
		a.store(before, after)
	}
	a.indexNewest(event, after)
	a.noteRequest(event, after.Agent)
	a.regroup(before, after)
	a.outdateFor(event, before, after)
	a.recount(before, after)
	if err := a.recountMandates(before, after); err != nil {
		return nil, err
	}
	a.raiseFor(event, after.Agent, at)
	a.trustFor(event, before, after, at)
	a.defineFor(event, after)
	if after.Amount+after.Cost > 0 && !a.HadCost {
		assign(&a.journal, &a.HadCost, true)
	}
	if totals := a.Totals.Next(event); totals != a.Totals {
		assign(&a.journal, &a.Totals, totals)
	}
	return after, nil
}

func (a *Account) store(before, after *projections.Order) {
	set, j := &a.orders, &a.journal
	if before == nil {
		a.hold(after, 1)
	}
	if after.Active() {
		put(j, set.open, after.ID, after)
		return
	}
	if set.closed[after.ID] == nil {
		if before != nil && !before.Active() {
			set.revivals++
			j.undo = append(j.undo, func() { set.revivals++ })
		}
		assign(j, &set.untrimmed, append(set.untrimmed, after.ID))
		assign(j, &set.untrimmedBytes, set.untrimmedBytes+bytesOf(after))
	}
	put(j, set.closed, after.ID, after)
	if before.Active() {
		remove(j, set.open, after.ID)
		a.hold(after, -1)
	}
}

// hold adds an order to its agent's holding, or with a sign of -1 takes it away.
func (a *Account) hold(order *projections.Order, sign int) {
	was := a.orders.held[order.Agent]
	put(&a.journal, a.orders.held, order.Agent, holding{was.orders + sign, was.bytes + sign*bytesOf(order)})
}
