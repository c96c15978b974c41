package ledger

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

const (
	feedBuffer = 256
	// settleEvery is how often an idle loop tries to learn the fate of an
	// append that went unanswered.
	settleEvery = time.Second
)

func (l *Ledger) run(ctx context.Context) {
	var following sync.WaitGroup
	defer close(l.stopped)
	defer l.writer.closeCache()
	defer following.Wait()
	feed := l.writer.feed
	if w := l.writer; w.Shared {
		after := w.chain.Sequence
		following.Go(func() { l.follow(ctx, after, feed) })
	}
	if upTo := l.writer.cache.resumedAt; upTo.Sequence > 0 {
		following.Go(func() { l.reread(ctx, upTo) })
	}
	l.writer.serving = true
	var batch []*request
	for ctx.Err() == nil {
		if errors.Is(l.writer.broken, errArchiveDamaged) {
			l.writer.rebuild(ctx)
		}
		if l.writer.countMore(); len(batch) == 0 && !l.writer.counting() {
			batch = l.await(ctx, feed)
		}
		batch = l.step(batch)
	}
	l.writer.rollBack()
	l.closing.Store(true)
	refuse(batch, errClosed)
	refuse(l.gather(nil, maxWaiting), errClosed)
}

func refuse(batch []*request, why error) {
	for _, r := range batch {
		r.err = why
		close(r.done)
	}
}

// step serves what waits, and returns what is left for the next commit.
func (l *Ledger) step(batch []*request) []*request {
	batch = l.writer.linger(batch)
	l.writer.hearWaiting()
	if batch = l.gather(batch, l.writer.wanted(batch)); len(batch) == 0 {
		return nil
	}
	if l.writer.behind {
		l.writer.takeTurns(batch)
	} else {
		clear(l.writer.served)
	}
	if l.writer.behind = true; batch[0].Urgent || !l.writer.counting() {
		batch = l.serve(batch)
	}
	l.writer.vitals.backlog.Store(int64(len(batch)))
	return batch
}

// settling is a command that changes nothing, but has to append.
func settling(ctx context.Context) *request {
	nothing := func(*decide.State) ([]events.Event, error) { return nil, nil }
	return &request{Command: Command{Decide: nothing}, ctx: ctx, done: make(chan struct{})}
}

// await blocks until there is something to do.
func (l *Ledger) await(ctx context.Context, feed <-chan events.Message) []*request {
	var settle <-chan time.Time
	if l.writer.inDoubt {
		settle = time.After(settleEvery)
	}
	select {
	case r := <-l.urgent:
		return []*request{r}
	case r := <-l.queue:
		return []*request{r}
	case message := <-feed:
		l.writer.hear(message)
	case damage := <-l.damaged:
		l.writer.halt(damage)
	case <-settle:
		return []*request{settling(ctx)}
	case <-ctx.Done():
	}
	return nil
}

// gather adds to a batch the urgent commands, in front, and up to so many of the
// others that are waiting now. It does not wait for more.
func (l *Ledger) gather(batch []*request, most int) []*request {
	var urgent []*request
	for range len(l.urgent) {
		urgent = append(urgent, <-l.urgent)
	}
	for range min(most, len(l.queue), maxWaiting-len(batch)) {
		batch = append(batch, <-l.queue)
	}
	return slices.Insert(batch, 0, urgent...)
}

// serve commits as much of a batch as fits, answers that much, and returns the rest.
func (l *Ledger) serve(batch []*request) []*request {
	l.writer.vitals.backlog.Store(0)
	var first *draft
	if l.writer.broken == nil {
		first = l.writer.decideAll(batch) // before the broker's time starts, which is not to blame for it
	}
	ctx, cancel := l.writer.host.WithTimeout(context.Background(), l.writer.Patience)
	defer cancel()
	served := l.writer.commit(ctx, batch, first)
	for _, r := range batch[:served] {
		close(r.done)
	}
	if clear(batch[:served]); l.writer.ahead == nil {
		l.writer.keepIfBehind()
	}
	rest := append(batch[served:], l.writer.taken...)
	l.writer.behind, l.writer.taken = served < len(batch), nil
	if ctx.Err() == nil || !l.writer.unreachable {
		l.writer.giveWay()
		return rest
	}
	// These waited out the same silence, and need not each wait it out again.
	refuse(l.gather(rest, maxWaiting), errUnreachable)
	return nil
}

// follow passes on other writers' commits as they land. It only saves time:
// nothing is decided on the strength of having heard no more.
func (l *Ledger) follow(ctx context.Context, after uint64, feed chan<- events.Message) {
	for ctx.Err() == nil {
		for message, err := range l.writer.Log.Follow(ctx, after) {
			if err != nil {
				l.writer.Logger.Debug("following the log failed", "error", err)
				break
			}
			if concurrent.Send(ctx, feed, message) {
				after = message.Sequence
			}
		}
		l.writer.host.Sleep(ctx, settleEvery)
	}
}
