package mcpgateway

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const maxMessageBytes = mcp.DefaultMaxLineLength

// Remote is an upstream that speaks streamable HTTP. Every request carries the
// given header, so no redirect is followed.
func Remote(url string, header http.Header, log *slog.Logger) Upstream {
	return func(ctx context.Context) (_ mcp.Connection, err error) {
		r := &remote{url: url, header: header, log: log, incoming: make(chan jsonrpc.Message)}
		r.http = &http.Client{Transport: r, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
		if r.Connection, err = (&mcp.StreamableClientTransport{Endpoint: url, HTTPClient: r.http}).Connect(ctx); err != nil {
			return nil, err
		}
		r.ctx, r.stop = context.WithCancelCause(context.WithoutCancel(ctx))
		go r.readAnswers()
		return r, nil
	}
}

// remote adds to the SDK's connection what that does only for the SDK's own
// client: the version header, and the stream of messages that nobody asked for.
// It also opens a new session when the upstream has forgotten the last.
type remote struct {
	mcp.Connection
	url      string
	header   http.Header
	http     *http.Client
	log      *slog.Logger
	incoming chan jsonrpc.Message
	ctx      context.Context
	stop     context.CancelCauseFunc
	listen   sync.Once
	renewing sync.Mutex

	mu         sync.Mutex
	initialize jsonrpc.Request
	version    string // as initialize agreed; empty in a protocol without sessions
	renewed    string // the session that has replaced the first, if any has
}

func (r *remote) agreedVersion() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.version
}

func (r *remote) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-r.incoming:
		return message, nil
	case <-r.ctx.Done():
		return nil, context.Cause(r.ctx)
	}
}

func (r *remote) Write(ctx context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	switch {
	case !ok:
	case request.IsCall():
		go r.call(ctx, request) // a POST may not return until its tool has run
		return nil
	case request.Method == methodCancelled && r.agreedVersion() == "":
		return nil // without a session, ending the request's POST is what cancels it
	case request.Method == methodInitialized:
		r.listen.Do(r.startListening)
	}
	return r.Connection.Write(ctx, message)
}

func (r *remote) Close() error {
	defer r.stop(io.EOF)
	return r.Connection.Close()
}

func (r *remote) call(ctx context.Context, request *jsonrpc.Request) {
	if request.Method == methodInitialize {
		r.mu.Lock()
		r.initialize = *request
		r.mu.Unlock()
	}
	ctx, cancel := context.WithCancel(ctx)
	giveUp := func() {
		cancel()
		r.receive(noAnswer(request.ID))
	}
	err := r.Connection.Write(context.WithValue(ctx, giveUpKey{}, giveUp), request)
	if err == nil || ctx.Err() != nil {
		return
	}
	if answered, ok := errors.AsType[*answeredError](err); ok {
		r.receive(&jsonrpc.Response{ID: request.ID, Error: answered.said})
		return
	}
	// The error may quote the URL, which is not for the model.
	r.log.Warn("the upstream gave no answer", "error", err)
	switch untaken, ok := errors.AsType[*untakenError](err); {
	case !ok:
		giveUp()
	case request.Method == methodCallTool:
		r.receive(&jsonrpc.Response{ID: request.ID, Error: untaken})
	default:
		r.receive(&jsonrpc.Response{ID: request.ID, Error: cmp.Or(untaken.said, &jsonrpc.Error{Code: jsonrpc.CodeInternalError, Message: untaken.Error()})})
	}
}

func (r *remote) readAnswers() {
	for {
		message, err := r.Connection.Read(r.ctx)
		if err != nil {
			r.stop(err)
			return
		}
		r.mu.Lock()
		if response, ok := message.(*jsonrpc.Response); ok && response.ID == r.initialize.ID && r.version == "" {
			r.version = text(response.Result, "protocolVersion")
		}
		r.mu.Unlock()
		r.receive(message)
	}
}

func (r *remote) receive(message jsonrpc.Message) { concurrent.Send(r.ctx, r.incoming, message) }

func wireError(err error) *jsonrpc.Error {
	found, _ := errors.AsType[*jsonrpc.Error](err)
	return found
}
