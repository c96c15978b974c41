package ledger

import "context"

type reserveKey struct{}

// WithReserve lets an operator's reads join the urgent commands when the queue
// is full, since a revocation is of no use if its token cannot be checked.
func WithReserve(ctx context.Context) context.Context {
	return context.WithValue(ctx, reserveKey{}, true)
}

// enqueue reports false if there is no room.
func (l *Ledger) enqueue(r *request) bool {
	if !r.Urgent && offer(l.queue, r) {
		return true
	}
	return (r.Urgent || r.readOnly && r.ctx.Value(reserveKey{}) != nil) && offer(l.urgent, r)
}

func offer(queue chan<- *request, r *request) bool {
	select {
	case queue <- r:
		return true
	default:
		return false
	}
}
