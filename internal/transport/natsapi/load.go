package natsapi

import (
	"sync"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Limits on the requests under way, waits included. Bytes are as [wire.Weight] counts them.
const (
	maxRequests      = 8192
	maxRequestsEach  = 1024 // so that one credential cannot take all the room
	maxRequestsBytes = 64 << 20
	// smallBytes always fit, so that no large body keeps an outcome from being reported.
	smallBytes   = 8 << 10
	maxBytesEach = 32 << 20
)

// load counts the requests under way.
type load struct {
	mu       sync.Mutex
	all      usage
	each     map[string]usage
	draining bool
	running  sync.WaitGroup
	listing  sync.Map // Caller.ID → chan struct{}
}

type usage struct{ requests, bytes int }

// take makes room for a request, or refuses it at once.
func (l *load) take(credential string, size int) (done func(), err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	large := size > smallBytes
	switch own := l.each[credential]; {
	case l.draining:
		return nil, refusal.New(refusal.Unavailable, "The service is shutting down. Repeat the same request in a moment.")
	case own.requests >= maxRequestsEach || large && own.bytes >= maxBytesEach:
		return nil, refusal.New(refusal.TooMany, "This token is at its limit of %d requests, or %d MiB, under way. Try again when some are answered.", maxRequestsEach, maxBytesEach>>20)
	case l.all.requests >= maxRequests || large && l.all.bytes >= maxRequestsBytes:
		return nil, refusal.New(refusal.TooMany, "The server is at its limit of %d requests, or %d MiB, under way. Try again in a moment.", maxRequests, maxRequestsBytes>>20)
	}
	l.count(credential, 1, size)
	return func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.count(credential, -1, -size)
	}, nil
}

func (l *load) count(credential string, requests, bytes int) {
	if l.each == nil {
		l.each = map[string]usage{}
	}
	own := l.each[credential]
	l.all = usage{l.all.requests + requests, l.all.bytes + bytes}
	l.each[credential] = usage{own.requests + requests, own.bytes + bytes}
	if l.each[credential].requests == 0 {
		delete(l.each, credential)
	}
	l.running.Add(requests)
}

// awaitListing waits for a credential's turn to make a list, whose size is known only once it is made.
func (l *load) awaitListing(credential string) (done func()) {
	const listsAtOnce = 4
	found, _ := l.listing.LoadOrStore(credential, make(chan struct{}, listsAtOnce))
	turns := found.(chan struct{})
	turns <- struct{}{}
	return func() { <-turns }
}

// drain refuses new requests, and waits for the rest.
func (l *load) drain() {
	l.mu.Lock()
	l.draining = true
	l.mu.Unlock()
	l.running.Wait()
}
