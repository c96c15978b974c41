package mcpgateway

import (
	"bufio"
	"bytes"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// streamPause is how long to wait for the upstream's stream to open, and to
// wait before opening it again.
const streamPause = time.Second

// startListening gives the stream a moment to open, since a server may ask for
// the client's roots as soon as it hears that the client is ready.
func (r *remote) startListening() {
	opened := make(chan struct{})
	go r.keepListening(r.renewedSession(), sync.OnceFunc(func() { close(opened) }))
	select {
	case <-opened:
	case <-time.After(streamPause):
	}
}

// keepListening ends once the session has been replaced.
func (r *remote) keepListening(session string, opened func()) {
	for r.renewedSession() == session && r.listenOnce(opened) && concurrent.Sleep(r.ctx, streamPause) {
	}
}

// listenOnce reads the stream to its end, and reports whether to open it again.
func (r *remote) listenOnce(opened func()) bool {
	request, err := http.NewRequestWithContext(r.ctx, http.MethodGet, r.url, nil)
	if err != nil {
		return false
	}
	request.Header.Set("Accept", eventStream)
	if id := r.SessionID(); id != "" {
		request.Header.Set(sessionHeader, id)
	}
	response, err := r.http.Do(request)
	opened()
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), eventStream) {
		return response.StatusCode == http.StatusConflict || response.StatusCode >= http.StatusInternalServerError
	}
	r.readEvents(response.Body)
	return true
}

func (r *remote) readEvents(stream io.Reader) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxMessageBytes)
	var data []byte
	for lines.Scan() && len(data) <= maxMessageBytes {
		if more, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok {
			data = append(append(data, more...), '\n')
		} else if len(lines.Bytes()) == 0 {
			if message, err := jsonrpc.DecodeMessage(data); err == nil {
				r.receive(message)
			}
			data = nil
		}
	}
}
