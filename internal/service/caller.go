package service

import (
	"context"
	"crypto/rand"
	"encoding/hex"
	"math"
	"strings"

	"golang.org/x/time/rate"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// A token is "cs_ACCOUNT_SECRET". The prefix lets secret scanners find it.
const (
	tokenPrefix = "cs_"
	secretBytes = 24
)

// ErrUnauthenticated answers a credential that cannot be used.
var ErrUnauthenticated = decide.ErrUnauthenticated

// Caller is a verified credential. Each of its methods checks again, as it is
// decided, that the credential can still be used.
type Caller struct {
	credential projections.Credential
	service    *Service
	tenant     *tenant
	limiter    *rate.Limiter
	life       context.Context
	end        context.CancelFunc
	// catchingUp bounds its event streams that are reading the log.
	catchingUp chan struct{}
}

// NewToken makes a secret for an account, and the credential that stands for
// it in the log.
func NewToken(account, name string, role events.Role) (string, decide.Token) {
	random := make([]byte, secretBytes)
	rand.Read(random)
	secret := tokenPrefix + account + "_" + hex.EncodeToString(random)
	return secret, decide.Token{Hash: events.Hash([]byte(secret)), Name: name, Role: role}
}

// Authenticate finds who holds a token, and counts one request against its
// rate, unless it is to stop something.
func (s *Service) Authenticate(ctx context.Context, token string) (*Caller, error) {
	caller, err := s.Identify(ctx, token)
	if err == nil && ledger.SenderOf(ctx).Priority != ledger.Stopping {
		err = caller.Count()
	}
	if err != nil {
		return nil, err
	}
	return caller, nil
}

// Identify finds who holds a token, for a transport that goes on to [Caller.Count] each request.
func (s *Service) Identify(ctx context.Context, token string) (*Caller, error) {
	rest, prefixed := strings.CutPrefix(token, tokenPrefix)
	account, secret, _ := strings.Cut(rest, "_")
	if !prefixed || len(secret) != 2*secretBytes {
		return nil, decide.ErrUnauthenticated
	}
	t, err := s.tenant(ctx, account)
	if err != nil {
		return nil, err
	}
	return s.caller(ctx, t, events.Hash([]byte(token)))
}

// Count counts one request against the caller's rate.
func (c *Caller) Count() error {
	if s := c.service; s.Rate > 0 && c.limiter != nil && !c.limiter.Allow() {
		return refusal.New(refusal.TooMany, "This token is past its limit of %g requests a second (--rate). Slow down and try again.", s.Rate)
	}
	return nil
}

// ID names the credential among those of all accounts. It is no secret.
func (c *Caller) ID() string { return c.tenant.Name + "_" + c.credential.ID }

// Life ends when the credential expires, or is replaced or revoked.
func (c *Caller) Life() context.Context { return c.life }

// CheckAgent refuses every role but an agent's.
func (c *Caller) CheckAgent() error { return decide.ToAct.Check(c.credential.Role) }

func (s *Service) caller(ctx context.Context, t *tenant, hash string) (*Caller, error) {
	if cached, found := t.callers.Load(hash); found && !cached.(*Caller).ended() {
		return cached.(*Caller), nil
	}
	var caller *Caller
	err := t.lookUp(ctx, func(state *decide.State) error {
		credential := state.CredentialByHash(hash)
		if !credential.UsableAt(state.Now) {
			return decide.ErrUnauthenticated
		}
		// Cached from within the loop, so that no revocation can slip in between.
		limiter := rate.NewLimiter(rate.Limit(s.Rate), int(math.Ceil(min(s.Rate, math.MaxInt32))))
		caller = &Caller{credential: credential, service: s, tenant: t, limiter: limiter, catchingUp: make(chan struct{}, maxCatchingUp)}
		caller.life, caller.end = context.WithCancel(context.Background())
		cached, known := t.callers.LoadOrStore(hash, caller)
		if caller = cached.(*Caller); !known {
			t.onExpiry(s.serving, credential, func() { t.forget(credential.ID) })
		}
		return nil
	})
	return caller, err
}

// lookUp reads the state for a token that is not verified yet.
func (t *tenant) lookUp(ctx context.Context, look func(*decide.State) error) error {
	if ledger.SenderOf(ctx).Priority != ledger.Stopping {
		if !concurrent.Send(ctx, t.lookups, struct{}{}) {
			return refusal.New(refusal.Unavailable, "The request was cancelled before its token could be checked. Try again.")
		}
		defer func() { <-t.lookups }()
	}
	_, err := t.Ledger.Read(ctx, look)
	return err
}

func (t *tenant) forget(credential string) {
	t.callers.Range(func(hash, value any) bool {
		if caller := value.(*Caller); caller.credential.ID == credential {
			t.callers.Delete(hash)
			caller.end()
		}
		return true
	})
}

func (c *Caller) actor() decide.Actor { return decide.Actor(c.credential.ID) }

// read runs look on the latest state, if the caller has the right.
func (c *Caller) read(ctx context.Context, right decide.Right, look func(*decide.State) error) (uint64, error) {
	return c.tenant.Ledger.Read(ctx, func(s *decide.State) error {
		if _, err := decide.Authorize(s, c.actor(), right); err != nil {
			return err
		}
		return look(s)
	})
}

// readFetching is [Caller.read], once the live records that look needs are fetched.
func (c *Caller) readFetching(ctx context.Context, right decide.Right, look func(*decide.State) error) error {
	_, err := c.tenant.Fetcher.Until(ctx, func() error {
		_, err := c.read(ctx, right, look)
		return err
	})
	return err
}

// get is [Caller.read] for a look that cannot fail, and returns what that saw.
func get[T any](ctx context.Context, c *Caller, right decide.Right, look func(*decide.State) T) (seen T, err error) {
	_, err = c.read(ctx, right, func(s *decide.State) error {
		seen = look(s)
		return nil
	})
	return seen, err
}

// authorize returns the latest sequence, if the caller has the right.
func (c *Caller) authorize(ctx context.Context, right decide.Right) (uint64, error) {
	return c.read(ctx, right, func(*decide.State) error { return nil })
}

// withdraws marks a command that takes authority away as urgent, unless the
// caller's role could only be using it to jump the queue.
func (c *Caller) withdraws(command ledger.Command) ledger.Command {
	command.Urgent = decide.ToDecide.Allows(c.credential.Role)
	return command
}
