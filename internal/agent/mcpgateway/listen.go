package mcpgateway

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// Path is where [Gateway.ServeListener] answers.
const Path = "/mcp"

const (
	maxSessions = 64               // each may be a process
	idleTimeout = 30 * time.Minute // for a client that leaves without a word
	ioTimeout   = 10 * time.Second // for a request's header, and for each write
)

// CheckListen refuses an address that is not loopback.
func CheckListen(address string) error {
	if host, _, err := net.SplitHostPort(address); err != nil || !isLoopback(host) {
		return fmt.Errorf("--listen is %q; the agent's token would cross the network unencrypted, so give a loopback address such as 127.0.0.1:8421", address)
	}
	return nil
}

func isLoopback(host string) bool { return host == "localhost" || net.ParseIP(host).IsLoopback() }

// ServeListener serves streamable HTTP until the context ends. The SDK's
// handler would not do: it refuses the methods that it does not know.
func (g *Gateway) ServeListener(ctx context.Context, listener net.Listener) error {
	ctx, stop := context.WithCancel(ctx)
	h := &handler{Gateway: g, ctx: ctx, peers: map[string]*peer{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST "+Path, h.post)
	mux.HandleFunc("GET "+Path, h.get)
	mux.HandleFunc("DELETE "+Path, h.delete)
	server := &http.Server{Handler: localOnly(withToken(g.config.Token, mux)), ReadHeaderTimeout: ioTimeout}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	err := server.Serve(listener)
	h.mu.Lock()
	stop()
	h.mu.Unlock()
	h.closing.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

// localOnly keeps web pages out, even one whose name resolves to loopback.
func localOnly(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		if !isLoopback((&url.URL{Host: r.Host}).Hostname()) || origin != "" && origin != "http://"+r.Host {
			http.Error(w, "The gateway serves only programs on this machine. Use a loopback Host, and no Origin.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// withToken keeps other programs on the machine from acting as the agent.
func withToken(token string, next http.Handler) http.Handler {
	want := []byte(strings.TrimSpace(token))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if given == "" || !strings.EqualFold(scheme, "Bearer") || subtle.ConstantTimeCompare([]byte(given), want) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "Send the token that the gateway was started with, as Authorization: Bearer TOKEN.", http.StatusUnauthorized)
			return
		}
		next.ServeHTTP(w, r)
	})
}

type handler struct {
	*Gateway
	ctx     context.Context
	closing sync.WaitGroup

	mu    sync.Mutex
	peers map[string]*peer
}

func (h *handler) post(w http.ResponseWriter, r *http.Request) {
	message, err := readMessage(w, r)
	if err != nil {
		http.Error(w, "Send one JSON-RPC message, not a batch, as application/json: "+err.Error(), http.StatusBadRequest)
		return
	}
	call, _ := message.(*jsonrpc.Request)
	isCall := call != nil && call.IsCall()
	find := h.find
	if isCall && call.Method == methodInitialize {
		find = h.start
	}
	switch p := find(w, r); {
	case p == nil:
	case isCall:
		p.serveStream(w, r, call)
	default:
		p.post(message)
		w.WriteHeader(http.StatusAccepted)
	}
}

func readMessage(w http.ResponseWriter, r *http.Request) (jsonrpc.Message, error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, errors.New("the Content-Type is another")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxMessageBytes))
	if err != nil {
		return nil, err
	}
	return jsonrpc.DecodeMessage(body)
}

func (h *handler) get(w http.ResponseWriter, r *http.Request) {
	if p := h.find(w, r); p != nil {
		p.serveStream(w, r, nil)
	}
}

func (h *handler) delete(w http.ResponseWriter, r *http.Request) {
	if p := h.find(w, r); p != nil {
		p.session.stop(nil)
		w.WriteHeader(http.StatusNoContent)
	}
}

// find returns a request's session, or answers the request. A client that
// tries a protocol without sessions takes the 400 as its cue to initialize.
func (h *handler) find(w http.ResponseWriter, r *http.Request) *peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	id := r.Header.Get(sessionHeader)
	switch p := h.peers[id]; {
	case id == "":
		http.Error(w, "There is no "+sessionHeader+". Begin with initialize.", http.StatusBadRequest)
	case p == nil || p.session.ctx.Err() != nil:
		http.Error(w, "The session has ended. Begin again with initialize.", http.StatusNotFound)
	default:
		p.idle.Reset(idleTimeout)
		return p
	}
	return nil
}

// start opens a session, or answers the request.
func (h *handler) start(w http.ResponseWriter, _ *http.Request) *peer {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.peers) >= maxSessions || h.ctx.Err() != nil {
		http.Error(w, fmt.Sprintf("The gateway is stopping, or has its limit of %d sessions. Close one.", maxSessions), http.StatusServiceUnavailable)
		return nil
	}
	p, err := h.newPeer(h.ctx)
	if err != nil {
		h.config.Log.Error("no session was opened", "error", err)
		http.Error(w, "The upstream MCP server did not start. See the gateway's log.", http.StatusBadGateway)
		return nil
	}
	id := rand.Text()
	h.peers[id] = p
	h.closing.Go(func() {
		p.closeWhenOver()
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.peers, id)
	})
	w.Header().Set(sessionHeader, id)
	return p
}
