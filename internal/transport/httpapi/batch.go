package httpapi

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/url"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/metrics"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

const maxBatch = 256

var batchRoutes = []route{{
	method: http.MethodPost, path: "/v1/batch", id: "batch", summary: "Make up to 256 requests at once",
	description: "Each is answered as it would be alone, and counts towards the rate. They are taken in order, and share commits.",
	answers:     []answer{{status: http.StatusOK, description: "An answer for each request, in order, be it a refusal."}},
	action:      action{takes: reflect.TypeFor[client.Batch](), gives: reflect.TypeFor[client.BatchAnswer](), run: serveBatch},
}}

var errNotInBatch = refusal.New(refusal.InvalidRequest, "A batch cannot hold another batch, a wait, or a request whose answer is not JSON. Send it by itself.")

func serveBatch(x *exchange) error {
	requests, err := readBatch(x)
	if err != nil {
		return err
	}
	b := &batch{exchange: x, requests: requests, parts: make([]part, len(requests))}
	whole := shareOf(x.ctx)
	whole.giveWayToParts()
	for i := range b.parts {
		p := &b.parts[i]
		p.caller, p.counted = x.caller, i == 0
		if p.share, err = whole.another(); err != nil {
			x.refuse(p, x.r, err)
		}
	}
	b.start(0)
	b.serving.Wait()
	last := writeParts(x.w, b.parts)
	// The answers have kept their room until now, and the caller's next batch must find it free.
	for i := range b.parts {
		if share := b.parts[i].share; share != nil {
			share.leave()
		}
	}
	_, _ = x.w.Write(last)
	return nil
}

// batch is the requests of one exchange.
type batch struct {
	*exchange
	requests []client.BatchRequest
	parts    []part
	serving  sync.WaitGroup
}

// start serves the requests from one on. Each starts once the one before is in
// line for the loop, or has ended, so that they are decided in order.
func (b *batch) start(i int) {
	for i < len(b.parts) && b.parts[i].share == nil {
		i++
	}
	if i == len(b.parts) {
		return
	}
	b.serving.Add(1)
	b.workers.Go(func() {
		defer b.serving.Done()
		p := &b.parts[i]
		startNext := func() { p.next.Do(func() { b.start(i + 1) }) }
		defer startNext()
		b.servePart(service.WhenQueued(context.WithValue(b.ctx, shareKey{}, p.share), startNext), p, b.requests[i])
	})
}

// readBatch leaves all that may be wrong within a body for that request's own refusal.
func readBatch(x *exchange) ([]client.BatchRequest, error) {
	body, err := readBody(x.w, x.r)
	if err := cmp.Or(err, x.reserveToDecode(body)); err != nil {
		return nil, err
	}
	var batch client.Batch
	err = json.Unmarshal(body, &batch, json.RejectUnknownMembers(true), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	switch {
	case err != nil || batch.Requests == nil:
		return nil, refusal.New(refusal.InvalidRequest, `The body is not a batch, and nothing was done. Send {"requests": [{"method": "POST", "path": "/v1/orders", "body": {…}}]}.`)
	case len(batch.Requests) > maxBatch:
		return nil, refusal.New(refusal.TooLarge, "The batch has %d requests, and the limit is %d. Nothing was done. Send fewer at once.", len(batch.Requests), maxBatch)
	}
	return batch.Requests, nil
}

func (h *handler) servePart(ctx context.Context, p *part, request client.BatchRequest) {
	if request.Body == "null" {
		request.Body = ""
	}
	r := (&http.Request{Method: request.Method, Body: io.NopCloser(strings.NewReader(string(request.Body))), ContentLength: int64(len(request.Body))}).WithContext(ctx)
	var err error
	if r.URL, err = url.ParseRequestURI(request.Path); err != nil || r.URL.Scheme != "" {
		h.refuse(p, r, refusal.New(refusal.InvalidRequest, "The path is %s. Give one such as /v1/orders, with no host.", wire.Quote(request.Path)))
		return
	}
	h.route(p, r)
}

// part is one request of a batch, and takes its answer.
type part struct {
	caller *service.Caller
	// counted says that the batch itself has counted towards the rate in its place.
	counted bool
	// share is nil if there was no room for it.
	share  *share
	next   sync.Once
	status int
	body   []byte
	header http.Header
}

// admit is [handler.authenticate] for a part, and refuses what cannot be one.
func (p *part) admit(rt *route, r *http.Request) (*service.Caller, error) {
	switch rt.action.gives {
	case reflect.TypeFor[client.BatchAnswer](), reflect.TypeFor[policyFile](), reflect.TypeFor[service.Export](), reflect.TypeFor[metrics.Exposition](), reflect.TypeFor[eventStream]():
		return nil, errNotInBatch
	}
	switch {
	case r.URL.RawQuery != "" && r.URL.Query().Get("wait") != "":
		return nil, errNotInBatch
	case p.counted:
		return p.caller, nil
	}
	return p.caller, p.caller.Count()
}

func (p *part) Header() http.Header {
	if p.header == nil {
		p.header = http.Header{}
	}
	return p.header
}

func (p *part) WriteHeader(status int) { p.status = status }

func (p *part) Write(data []byte) (int, error) {
	p.body = append(p.body, data...)
	return len(data), nil
}

// writeParts writes all but the last bytes. It joins no answers, since they may be large.
func writeParts(w http.ResponseWriter, parts []part) (last []byte) {
	pieces, length := append(make([][]byte, 0, 2*len(parts)+2), []byte(`{"responses":[`)), 0
	between := ""
	for i := range parts {
		p := &parts[i]
		if len(p.body) == 0 {
			p.body = []byte("null")
		}
		pieces, between = append(pieces, []byte(between+`{"status":`+strconv.Itoa(p.status)+`,"body":`), bytes.TrimSpace(p.body)), "},"
	}
	pieces = append(pieces, []byte(between[:min(len(between), 1)]+"]}\n"))
	for _, piece := range pieces {
		length += len(piece)
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(writeTimeout))
	w.Header().Set("Content-Type", mediaJSON)
	w.Header().Set("Content-Length", strconv.Itoa(length))
	buffered := bufio.NewWriterSize(w, min(length, 64<<10))
	for _, piece := range pieces[:len(pieces)-1] {
		_, _ = buffered.Write(piece) // there would be nobody left to tell of a failure
	}
	_ = buffered.Flush()
	return pieces[len(pieces)-1]
}
