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

// Guest is a credential that may connect.
type Guest struct {
	// Name is one token of a subject, and no other credential's.
	Name string
	// Life ends when the credential does, and its connections with it.
	Life context.Context
}

// Door says who may connect, and where their requests go. Each guest has a NATS
// account to itself, without JetStream. All that leaves it is a request on
// Public.REST, which this process gets on Private.NAME.REST, and all that enters
// is the one reply to such a request.
type Door struct {
	Public, Private string
	// Patience is the longest that a reply may take.
	Patience time.Duration
	Identify func(ctx context.Context, token string) (Guest, error)
}

// gate authenticates every connection to the embedded server.
type gate struct {
	server *server.Server
	log    *slog.Logger
	// secret is this process's own credential, for the account that holds the streams.
	secret string
	ctx    context.Context
	close  context.CancelFunc

	// shut keeps this process out while the store is reopened.
	shut sync.RWMutex

	opened chan struct{} // closed once door is set
	door   Door

	mu       sync.Mutex
	accounts map[string]*server.Account
}

func newGate(log *slog.Logger) *gate {
	g := &gate{log: log, secret: rand.Text(), opened: make(chan struct{}), accounts: map[string]*server.Account{}}
	g.ctx, g.close = context.WithCancel(context.Background())
	return g
}

// Admit starts letting guests in. Call it once.
func (e *Embedded) Admit(door Door) error {
	host, subjects := e.server.GlobalAccount(), door.Private+".>"
	if err := cmp.Or(host.AddServiceExport(subjects, nil), host.SetServiceExportResponseThreshold(subjects, door.Patience)); err != nil {
		return err
	}
	e.gate.door = door
	close(e.gate.opened)
	return nil
}

// Check implements [server.Authentication].
func (g *gate) Check(c server.ClientAuthentication) bool {
	token := cmp.Or(c.GetOpts().Token, c.GetOpts().Password)
	if subtle.ConstantTimeCompare([]byte(token), []byte(g.secret)) == 1 {
		g.shut.RLock()
		defer g.shut.RUnlock()
		c.RegisterUser(&server.User{Account: g.server.GlobalAccount()})
		return true
	}
	err := g.admit(c, token)
	if err != nil && !errors.Is(err, ErrRefused) {
		g.log.Warn("dropped a NATS connection whose token could not be checked", "error", err)
		_ = g.server.DisconnectClientByID(c.GetID()) // it may have gone already
	}
	return err == nil
}

func (g *gate) admit(c server.ClientAuthentication, token string) error {
	ctx, cancel := context.WithTimeout(g.ctx, admitTimeout)
	defer cancel()
	select {
	case <-g.opened:
	case <-ctx.Done():
		return errors.New("the service is not running yet")
	}
	guest, err := g.door.Identify(ctx, token)
	if err != nil {
		return err
	}
	account, err := g.accountOf(guest)
	if err != nil {
		return err
	}
	public := g.door.Public + ".>"
	c.RegisterUser(&server.User{Username: guest.Name, Account: account, Permissions: &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{public}},
		Subscribe: &server.SubjectPermission{Deny: []string{public, "$SYS.>", "$JS.>"}},
	}})
	if guest.Life.Err() != nil { // it may have ended too early for expel to find this connection
		return ErrRefused
	}
	return nil
}

func (g *gate) accountOf(guest Guest) (*server.Account, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if account := g.accounts[guest.Name]; account != nil {
		return account, nil
	}
	account, _ := g.server.LookupOrRegisterAccount("guest_" + guest.Name)
	if err := cmp.Or(
		// A reply is published with this process's authority on whatever subject the
		// guest named, and the server gives every account a way to its own services.
		account.AddMapping("$SYS.>", "discarded.>"),
		account.AddMapping("$JS.>", "discarded.>"),
		account.AddServiceImport(g.server.GlobalAccount(), g.door.Public+".>", g.door.Private+"."+guest.Name+".>"),
	); err != nil {
		return nil, err
	}
	g.accounts[guest.Name] = account
	context.AfterFunc(guest.Life, func() { g.expel(account) })
	return account, nil
}

func (g *gate) expel(account *server.Account) {
	open, err := g.server.Connz(&server.ConnzOptions{Account: account.GetName(), Limit: math.MaxInt32})
	if err != nil {
		g.log.Error("a revoked token's connections stay open, though its requests are refused", "error", err)
		return
	}
	for _, connection := range open.Conns {
		_ = g.server.DisconnectClientByID(connection.Cid) // it may have gone already
	}
}
