package server

import (
	"container/list"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
)

// connections bounds the open connections. A new one is never refused, since it
// may be an operator's: the one that has gone longest without a request is closed.
type connections struct {
	most int

	mu    sync.Mutex
	open  map[net.Conn]*connection
	quiet list.List // of *connection, longest quiet first, but that one with a request may be anywhere
}

type connection struct {
	conn     net.Conn
	requests atomic.Int32
	place    *list.Element // in quiet
}

type connectionKey struct{}

// boundConnections makes a server keep at most so many.
func boundConnections(server *http.Server, most int) {
	all, next := &connections{most: most, open: map[net.Conn]*connection{}}, server.Handler
	server.ConnContext = func(ctx context.Context, conn net.Conn) context.Context {
		return context.WithValue(ctx, connectionKey{}, all.add(conn))
	}
	server.ConnState = func(conn net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			all.remove(conn)
		}
	}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		c := r.Context().Value(connectionKey{}).(*connection)
		c.requests.Add(1)
		defer all.answered(c)
		next.ServeHTTP(w, r)
	})
}

func (all *connections) add(conn net.Conn) *connection {
	all.mu.Lock()
	c := &connection{conn: conn}
	all.open[conn], c.place = c, all.quiet.PushBack(c)
	for all.quiet.Front().Value.(*connection).requests.Load() > 0 { // which ends at the new one, if not before
		all.quiet.MoveToBack(all.quiet.Front())
	}
	longest, over := all.quiet.Front().Value.(*connection).conn, len(all.open) > all.most
	all.mu.Unlock()
	if over {
		all.remove(longest)
		hangUp(longest)
	}
	return c
}

// hangUp skips TLS's farewell, which could wait on the peer.
func hangUp(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	_ = conn.Close()
}

func (all *connections) remove(conn net.Conn) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if c := all.open[conn]; c != nil {
		all.quiet.Remove(c.place)
		delete(all.open, conn)
	}
}

func (all *connections) answered(c *connection) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.quiet.MoveToBack(c.place) // does nothing if it has been removed
	c.requests.Add(-1)
}
