package server

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/store/fetcher"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/transport/httpapi"
	"github.com/countersign-ledger/countersign/internal/transport/inbox"
	"github.com/countersign-ledger/countersign/internal/transport/metrics"
	"github.com/countersign-ledger/countersign/streams"
)

const (
	headerTimeout  = 10 * time.Second
	idleTimeout    = 2 * time.Minute
	maxHeaderBytes = 64 << 10
	// drainTimeout is how long requests under way get to finish at shutdown.
	drainTimeout = 10 * time.Second
)

// bounds is what a server takes on at once.
type bounds struct {
	quotas httpapi.Quotas
	// connections is more than all the quotas hold, so that some are always quiet.
	connections int
}

var defaultBounds = bounds{quotas: httpapi.DefaultQuotas, connections: 6144}

// Server is a running service.
type Server struct {
	node    *node
	ledger  *ledger.Ledger // the default account's
	service *service.Service
	metrics *metrics.Metrics
	others  *roster
	url     string
	natsURL string
	failed  chan error
}

// Start runs the API, the inbox, the projector and, unless told not to, an
// executor. It returns once requests are answered. ctx bounds only the start.
func Start(ctx context.Context, config Config) (s *Server, err error) {
	err = outlastElection(ctx, config, func() error {
		s, err = startWithin(ctx, config, defaultBounds)
		return err
	})
	return s, err
}

func startWithin(ctx context.Context, config Config, most bounds) (_ *Server, err error) {
	if err := config.Check(); err != nil {
		return nil, err
	}
	first, err := firstPolicy(config.withDefaults())
	if err != nil {
		return nil, err
	}
	secure, err := config.loadTLS()
	if err != nil {
		return nil, err
	}
	n, err := newNode(config)
	if err != nil {
		return nil, err
	}
	defer n.closeIfFailed(&err)
	listeners, err := listen(n.Listen, secure)
	if err != nil {
		return nil, err
	}
	for _, listener := range listeners {
		n.onClose(func() { _ = listener.Close() }) // already closed if it was served
	}
	s := &Server{node: n, url: localURL(config.scheme(), listeners[0].Addr()), failed: make(chan error, len(listeners))}
	s.service = service.New(service.Options{
		PublicURL: strings.TrimRight(cmp.Or(n.PublicURL, s.url), "/"), SignOnIssuer: n.OIDCIssuer, Rate: n.Rate,
		Prepare: n.prepare, Await: func(ctx context.Context, account string) error { return s.others.await(ctx, account) },
	})
	s.metrics = metrics.New(s.service)
	if err := n.requireSynced(ctx); err != nil {
		return nil, err
	}
	if err := s.startAccounts(ctx, first); err != nil {
		return nil, err
	}
	if err := s.startNotifications(); err != nil {
		return nil, err
	}
	if err := s.serveNATS(); err != nil {
		return nil, err
	}
	s.serve(listeners, most)
	return s, nil
}

// URL is the address on which the server listens.
func (s *Server) URL() string { return s.url }

// InboxURL is where people reach the inbox.
func (s *Server) InboxURL() string { return s.service.PublicURL + "/" }

// Service is the way in for callers in this process.
func (s *Server) Service() *service.Service { return s.service }

// Failed yields an error if the server can no longer answer.
func (s *Server) Failed() <-chan error { return s.failed }

// Close finishes the requests and sends under way, and stops.
func (s *Server) Close() error {
	s.node.close()
	return nil
}

// startAccounts returns once the default account runs. The others start in the background.
func (s *Server) startAccounts(ctx context.Context, first *policy.Policy) error {
	log, err := s.node.defaultLog(ctx)
	if err != nil {
		return err
	}
	l, err := s.node.startLedger(ctx, defaultAccount, log)
	if err != nil {
		return err
	}
	if err := s.node.openDefault(ctx, l, first); err != nil {
		return err
	}
	if err := s.attach(ctx, s.node, defaultAccount, log, l); err != nil {
		return err
	}
	s.ledger, s.others = l, s.node.newRoster(s.startOther)
	return s.others.followLedger(ctx, s.ledger)
}

func (s *Server) startOther(ctx context.Context, n *node, account string) error {
	log, l, err := n.startListed(ctx, account)
	if err != nil {
		return err
	}
	return s.attach(ctx, n, account, log, l)
}

// attach starts all that serves an open account.
func (s *Server) attach(ctx context.Context, n *node, account string, log *streams.Log, l *ledger.Ledger) error {
	if err := n.keepRevoked(ctx, account, l); err != nil {
		return err
	}
	views, err := n.startViews(account, log, n.keys.Public(), l)
	if err != nil {
		return err
	}
	keys, err := l.Keyring()
	if err != nil {
		return err
	}
	private, sender := n.startUpkeep(account, l, keys), n.newSender(account)
	if !n.NoExecutor {
		n.startExecutor(account, l, sender, private)
	}
	parts := service.Account{Name: account, Keyring: keys, Ledger: l, Views: views, Log: log, Vault: private, Fetcher: fetcher.New(l, sender)}
	s.metrics.Add(parts)
	return s.service.Attach(ctx, parts)
}

// handler gives the inbox every path that is not the API's.
func (s *Server) handler() http.Handler {
	programs, people := httpapi.New(s.service, s.metrics, s.node.Log), inbox.New(s.service, s.signOnProvider(), s.node.Log)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if httpapi.Owns(r.URL.Path) {
			programs.ServeHTTP(w, r)
		} else {
			people.ServeHTTP(w, r)
		}
	})
}

func (s *Server) serve(listeners []net.Listener, most bounds) {
	server := &http.Server{
		Handler:           httpapi.Limiter(most.quotas, s.service, s.handler()),
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(s.node.Log.Handler(), slog.LevelWarn),
	}
	boundConnections(server, most.connections)
	for _, listener := range listeners {
		go func() {
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				s.failed <- err
			}
		}()
	}
	s.node.onClose(func() {
		s.service.Drain()
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if server.Shutdown(ctx) != nil {
			_ = server.Close() // cuts off only what has outstayed the timeout
		}
	})
}

func localURL(scheme string, listening net.Addr) string {
	address := *listening.(*net.TCPAddr)
	if address.IP.IsUnspecified() {
		address.IP = net.IPv4(127, 0, 0, 1)
	}
	return scheme + "://" + address.String()
}
