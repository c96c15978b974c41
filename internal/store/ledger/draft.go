package ledger

import (
	"cmp"
	"errors"
	"fmt"
	"runtime/debug"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// draft is a batch that is decided and applied, but not yet in the log.
type draft struct {
	// served is how many of the requests are in it.
	served int
	// first is set in one that is decided ahead.
	first   *request
	encoded *events.Batch
	events  []events.Event
	// orders has for each event its order as its command left it, or nil.
	orders []*projections.Order
	// move comes before the events, if the commit is the log's first in this format.
	move []events.Event
	// saysYes is set when a command succeeded, with events or without.
	saysYes bool
	// toSend is set when an event is of an order with a destination.
	toSend bool
	// full is set once it takes no more requests.
	full bool
	// from is the state before it.
	from state.Mark
	// time is what its commands were decided at, and took how long that has taken.
	time time.Time
	took time.Duration
}

// decideAll makes a draft of as much of a batch as one commit takes.
func (w *writer) decideAll(batch []*request) *draft {
	d := w.resumeAhead(batch)
	if d == nil {
		d = w.newDraft(time.Time{}, min(len(batch), maxBatch))
		w.decideMore(d, batch)
	}
	return d
}

func (w *writer) newDraft(notBefore time.Time, requests int) *draft {
	w.readClock(notBefore)
	w.encoded.Reset()
	d := &draft{encoded: w.encoded, move: w.chain.Move(), from: w.state.Mark(), time: w.state.Now}
	d.events, d.orders = make([]events.Event, 0, 2*requests), make([]*projections.Order, 0, 2*requests)
	_, _ = d.encoded.Add(d.move...) // it fits an empty batch
	return d
}

// decideMore adds to a draft the requests of a batch that it lacks. It stops early for an urgent
// command or at the end of its slice, but only once it has served an ordinary one, so that those always move.
func (w *writer) decideMore(d *draft, batch []*request) {
	latest := w.host.Monotonic()
	for !d.full && d.served < len(batch) {
		r := batch[d.served]
		if d.full = !r.Urgent && w.counting(); d.full {
			return // it would be decided without a budget
		}
		mark := w.state.Mark()
		err := w.decideOne(r, d)
		if err != nil {
			w.undo(mark)
		}
		if d.full = errors.Is(err, errOversized) && len(d.events) > 0; d.full {
			return // it may fit a commit of its own
		}
		r.err = err
		d.served++
		now := w.host.Monotonic()
		w.served[r.sender.ID] += now.Sub(latest)
		d.took, latest = d.took+now.Sub(latest), now
		d.full = d.served == maxBatch || !r.Urgent && (w.urgentWaits() || d.took > w.Slice)
	}
}

func (w *writer) decideOne(r *request, d *draft) (err error) {
	defer func() {
		w.state.Turn = nil
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic while deciding: %v\n%s", fault, debug.Stack())
		}
	}()
	if r.ctx.Err() != nil {
		return errAbandoned
	}
	if w.state.Turn = &r.turn; !r.Urgent {
		r.turn.Interrupt = w.urgentWaits
	}
	r.turn.Begin(r.readOnly)
	list, err := r.Decide(w.state)
	if r.turn.Deferred() {
		return errDeferred
	}
	if err == nil && len(list) > 0 && w.CheckRoom != nil {
		err = w.CheckRoom(list)
	}
	if err != nil {
		return err
	}
	if err := cmp.Or(w.state.Apply(w.state.Now, list...), w.state.Compile()); err != nil {
		return err
	}
	if r.Then != nil {
		r.turn.Begin(true)
		r.Then(w.state)
	}
	if fits, err := d.encoded.Add(list...); !fits {
		return cmp.Or[error](err, errOversized)
	}
	d.add(w.state.Account, list)
	d.saysYes = d.saysYes || !r.readOnly
	return nil
}

func (d *draft) add(applied *state.Account, list []events.Event) {
	var order *projections.Order
	for _, event := range list {
		if e, ofAnOrder := event.(events.OrderEvent); !ofAnOrder {
			order = nil
		} else if order == nil || order.ID != e.OrderID() {
			order = applied.Order(e.OrderID())
			d.toSend = d.toSend || order != nil && !order.RunByCaller()
		}
		d.events, d.orders = append(d.events, event), append(d.orders, order)
	}
}

func (w *writer) undo(to state.Mark) {
	w.state.Undo(to)
	if err := w.state.Compile(); err != nil {
		w.broken = err
	}
}
