//go:build chaos

package chaos_test

import (
	"bytes"
	"net"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

type linkState int

const (
	flowing linkState = iota
	// stalled keeps connections open and delivers their bytes once healed.
	stalled
	// cut closes connections, old and new.
	cut
	// repliesHeld stalls only what comes back.
	repliesHeld
)

// link is a loopback TCP proxy that can be partitioned.
type link struct {
	address, target string

	mu      sync.Mutex
	changed *sync.Cond
	state   linkState
	conns   map[net.Conn]bool
	// trigger, once it passes towards the target, has the replies held.
	trigger []byte
}

func newLink(t *testing.T, target string) *link {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	l := &link{address: listener.Addr().String(), target: target, conns: map[net.Conn]bool{}}
	l.changed = sync.NewCond(&l.mu)
	t.Cleanup(func() {
		listener.Close()
		l.set(cut)
	})
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			go l.carry(near)
		}
	}()
	return l
}

func (l *link) set(state linkState) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state = state; state == cut {
		for conn := range l.conns {
			conn.Close()
		}
	}
	l.changed.Broadcast()
}

func (l *link) is(state linkState) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.state == state
}

func (l *link) idle() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.conns) == 0
}

func (l *link) holdRepliesAfter(text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.trigger = []byte(text)
}

func (l *link) carry(near net.Conn) {
	defer near.Close()
	if !l.track(near) {
		return
	}
	defer l.forget(near)
	far, err := net.Dial("tcp", l.target)
	if err != nil {
		return
	}
	go l.pump(far, near, false)
	l.pump(near, far, true)
}

func (l *link) track(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.state != cut {
		l.conns[conn] = true
	}
	return l.conns[conn]
}

func (l *link) forget(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	delete(l.conns, conn)
}

func (l *link) pump(to, from net.Conn, replies bool) {
	defer to.Close()
	buffer := make([]byte, 64<<10)
	for {
		n, err := from.Read(buffer)
		if !l.pass(buffer[:n], replies) || err != nil {
			return
		}
		if _, err := to.Write(buffer[:n]); err != nil {
			return
		}
	}
}

// pass waits until the bytes may go on, and reports false if they never may.
func (l *link) pass(data []byte, replies bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !replies && l.trigger != nil && bytes.Contains(data, l.trigger) {
		l.state, l.trigger = repliesHeld, nil
	}
	for l.state == stalled || l.state == repliesHeld && replies {
		l.changed.Wait()
	}
	return l.state != cut
}

// partition puts links in a state, and returns what heals them.
func partition(state linkState, links ...*link) (heal func()) {
	for _, l := range links {
		l.set(state)
	}
	return func() { partition(flowing, links...) }
}
