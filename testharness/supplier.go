package testharness

import (
	"bytes"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/tools/supplier"
)

// Faults says how a Supplier misbehaves. The zero value behaves well, and
// faults combine.
type Faults struct {
	// LoseReply stores a POST's order and then drops the connection.
	LoseReply bool
	// Reject stores new orders as REJECTED. Earlier orders keep their status.
	Reject bool
	// WrongReceipt answers POSTs and lookups with a receipt for another proposal.
	WrongReceipt bool
	// NoLookup answers lookups with 503.
	NoLookup bool
	// Ignore reads and counts a POST, stores no order and drops the connection.
	Ignore bool
	// Stall delays storing and answering a POST. The order is stored even if
	// its caller hangs up meanwhile.
	Stall time.Duration
}

// SupplierOrder is an order as a Supplier's database has it.
type SupplierOrder struct {
	ID       string
	Body     json.RawMessage // exactly as it was first sent
	Status   string          // ACCEPTED or REJECTED
	Requests int             // POSTs to this id, including those that stored nothing
}

// Supplier serves the receipt protocol at URL()+"/orders/{order}", on a real
// loopback socket and from its own database.
type Supplier struct {
	t        testing.TB
	database string
	address  string
	handler  *supplier.Supplier

	posts, lookups atomic.Int64
	hold           atomic.Pointer[supplierHold]

	mu   sync.Mutex
	stop func() // nil while stopped
}

// StartSupplier starts a supplier without faults. It ends with the test.
func StartSupplier(t testing.TB) *Supplier {
	t.Helper()
	s := &Supplier{t: t, database: filepath.Join(t.TempDir(), "supplier.db")}
	var err error
	s.handler, err = supplier.Open(s.database)
	require.NoError(t, err)
	t.Cleanup(func() {
		s.Stop()
		assert.NoError(t, s.handler.Close())
	})
	s.address = s.listen("127.0.0.1:0")
	return s
}

// URL returns the base URL, such as http://127.0.0.1:41234.
func (s *Supplier) URL() string { return "http://" + s.address }

// SetFaults replaces the faults, for later requests and for held ones.
func (s *Supplier) SetFaults(faults Faults) { s.handler.SetFaults(supplier.Faults(faults)) }

// Posts counts the POSTs that have arrived, including held ones and those that
// stored nothing.
func (s *Supplier) Posts() int { return int(s.posts.Load()) }

// Lookups counts the lookups that have arrived.
func (s *Supplier) Lookups() int { return int(s.lookups.Load()) }

// Orders reads the database, and returns its orders oldest first.
func (s *Supplier) Orders() []SupplierOrder {
	s.t.Helper()
	stored, err := supplier.ReadOrders(s.database)
	require.NoError(s.t, err)
	orders := make([]SupplierOrder, len(stored))
	for i, order := range stored {
		orders[i] = SupplierOrder(order)
	}
	return orders
}

// Stop drops open connections and refuses new ones. A held or stalled POST
// still stores its order, but its reply is lost.
func (s *Supplier) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// Restart stops the supplier if it is running, and listens on the same port
// again. Orders, faults and counts carry over.
func (s *Supplier) Restart() {
	s.t.Helper()
	s.Stop()
	s.listen(s.address)
}

func (s *Supplier) listen(address string) string {
	s.t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	listener, err := net.Listen("tcp", address)
	require.NoError(s.t, err)
	server := &http.Server{Handler: http.HandlerFunc(s.serve)}
	var serving sync.WaitGroup
	serving.Go(func() { _ = server.Serve(listener) })
	s.stop = func() {
		_ = server.Close()
		serving.Wait() // Serve closes the listener, even if it starts after Close
	}
	return listener.Addr().String()
}

func (s *Supplier) serve(w http.ResponseWriter, r *http.Request) {
	switch r.Method {
	case http.MethodGet:
		s.lookups.Add(1)
	case http.MethodPost:
		s.posts.Add(1)
		if hold := s.hold.Load(); hold != nil {
			hold.wait(r)
		}
	}
	s.handler.ServeHTTP(w, r)
}

// Hold blocks POSTs after they arrive and before anything is stored, until
// release is called or the test ends. Each held POST sends one value on arrived.
// Lookups are not held. Release may be called more than once.
func (s *Supplier) Hold() (arrived <-chan struct{}, release func()) {
	hold := &supplierHold{arrived: make(chan struct{}), released: make(chan struct{})}
	s.hold.Store(hold)
	release = sync.OnceFunc(func() {
		s.hold.CompareAndSwap(hold, nil)
		close(hold.released)
	})
	s.t.Cleanup(release)
	return hold.arrived, release
}

type supplierHold struct {
	arrived, released chan struct{}
}

// wait takes in the body first, so that the order outlives its connection.
func (h *supplierHold) wait(r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	select {
	case h.arrived <- struct{}{}:
		<-h.released
	case <-h.released:
	}
}
