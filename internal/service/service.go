// Package service is the one way in. Every transport authenticates a [Caller]
// here and calls its methods, which build a command for the account's ledger
// and present the result as the wire types. It holds no rule of its own.
package service

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/fetcher"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/streams"
)

const maxTokenLookups = 64

// Options are the settings that all accounts share.
type Options struct {
	// PublicURL is where people reach the service, with no final slash.
	PublicURL string
	// SignOnIssuer is the address of the provider of single sign-on, if there is one.
	SignOnIssuer string
	// Rate is the requests a second allowed to one credential, or 0 for any number.
	Rate float64
	// Prepare makes the stream of an account that is not listed yet, and starts
	// a ledger on it, which the caller closes.
	Prepare func(ctx context.Context, account string) (*ledger.Ledger, error)
	// Await returns once a listed account is attached, or says why it is not.
	Await func(ctx context.Context, account string) error
}

// Account is the running parts of one account.
type Account struct {
	Name    string
	Keyring *keyring.Keyring
	Ledger  *ledger.Ledger
	Views   *projector.Views
	Log     *streams.Log
	Vault   *vault.Vault
	Fetcher *fetcher.Fetcher
}

// Service serves any number of accounts. It is safe for concurrent use.
type Service struct {
	Options
	accounts sync.Map // name → *tenant
	// serving ends when waits and streams must let go.
	serving context.Context
	drain   context.CancelFunc
}

// tenant is an account, and what the service keeps to spare its loop work.
type tenant struct {
	Account
	rules       atomic.Pointer[policy.Policy]
	recordCache decide.RecordCache
	callers     sync.Map // token hash → *Caller
	credentials sync.Map // id → projections.Credential
	// lookups bounds the room that tokens not yet verified take in the queue.
	lookups chan struct{}
	// changesMoved wakes [tenant.sweepChanges].
	changesMoved chan struct{}
	waiters      waiters
	recent       recent
}

// New returns a service with no accounts. Attach the default before any request.
func New(options Options) *Service {
	s := &Service{Options: options}
	s.serving, s.drain = context.WithCancel(context.Background())
	return s
}

// Attach starts serving an account.
func (s *Service) Attach(ctx context.Context, account Account) error {
	t := &tenant{Account: account, lookups: make(chan struct{}, maxTokenLookups), changesMoved: make(chan struct{}, 1)}
	account.Ledger.Relay(t.recent.land)
	account.Ledger.WatchCommits(t.notice)
	account.Ledger.WatchOrders(t.noticeOrder)
	_, err := account.Ledger.Read(ctx, func(state *decide.State) error {
		t.rules.Store(state.Rules)
		for _, credential := range state.Credentials() {
			t.credentials.Store(credential.ID, credential)
		}
		t.noticeChanges(state)
		t.recent.add(state, account.Ledger.Head().Sequence, nil)
		return nil
	})
	if err == nil {
		s.accounts.Store(account.Name, t)
		go t.sweepChanges(s.serving)
	}
	return err
}

func (t *tenant) notice(s *decide.State, commit events.Commit) {
	t.rules.Store(s.Rules)
	t.waiters.wake(s, anyCommit)
	for _, event := range commit.Events {
		switch e := event.(type) {
		case events.TokenIssued:
			t.credentials.Store(e.ID, s.Credential(e.ID))
			if e.Replaces != "" {
				t.credentials.Store(e.Replaces, s.Credential(e.Replaces))
				t.forget(e.Replaces)
			}
		case events.TokenRevoked:
			t.credentials.Store(e.ID, s.Credential(e.ID))
			t.forget(e.ID)
		case events.RecordSet, events.RecordDeleted, events.PolicySet, events.ChangeProposed, events.ChangeAccepted, events.ChangeDropped:
			t.noticeChanges(s)
		case events.MandateEvent:
			t.waiters.wake(s, e.MandateID())
		}
	}
	t.recent.add(s, commit.Sequence, commit.Events) // last, so that a revoked credential's streams never get it
}

func (t *tenant) noticeOrder(s *decide.State, order *projections.Order) {
	if !order.Status.Open() || order.RunByCaller() {
		t.waiters.wake(s, order.ID)
	}
}

// Drain ends all waits and event streams, so that a shutdown need not sit them out.
func (s *Service) Drain() { s.drain() }

// Ready fails unless the default account's log can be reached, and has room. Trouble in another
// account is that account's alone, and no reason to take the server out of use.
func (s *Service) Ready(ctx context.Context) error {
	if s.serving.Err() != nil {
		return refusal.New(refusal.Unavailable, "The service is shutting down. Use another, or try again in a moment.")
	}
	return s.attached(decide.DefaultAccount).Ledger.Ready(ctx)
}

// duration reads an optional duration, and gives 0 for none.
func duration(field, text string) (time.Duration, error) {
	if text == "" {
		return 0, nil
	}
	d, err := policy.ParseDuration(text)
	if err != nil {
		return 0, refusal.New(refusal.InvalidRequest, "%s is %.40q, which is not a length of time above zero. Write it as 30s, 15m or 2h.", field, text)
	}
	return d, nil
}

const defaultPageSize, maxPageSize = 50, 500

func pageSize(limit int) (int, error) {
	if limit < 0 {
		return 0, refusal.New(refusal.InvalidRequest, "limit is %d. Give a number from 1 to %d.", limit, maxPageSize)
	}
	return min(cmp.Or(limit, defaultPageSize), maxPageSize), nil
}
