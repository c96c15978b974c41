package httpapi

import (
	"context"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Room is what one kind of caller may have under way at once. One credential
// may take half of each, so that it cannot shut out the rest.
type Room struct {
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

// lane hands out a [Room].
type lane struct {
	room Room

	mu      sync.Mutex
	used    Room
	holders map[string]*holder
}

// holder is one credential, while it has anything under way.
type holder struct {
	id      string
	used    Room
	listing chan struct{}
}

// pass is one request's part of a lane.
type pass struct {
	lane   *lane
	holder *holder
	taken  Room
}

func newLane(room Room) *lane { return &lane{room: room, holders: map[string]*holder{}} }

// enter returns a pass, to be given back with leave.
func (l *lane) enter(id string, wanted Room) (*pass, *refusal.Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	h := l.holders[id]
	if h == nil {
		h = &holder{id: id, listing: make(chan struct{}, listsAtOnce)}
	}
	p := &pass{lane: l, holder: h}
	if err := p.takeLocked(wanted); err != nil {
		return nil, err
	}
	l.holders[id] = h
	return p, nil
}

// takeBytes succeeds while any room is left, so that nothing is too large ever to pass.
func (p *pass) takeBytes(count int) error {
	p.lane.mu.Lock()
	defer p.lane.mu.Unlock()
	if refused := p.takeLocked(Room{Bytes: count}); refused != nil {
		return refused
	}
	return nil
}

func (p *pass) takeLocked(wanted Room) *refusal.Error {
	room, all, own := p.lane.room, p.lane.used, p.holder.used
	full := func(room, all, own int) bool { return all >= room || p.holder.id != "" && own >= room/2 }
	switch {
	case wanted.Requests > 0 && full(room.Requests, all.Requests, own.Requests):
		return errRequests
	case wanted.Waits > 0 && full(room.Waits, all.Waits, own.Waits):
		return errWaits
	case wanted.Bytes > smallBytes && full(room.Bytes, all.Bytes-p.taken.Bytes, own.Bytes-p.taken.Bytes):
		return errBytes
	}
	p.count(wanted, 1)
	return nil
}

func (p *pass) count(change Room, sign int) {
	for _, used := range [...]*Room{&p.lane.used, &p.holder.used, &p.taken} {
		used.Requests += sign * change.Requests
		used.Waits += sign * change.Waits
		used.Bytes += sign * change.Bytes
	}
}

func (p *pass) leave() {
	p.lane.mu.Lock()
	defer p.lane.mu.Unlock()
	if p.count(p.taken, -1); p.holder.used == (Room{}) {
		delete(p.lane.holders, p.holder.id)
	}
}

// awaitListing waits for the credential's turn to make a list.
func (p *pass) awaitListing(ctx context.Context) (done func(), err error) {
	select {
	case p.holder.listing <- struct{}{}:
		return sync.OnceFunc(func() { <-p.holder.listing }), nil
	case <-time.After(listPatience):
	case <-ctx.Done():
	}
	return nil, errRequests
}
