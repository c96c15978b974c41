package ledger

import (
	"cmp"
	"context"
	"slices"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// Priority is how a request's reads get to the loop.
type Priority int

const (
	// Ordinary reads wait their turn, and are refused if the queue is full.
	Ordinary Priority = iota
	// Reserved reads wait their turn, but are let past a full queue, so that an
	// operator can still see what there is to stop.
	Reserved
	// Stopping reads are urgent, since a revocation is of no use while the check
	// of its token waits.
	Stopping
)

// Sender is whom a request is served for.
type Sender struct {
	// ID names the credential. Those who share one share their turns.
	ID       string
	Priority Priority
	// Queued, if set, is called whenever one of its requests has been put in line.
	Queued func()
}

type senderKey struct{}

// WithSender marks all that is asked of a ledger under a context.
func WithSender(ctx context.Context, sender Sender) context.Context {
	return context.WithValue(ctx, senderKey{}, sender)
}

// SenderOf returns the zero Sender for the service's own work.
func SenderOf(ctx context.Context) Sender {
	sender, _ := ctx.Value(senderKey{}).(Sender)
	return sender
}

// enqueue reports false if there is no room.
func (l *Ledger) enqueue(r *request) bool {
	if r.Urgent {
		return concurrent.Offer(l.urgent, r)
	}
	if concurrent.Offer(l.queue, r) {
		l.writer.arrivals.note(len(l.queue))
		return true
	}
	return r.readOnly && r.sender.Priority == Reserved && len(l.urgent) < maxUrgentWaiting/4 && concurrent.Offer(l.urgent, r)
}

// takeTurns orders a backlog: what is urgent, then each sender's first request,
// then each one's second, and so on. Senders who have had less of the loop since
// the backlog began go first, and each one's own requests keep their order.
func (w *writer) takeTurns(backlog []*request) {
	seen := map[string]int{}
	for _, r := range backlog {
		if !r.Urgent {
			seen[r.sender.ID]++
			r.place = seen[r.sender.ID]
		}
	}
	slices.SortStableFunc(backlog, func(a, b *request) int {
		if a.place != b.place || a.Urgent {
			return cmp.Compare(a.place, b.place)
		}
		return cmp.Compare(w.served[a.sender.ID], w.served[b.sender.ID])
	})
}
