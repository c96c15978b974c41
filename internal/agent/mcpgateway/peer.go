package mcpgateway

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

const maxBacklog = 256 // messages kept for a client that has no stream open

// peer is a client over HTTP: its session, and the streams that it has open.
type peer struct {
	session *session
	idle    *time.Timer
	closed  chan struct{}

	mu      sync.Mutex
	streams []*stream
	backlog []jsonrpc.Message
}

// stream is the response to a POST of one request, or to a GET.
type stream struct {
	w        http.ResponseWriter
	request  jsonrpc.ID // not valid for a GET
	progress []byte     // the request's progress token
	done     chan struct{}
}

func (g *Gateway) newPeer(ctx context.Context) (_ *peer, err error) {
	p := &peer{closed: make(chan struct{})}
	if p.session, err = g.open(ctx, p.send); err != nil {
		return nil, err
	}
	p.idle = time.NewTimer(idleTimeout)
	return p, nil
}

func (p *peer) closeWhenOver() {
	defer close(p.closed)
	defer p.session.close()
	for {
		select {
		case <-p.session.ctx.Done():
			if cause := context.Cause(p.session.ctx); errors.Is(cause, errUpstreamLost) {
				p.session.config.Log.Warn("a session has ended", "error", cause)
			}
			return
		case <-p.idle.C:
			if !p.connected() {
				return
			}
			p.idle.Reset(idleTimeout)
		}
	}
}

func (p *peer) connected() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.streams) > 0
}

// post takes a message that needs no answer.
func (p *peer) post(message jsonrpc.Message) {
	p.session.fromClient(message)
	if r, ok := message.(*jsonrpc.Request); ok && r.Method == methodCancelled {
		p.mu.Lock()
		defer p.mu.Unlock()
		if id := cancelledID(r); id.IsValid() {
			p.end(p.streamOf(id))
		}
	}
}

// serveStream holds a response open for a request's answer or, with no
// request, for whatever the upstream sends unasked.
func (p *peer) serveStream(w http.ResponseWriter, r *http.Request, call *jsonrpc.Request) {
	s := &stream{w: w, done: make(chan struct{})}
	if call != nil {
		s.request, s.progress = call.ID, progressToken(call)
	}
	if !p.begin(s) {
		http.Error(w, "A stream is already open for that. Give each request its own id, and make one GET.", http.StatusConflict)
		return
	}
	if call != nil {
		p.session.fromClient(call)
	}
	select {
	case <-s.done:
	case <-p.closed:
	case <-r.Context().Done():
		p.session.abandon(s.request)
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.end(s)
}

func (p *peer) begin(s *stream) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.streamOf(s.request) != nil {
		return false
	}
	p.streams = append(p.streams, s)
	s.w.Header().Set("Content-Type", eventStream)
	s.w.Header().Set("Cache-Control", "no-cache")
	_ = http.NewResponseController(s.w).Flush() // a broken connection ends the request's context
	for _, message := range p.backlog {
		s.write(message)
	}
	p.backlog = nil
	return true
}

func (p *peer) end(s *stream) {
	if i := slices.Index(p.streams, s); i >= 0 {
		p.streams = slices.Delete(p.streams, i, i+1)
		close(s.done)
	}
}

func (p *peer) send(message jsonrpc.Message) (written bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch message := message.(type) {
	case *jsonrpc.Response:
		if s := p.streamOf(message.ID); s != nil {
			written = s.write(message)
			p.end(s)
		}
	case *jsonrpc.Request:
		if s := p.streamFor(message); s != nil {
			written = s.write(message)
		} else if len(p.backlog) < maxBacklog {
			p.backlog = append(p.backlog, message)
		}
	}
	return written
}

func (p *peer) streamOf(id jsonrpc.ID) *stream {
	return p.first(func(s *stream) bool { return s.request == id })
}

// streamFor chooses for progress its request's stream, and otherwise the GET's, or any.
func (p *peer) streamFor(message *jsonrpc.Request) *stream {
	if token := member(message.Params, "progressToken"); message.Method == methodProgress && token != nil {
		if s := p.first(func(s *stream) bool { return bytes.Equal(s.progress, token) }); s != nil {
			return s
		}
	}
	if s := p.streamOf(jsonrpc.ID{}); s != nil {
		return s
	}
	return p.first(func(*stream) bool { return true })
}

func (p *peer) first(matches func(*stream) bool) *stream {
	if i := slices.IndexFunc(p.streams, matches); i >= 0 {
		return p.streams[i]
	}
	return nil
}

// write sends one event. A failed write ends the request's context, and so the stream.
func (s *stream) write(message jsonrpc.Message) (written bool) {
	data, err := jsonrpc.EncodeMessage(message)
	if err != nil {
		return false
	}
	control := http.NewResponseController(s.w)
	_ = control.SetWriteDeadline(time.Now().Add(ioTimeout))
	_, err = fmt.Fprintf(s.w, "event: message\ndata: %s\n\n", data)
	written = err == nil && control.Flush() == nil
	_ = control.SetWriteDeadline(time.Time{})
	return written
}
