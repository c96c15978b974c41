package mcpgateway

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// renewTimeout bounds the opening of a new session, for which a claimed call waits.
const renewTimeout = 5 * time.Second

// giveUpKey holds, in a call's context, the function that ends the call unanswered.
type giveUpKey struct{}

// RoundTrip sends one of the SDK's requests in the present session. The SDK
// knows only of the first.
func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	session := r.renewedSession()
	response, err := r.sendIn(session, request)
	if request.Method != http.MethodPost {
		// A call's stream that cannot be resumed loses that call, and not the connection.
		if giveUp, resumes := request.Context().Value(giveUpKey{}).(func()); resumes && err == nil && response.StatusCode != http.StatusOK {
			giveUp()
			_ = response.Body.Close()
			return nil, context.Canceled
		}
		return response, err
	}
	if err == nil && sessionRefused(request, response) && r.renew(session) {
		_ = response.Body.Close()
		again := request.Clone(request.Context())
		again.Body, _ = request.GetBody() // it is in memory
		response, err = r.sendIn(r.renewedSession(), again)
	}
	if err != nil || response.StatusCode/100 != 2 {
		return nil, failureOf(request, response, err)
	}
	return response, nil
}

// sessionRefused reports whether a server turned a request away for its session.
// The protocol's status is 404, but servers also answer 400 or 401.
func sessionRefused(request *http.Request, response *http.Response) bool {
	status := response.StatusCode
	return request.Header.Get(sessionHeader) != "" &&
		(status == http.StatusNotFound || status == http.StatusUnauthorized || status == http.StatusBadRequest && !mayBeTheTools(response))
}

// aboutTheSession is how servers word a session that they do not know.
var aboutTheSession = regexp.MustCompile(`(?i)\A(bad request: )?((no valid|invalid|missing|unknown|invalid or missing) session( id)?( provided)?|session not found|server not initialized)\.?\z`)

// mayBeTheTools reports whether an answer carries an error that a tool may have
// given after it acted. It leaves the body to be read again.
func mayBeTheTools(response *http.Response) bool {
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes)) // the status is enough
	_ = response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	said := errorIn(body)
	return said != nil && !aboutTheSession.MatchString(said.Message)
}

// sendIn sends a request in a renewed session or, given none, as it is.
func (r *remote) sendIn(session string, request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, r.header)
	if version := r.agreedVersion(); version != "" && request.Header.Get(versionHeader) == "" {
		request.Header.Set(versionHeader, version)
	}
	if session != "" {
		request.Header.Set(sessionHeader, session)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err == nil && session != "" {
		response.Header.Del(sessionHeader)
	}
	return response, err
}

func (r *remote) renewedSession() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.renewed
}

// renew reports whether a session has been replaced, by this call or another.
func (r *remote) renew(refused string) bool {
	ctx, cancel := context.WithTimeout(r.ctx, renewTimeout)
	defer cancel()
	r.renewing.Lock()
	defer r.renewing.Unlock()
	if r.renewedSession() != refused {
		return true
	}
	session, err := r.initializeAgain(ctx)
	if err != nil {
		r.log.Warn("the upstream refused its session, and no new one was opened", "error", err)
		return false
	}
	r.mu.Lock()
	r.renewed = session
	r.mu.Unlock()
	r.startListening()
	return true
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// initializeAgain repeats the client's handshake, and returns the new session.
func (r *remote) initializeAgain(ctx context.Context) (string, error) {
	plain := *r.http
	plain.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		if request.Method == http.MethodDelete {
			return nil, errors.New("the session outlives the connection that opened it")
		}
		return r.sendIn("", request)
	})
	connection, err := (&mcp.StreamableClientTransport{Endpoint: r.url, HTTPClient: &plain}).Connect(ctx)
	if err != nil {
		return "", err
	}
	defer connection.Close()
	r.mu.Lock()
	initialize := r.initialize
	r.mu.Unlock()
	initialize.ID, _ = jsonrpc.MakeID(rand.Text()) // any string is an id
	if err := connection.Write(ctx, &initialize); err != nil {
		return "", err
	}
	for {
		message, err := connection.Read(ctx)
		if err != nil {
			return "", err
		}
		response, answered := message.(*jsonrpc.Response)
		switch {
		case !answered:
			continue
		case response.Error != nil:
			return "", response.Error
		case text(response.Result, "protocolVersion") != r.agreedVersion() || connection.SessionID() == "":
			return "", fmt.Errorf("the server gives no session of version %s; connect the client again", r.agreedVersion())
		}
		return connection.SessionID(), connection.Write(ctx, &jsonrpc.Request{Method: methodInitialized})
	}
}
