//go:build chaos

package chaos_test

import (
	"context"
	"crypto/rand"
	"errors"
	random "math/rand/v2"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const (
	buyers     = 4
	buyerPause = 200 * time.Millisecond
	retryPause = 100 * time.Millisecond
	raiseEvery = 2 * time.Second
)

// raise is a ceiling, and when it was first asked for.
type raise struct {
	cents int
	at    time.Time
}

// load is the callers, and all that they were told.
type load struct {
	*site
	t       *testing.T
	scribes *scribes
	stop    func()

	mu         sync.Mutex
	told       []client.Order
	raises     []raise
	wanted     int // cents
	overBudget int
}

func startLoad(t *testing.T, s *site) *load {
	l := &load{site: s, t: t, scribes: newScribes(t, s), raises: []raise{{cents: firstCeiling}}}
	ctx, cancel := context.WithCancel(t.Context())
	var calling sync.WaitGroup
	repeat := func(pause time.Duration, step func(context.Context)) {
		calling.Go(func() {
			for sleep(ctx, pause/2+random.N(pause)) {
				step(ctx)
			}
		})
	}
	for range buyers {
		repeat(buyerPause, l.buy)
	}
	for range scribeCount {
		repeat(scribePause, l.scribes.write)
	}
	repeat(raiseEvery, l.raiseCeiling)
	l.stop = func() {
		cancel()
		calling.Wait()
	}
	t.Cleanup(l.stop)
	return l
}

// finish stops the callers once the ceiling has refused one of them. In a short storm,
// they may have spent most of their time waiting for a leader.
func (l *load) finish(t *testing.T) {
	await(t, "the ceiling refuses an approval", func() (refused bool) {
		l.locked(func() { refused = l.overBudget > 0 })
		return refused
	})
	l.stop()
}

type orderRequest func(context.Context, *client.Client) (client.Order, error)

// insist repeats a request until it has a definite answer, and notes a yes.
func (l *load) insist(ctx context.Context, clients []*client.Client, request orderRequest) (client.Order, error) {
	for {
		order, err := ask(ctx, clients, request)
		if err == nil {
			l.locked(func() { l.told = append(l.told, order) })
		}
		problem, refused := errors.AsType[*client.Problem](err)
		if refused {
			assert.NotEqual(l.t, http.StatusInternalServerError, problem.Status, problem.Detail)
		}
		if err == nil || refused && problem.Status < http.StatusTooManyRequests || !sleep(ctx, retryPause) {
			return order, err
		}
	}
}

func (l *load) locked(change func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	change()
}

func (l *load) propose(ctx context.Context, wish client.Intent) (client.Order, error) {
	return l.insist(ctx, l.agents, func(ctx context.Context, c *client.Client) (client.Order, error) { return c.Propose(ctx, wish) })
}

// buy runs one purchase. Some are revoked in a race with their admission.
func (l *load) buy(ctx context.Context) {
	cents := anyOf([]int{100, 100, 300})
	l.locked(func() { l.wanted += cents })
	order, err := l.propose(ctx, intent(rand.Text(), anyOf([]string{"keyed", "plain"}), cents))
	if err != nil {
		assert.Error(l.t, ctx.Err(), "a proposal was refused: %v", err)
		return
	}
	if order.Status == events.StatusDraft {
		_, err = l.insist(ctx, l.admins, func(ctx context.Context, c *client.Client) (client.Order, error) {
			return c.Approve(ctx, order.ID, client.ApproveRequest{Digest: order.Digest})
		})
	}
	if errors.Is(err, client.ErrOverBudget) {
		l.locked(func() { l.overBudget++ })
	}
	if err != nil || random.N(8) == 0 {
		_, _ = l.insist(ctx, l.admins, func(ctx context.Context, c *client.Client) (client.Order, error) {
			return c.Revoke(ctx, order.ID, client.ReasonRequest{}) // refused if it has settled
		})
	}
}

// raiseCeiling allows two thirds of what is wanted, so that the ceiling always binds.
func (l *load) raiseCeiling(ctx context.Context) {
	var ceiling int
	l.locked(func() {
		ceiling = max(firstCeiling, l.wanted*2/3)
		l.raises = append(l.raises, raise{ceiling, time.Now()})
	})
	_, _ = ask(ctx, l.admins, func(ctx context.Context, c *client.Client) (client.PolicyVersion, error) {
		_, etag, err := c.Policy(ctx)
		if err != nil {
			return client.PolicyVersion{}, err
		}
		return c.PutPolicy(ctx, l.policy(ceiling), client.PolicyOptions{IfMatch: etag, Raise: true}) // else the next one does
	})
}

// awaitFlow returns how long it takes for an order that is proposed from now
// on to reach the receiver. These orders are free, so the ceiling stops none.
func (l *load) awaitFlow(t *testing.T) time.Duration {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	var probing sync.WaitGroup
	defer probing.Wait()
	defer cancel()
	arrived := make(chan struct{})
	arrive := sync.OnceFunc(func() { close(arrived) })
	for began := time.Now(); ; {
		probing.Go(func() {
			order, err := l.propose(ctx, intent(rand.Text(), "keyed", 0))
			for err == nil && sleep(ctx, pollEvery) {
				if l.receiver.has(order.ID) {
					arrive()
				}
			}
		})
		select {
		case <-arrived:
			return time.Since(began)
		case <-time.After(time.Second):
			if time.Since(began) > patience {
				t.Fatal("orders do not flow")
			}
		}
	}
}
