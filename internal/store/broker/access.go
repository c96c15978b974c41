package broker

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/nats-io/nats-server/v2/server"
)

// admitTimeout bounds how long a connection waits for its token to be checked.
const admitTimeout = 10 * time.Second

// ErrRefused says that a token is no good. NATS clients give up on hearing
// that, so after any other error the connection is dropped without a word.
var ErrRefused = errors.New("the token is refused")

// AgentIdentity is a credential that may connect.
type AgentIdentity struct {
	// Name is one token of a subject, and no other credential's.
	Name string
	// Life ends when the credential does, and its connections with it.
	Life context.Context
}

// AgentAccess says who may connect, and where their requests go. Each agent has a NATS
// account to itself, without JetStream. All that leaves it is a request on
// Public.REST, which this process gets on Private.NAME.REST, and all that enters
// is the one reply to such a request.
type AgentAccess struct {
	Public, Private string
	// Patience is the longest that a reply may take.
	Patience time.Duration
	Identify func(ctx context.Context, token string) (AgentIdentity, error)
}

// authenticator checks every connection to the embedded server.
type authenticator struct {
	server *server.Server
	log    *slog.Logger
	// secret is this process's own credential, for the account that holds the streams.
	secret string
	ctx    context.Context
	close  context.CancelFunc

	// shut keeps this process out while the store is reopened.
	shut sync.RWMutex

	opened chan struct{} // closed once access is set
	access AgentAccess

	mu       sync.Mutex
	accounts map[string]*server.Account
}

func newAuthenticator(log *slog.Logger) *authenticator {
	a := &authenticator{log: log, secret: rand.Text(), opened: make(chan struct{}), accounts: map[string]*server.Account{}}
	a.ctx, a.close = context.WithCancel(context.Background())
	return a
}

// Admit starts letting agents in. Call it once.
func (e *Embedded) Admit(access AgentAccess) error {
	host, subjects := e.server.GlobalAccount(), access.Private+".>"
	if err := cmp.Or(host.AddServiceExport(subjects, nil), host.SetServiceExportResponseThreshold(subjects, access.Patience)); err != nil {
		return err
	}
	e.auth.access = access
	close(e.auth.opened)
	return nil
}

// Check implements [server.Authentication].
func (a *authenticator) Check(c server.ClientAuthentication) bool {
	token := cmp.Or(c.GetOpts().Token, c.GetOpts().Password)
	if subtle.ConstantTimeCompare([]byte(token), []byte(a.secret)) == 1 {
		a.shut.RLock()
		defer a.shut.RUnlock()
		c.RegisterUser(&server.User{Account: a.server.GlobalAccount()})
		return true
	}
	err := a.admit(c, token)
	if err != nil && !errors.Is(err, ErrRefused) {
		a.log.Warn("dropped a NATS connection whose token could not be checked", "error", err)
		_ = a.server.DisconnectClientByID(c.GetID()) // it may have gone already
	}
	return err == nil
}

func (a *authenticator) admit(c server.ClientAuthentication, token string) error {
	ctx, cancel := context.WithTimeout(a.ctx, admitTimeout)
	defer cancel()
	select {
	case <-a.opened:
	case <-ctx.Done():
		return errors.New("the service is not running yet")
	}
	agent, err := a.access.Identify(ctx, token)
	if err != nil {
		return err
	}
	account, err := a.accountOf(agent)
	if err != nil {
		return err
	}
	public := a.access.Public + ".>"
	c.RegisterUser(&server.User{Username: agent.Name, Account: account, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{public}},
		Subscribe: &server.SubjectPermission{Deny: []string{public, "$SYS.>", "$JS.>"}},
	}})
	if agent.Life.Err() != nil { // it may have ended too early for disconnect to find this connection
		return ErrRefused
	}
	return nil
}

func (a *authenticator) accountOf(agent AgentIdentity) (*server.Account, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if account := a.accounts[agent.Name]; account != nil {
		return account, nil
	}
	account, _ := a.server.LookupOrRegisterAccount("agent_" + agent.Name)
	if err := cmp.Or(
		// A reply is published with this process's authority on whatever subject the
		// agent named, and the server gives every account a way to its own services.
		account.AddMapping("$SYS.>", "discarded.>"),
		account.AddMapping("$JS.>", "discarded.>"),
		account.AddServiceImport(a.server.GlobalAccount(), a.access.Public+".>", a.access.Private+"."+agent.Name+".>"),
	); err != nil {
		return nil, err
	}
	a.accounts[agent.Name] = account
	context.AfterFunc(agent.Life, func() { a.disconnect(account) })
	return account, nil
}

func (a *authenticator) disconnect(account *server.Account) {
	open, err := a.server.Connz(&server.ConnzOptions{Account: account.GetName(), Limit: math.MaxInt32})
	if err != nil {
		a.log.Error("a revoked token's connections stay open, though its requests are refused", "error", err)
		return
	}
	for _, connection := range open.Conns {
		_ = a.server.DisconnectClientByID(connection.Cid) // it may have gone already
	}
}
