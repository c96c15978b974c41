package httpapi

import (
	"context"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Quota is what one kind of caller may have under way at once. One credential
// may take half of each, so that it cannot shut out the rest.
type Quota struct {
	Requests int
	// Waits are the requests that stay open on purpose. They are counted apart.
	Waits int
	// Bytes counts bodies, by the memory that they become, and large answers.
	Bytes int
}

const (
	// listsAtOnce bounds one credential's lists, pages, exports and policies, whose size is known only once they are made.
	listsAtOnce  = 3
	listPatience = 10 * time.Second
)

var (
	errRequests = refusal.New(refusal.TooMany, "Too many requests are under way. Nothing was changed. Try again in a moment.")
	errWaits    = refusal.New(refusal.TooMany, "Too many waits and event streams are open. Close some, or ask again in a moment.")
	errBytes    = refusal.New(refusal.TooMany, "Too many bytes of bodies and answers are under way. Nothing was changed. Try again in a moment.")
)

// pool hands out a [Quota].
type pool struct {
	quota Quota

	mu      sync.Mutex
	used    Quota
	holders map[string]*holder
}

// holder is one credential, while it has anything under way.
type holder struct {
	id      string
	used    Quota
	listing chan struct{}
}

// share is one request's part of a pool.
type share struct {
	pool   *pool
	holder *holder
	taken  Quota
}

func newPool(quota Quota) *pool { return &pool{quota: quota, holders: map[string]*holder{}} }

// enter returns a share, to be given back with leave.
func (l *pool) enter(id string, wanted Quota) (*share, *refusal.Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.holders[id]
	if h == nil {
		h = &holder{id: id, listing: make(chan struct{}, listsAtOnce)}
	}
	p := &share{pool: l, holder: h}
	if err := p.takeLocked(wanted); err != nil {
		return nil, err
	}
	l.holders[id] = h
	return p, nil
}

// takeBytes succeeds while any of the quota is left, so that nothing is too large ever to pass.
func (p *share) takeBytes(count int) error {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	if refused := p.takeLocked(Quota{Bytes: count}); refused != nil {
		return refused
	}
	return nil
}

func (p *share) takeLocked(wanted Quota) *refusal.Error {
	quota, all, own := p.pool.quota, p.pool.used, p.holder.used
	full := func(quota, all, own int) bool { return all >= quota || p.holder.id != "" && own >= quota/2 }
	switch {
	case wanted.Requests > 0 && full(quota.Requests, all.Requests, own.Requests):
		return errRequests
	case wanted.Waits > 0 && full(quota.Waits, all.Waits, own.Waits):
		return errWaits
	case wanted.Bytes > smallBytes && full(quota.Bytes, all.Bytes-p.taken.Bytes, own.Bytes-p.taken.Bytes):
		return errBytes
	}
	p.count(wanted, 1)
	return nil
}

func (p *share) count(change Quota, sign int) {
	for _, used := range [...]*Quota{&p.pool.used, &p.holder.used, &p.taken} {
		used.Requests += sign * change.Requests
		used.Waits += sign * change.Waits
		used.Bytes += sign * change.Bytes
	}
}

// giveWayToParts counts a batch as a wait, since each of its requests is counted apart.
func (p *share) giveWayToParts() {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	p.count(Quota{Requests: -1, Waits: 1}, 1)
}

// another is the share of one more request of the same credential.
func (p *share) another() (*share, error) {
	more, refused := p.pool.enter(p.holder.id, Quota{Requests: 1})
	if refused != nil {
		return nil, refused
	}
	return more, nil
}

func (p *share) leave() {
	p.pool.mu.Lock()
	defer p.pool.mu.Unlock()
	if p.count(p.taken, -1); p.holder.used == (Quota{}) {
		delete(p.pool.holders, p.holder.id)
	}
}

// awaitListing waits for the credential's turn to make a list.
func (p *share) awaitListing(ctx context.Context) (done func(), err error) {
	select {
	case p.holder.listing <- struct{}{}:
		return sync.OnceFunc(func() { <-p.holder.listing }), nil
	case <-time.After(listPatience):
	case <-ctx.Done():
	}
	return nil, errRequests
}
