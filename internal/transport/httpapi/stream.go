package httpapi

import (
	"context"
	"fmt"
	"iter"
	"net/http"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/service"
)

const keepAliveEvery = 15 * time.Second // well within the idle limit of common proxies

// eventStream is an answer that goes out as server-sent events.
type eventStream iter.Seq2[[]*service.Event, error]

// stream ends without a word on any failure: the reader reconnects with its
// last id, and then is either served or told why not.
func (x *exchange) stream(source eventStream) {
	x.w.Header().Set("Content-Type", mediaEvents)
	x.w.Header().Set("X-Accel-Buffering", "no")
	if x.r.Method == http.MethodHead {
		return
	}
	out := &frameWriter{w: x.w, control: http.NewResponseController(x.w)}
	if !out.send() {
		return
	}
	defer concurrent.Spawn(x.ctx, out.keepAlive)()
	for list, err := range source {
		if err != nil {
			_ = x.disclose(x.r, err)
			return
		}
		var frames [][]byte
		for _, event := range list {
			frames = append(frames, fmt.Appendf(nil, "id: %s\nevent: %s\ndata: ", event.ID, event.Type), event.Encoded, endOfFrame)
		}
		if !out.send(frames...) {
			return
		}
	}
}

var endOfFrame = []byte("\n\n")

// frameWriter lets events and keep-alives share one connection.
type frameWriter struct {
	mu      sync.Mutex
	w       http.ResponseWriter
	control *http.ResponseController
}

// send reports whether the reader took the frames in time. Its deadline
// outlasts the next keep-alive, which renews it.
func (f *frameWriter) send(parts ...[]byte) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	_ = f.control.SetWriteDeadline(time.Now().Add(keepAliveEvery + writeTimeout))
	for _, part := range parts {
		if _, err := f.w.Write(part); err != nil {
			return false
		}
	}
	return f.control.Flush() == nil
}

// keepAlive sends comments until stopped. If one fails, net/http ends the
// request's context, and with it the stream.
func (f *frameWriter) keepAlive(ctx context.Context) {
	for concurrent.Sleep(ctx, keepAliveEvery) {
		f.send([]byte(": keep-alive\n\n"))
	}
}
