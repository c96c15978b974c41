// Package supplier simulates a shop's supplier. It serves the receipt protocol
// from its own SQLite file and can be told to misbehave. It shares no code with
// the ledger, so its database is an independent witness of what was bought and
// of how many times each order was sent.
//
// POST /orders/{id} places the JSON object in the body, and GET /orders/{id}
// looks it up. Both answer 200 with a receipt:
//
//	{"operation": ID, "proposal": BODY, "status": "ACCEPTED" or "REJECTED"}
//
// The same id and JSON value get the first receipt again, and another value
// gets 409. A lookup of an unknown id gets 404.
package supplier

import (
	"errors"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// Faults says how the supplier misbehaves. The zero value behaves well, and
// faults combine. A request meets the faults that were set when it arrived.
type Faults struct {
	// LoseReply stores a POST's order and then drops the connection.
	LoseReply bool
	// Reject stores new orders as REJECTED. Earlier orders keep their status.
	Reject bool
	// WrongReceipt answers POSTs and lookups with a receipt for another
	// proposal. The stored order is the one that was sent.
	WrongReceipt bool
	// NoLookup answers lookups with 503.
	NoLookup bool
	// Ignore reads and counts a POST, stores no order and drops the connection.
	Ignore bool
	// Stall delays storing and answering a POST. Shutdown cuts the delay short.
	// A caller that hangs up does not: its order is still stored.
	Stall time.Duration
}

var errClosed = errors.New("the supplier is shutting down")

// Supplier is an http.Handler for the receipt protocol.
type Supplier struct {
	store  *store
	routes *http.ServeMux
	faults atomic.Pointer[Faults]

	stopping  chan struct{}
	endStalls func()

	inUse  sync.RWMutex // shared by requests that use the store; Close takes it whole
	closed bool
}

// Open opens the database at path, creating the file if there is none.
func Open(path string) (*Supplier, error) {
	store, err := openStore(path)
	if err != nil {
		return nil, fmt.Errorf("open the supplier's database %q: %w", path, err)
	}
	s := &Supplier{store: store, routes: http.NewServeMux(), stopping: make(chan struct{})}
	s.endStalls = sync.OnceFunc(func() { close(s.stopping) })
	s.SetFaults(Faults{})
	s.routes.HandleFunc("POST /orders/{id}", s.servePost)
	s.routes.HandleFunc("GET /orders/{id}", s.serveLookup)
	return s, nil
}

// ServeHTTP answers a POST only after its commit is on disk.
func (s *Supplier) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.routes.ServeHTTP(w, r)
}

// SetFaults replaces the faults. It is safe to call while serving.
func (s *Supplier) SetFaults(faults Faults) {
	s.faults.Store(&faults)
}

// Close ends stalls, stores the orders in hand and closes the database. Later
// requests get 503. Closing twice does nothing.
func (s *Supplier) Close() error {
	s.endStalls()
	s.inUse.Lock()
	defer s.inUse.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	return s.store.close()
}

// record stalls, counts a POST and returns the order that now has its id.
func (s *Supplier) record(offered entry, stall time.Duration) (entry, error) {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.closed {
		return entry{}, errClosed
	}
	if stall > 0 {
		select {
		case <-time.After(stall):
		case <-s.stopping:
		}
	}
	return s.store.writer.record(offered)
}

func (s *Supplier) find(id string) (entry, error) {
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.closed {
		return entry{}, errClosed
	}
	return s.store.find(id)
}
