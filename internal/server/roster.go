package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// An account that cannot start is tried again, ever less often.
	firstRetry, longestRetry = 250 * time.Millisecond, 30 * time.Second
	// startPatience is how long a request waits for its account to read its log.
	startPatience = 5 * time.Second
)

// roster runs a process's accounts other than the default, each apart from the
// rest. However late one starts, it stops at the roster's place in the order of
// shutdown: after what was started later, and before the broker goes.
type roster struct {
	node *node
	// start runs an account's parts on a node of its own, and returns once they run.
	start func(ctx context.Context, n *node, account string) error

	ctx     context.Context
	running sync.WaitGroup
	mu      sync.Mutex
	members map[string]*member
}

type member struct {
	tried   chan struct{} // closed after the first try to start
	failure error         // of the latest try, under the roster's lock
}

func (n *node) newRoster(start func(context.Context, *node, string) error) *roster {
	ctx, cancel := context.WithCancel(context.Background())
	r := &roster{node: n, start: start, ctx: ctx, members: map[string]*member{}}
	n.onClose(func() {
		r.mu.Lock() // so that nothing is added once the wait begins
		cancel()
		r.mu.Unlock()
		r.running.Wait()
	})
	return r
}

// add starts an account unless it is started already. It never waits for that,
// and returns nil once the roster has stopped.
func (r *roster) add(account string) *member {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.ctx.Err() != nil {
		return nil
	}
	if r.members[account] == nil {
		m := &member{tried: make(chan struct{})}
		r.members[account] = m
		r.running.Go(func() { r.keep(account, m) })
	}
	return r.members[account]
}

// await returns once a listed account runs, or says why it does not.
func (r *roster) await(ctx context.Context, account string) error {
	m := r.add(account)
	if m == nil {
		return errors.New("the service is shutting down")
	}
	ctx, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	select {
	case <-m.tried:
	case <-ctx.Done():
		return errors.New("it is still reading its log")
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	return m.failure
}

func (r *roster) keep(account string, m *member) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: firstRetry, MaxInterval: longestRetry, Multiplier: 2}
	_, _ = backoff.Retry(r.ctx, func() (any, error) { // it gives up only when the roster closes
		part := r.node.part()
		defer part.close()
		err := r.start(r.ctx, part, account)
		if r.report(account, m, err); err == nil {
			<-r.ctx.Done()
		}
		return nil, err
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(0))
}

// report keeps what came of a try, and logs it if it is news.
func (r *roster) report(account string, m *member, err error) {
	r.mu.Lock()
	was := m.failure
	m.failure = err
	r.mu.Unlock()
	if was == nil { // any later try follows a failure
		close(m.tried)
	}
	switch {
	case r.ctx.Err() != nil:
	case err != nil && (was == nil || was.Error() != err.Error()):
		r.node.Log.Error("ALARM: an account cannot start; the others go on", "account", account, "error", err)
	case err == nil && was != nil:
		r.node.Log.Info("the account has started", "account", account)
	}
}
