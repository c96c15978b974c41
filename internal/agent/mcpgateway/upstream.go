package mcpgateway

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"os/exec"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	maxMessageBytes = mcp.DefaultMaxLineLength
	// codeNotDelivered is the SDK's own mark on a failed write, and no server's answer.
	codeNotDelivered = -32005
)

// Command is an upstream that runs as a child process, one for each session,
// with exactly the given environment.
func Command(argv, environment []string, stderr io.Writer) Upstream {
	return func(ctx context.Context) (mcp.Connection, error) {
		command := exec.Command(argv[0], argv[1:]...)
		command.Env, command.Stderr, command.WaitDelay = append([]string{}, environment...), stderr, time.Second
		return (&mcp.CommandTransport{Command: command}).Connect(ctx)
	}
}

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

	mu         sync.Mutex
	initialize jsonrpc.ID
	version    string // as initialize agreed; empty in a protocol without sessions
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, r.header)
	if version := r.agreedVersion(); version != "" && request.Header.Get(versionHeader) == "" {
		request.Header.Set(versionHeader, version)
	}
	return http.DefaultTransport.RoundTrip(request)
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
		r.initialize = request.ID
		r.mu.Unlock()
	}
	err := r.Connection.Write(ctx, request)
	if refused := wireError(err); refused != nil && refused.Code != codeNotDelivered {
		r.receive(&jsonrpc.Response{ID: request.ID, Error: refused})
	} else if err != nil && ctx.Err() == nil {
		// The error may quote the URL, which is not for the model.
		r.log.Warn("the upstream gave no answer", "error", err)
		r.receive(noAnswer(request.ID))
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
		if response, ok := message.(*jsonrpc.Response); ok && response.ID == r.initialize && r.version == "" {
			r.version = text(response.Result, "protocolVersion")
		}
		r.mu.Unlock()
		r.receive(message)
	}
}

func (r *remote) receive(message jsonrpc.Message) {
	select {
	case r.incoming <- message:
	case <-r.ctx.Done():
	}
}

func wireError(err error) *jsonrpc.Error {
	found, _ := errors.AsType[*jsonrpc.Error](err)
	return found
}
