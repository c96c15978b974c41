package service

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/streams"
)

// DefaultAdmin is the name on an account's first token, unless another is given.
const DefaultAdmin = "admin"

// Accounts lists every account: the default, and then the others by name.
func (c *Caller) Accounts(ctx context.Context) (client.AccountList, error) {
	var list client.AccountList
	_, err := c.tenant.Ledger.Read(ctx, func(s *decide.State) error {
		if _, err := decide.AuthorizeAccounts(s, c.actor()); err != nil {
			return err
		}
		list.Accounts = []client.Account{{Name: s.Name, CreatedAt: s.Credentials()[0].CreatedAt}}
		others := s.Accounts()
		for _, name := range slices.Sorted(maps.Keys(others)) {
			list.Accounts = append(list.Accounts, client.Account{Name: name, CreatedAt: others[name]})
		}
		return nil
	})
	return list, err
}

// CreateAccount makes an account, and returns its first admin's token this
// once. The account is opened before it is listed, so a listed one always has a
// log. A request that stops between the two is finished by the next for that name.
func (c *Caller) CreateAccount(ctx context.Context, request client.AccountRequest) (client.Account, error) {
	list := command(c, decide.ListAccount, request.Name)
	if _, err := c.tenant.Ledger.Read(ctx, func(s *decide.State) error { _, err := list.Decide(s); return err }); err != nil {
		return client.Account{}, err
	}
	f, err := readNewAccount(request)
	if err != nil {
		return client.Account{}, err
	}
	opened, err := c.open(ctx, f)
	if err != nil {
		return client.Account{}, err
	}
	account := client.Account{Name: f.name, Token: f.secret}
	list.Then = func(s *decide.State) { account.CreatedAt = s.Now }
	if _, err = c.tenant.Ledger.Do(ctx, list); err == nil && !opened {
		err = c.service.takeOver(context.WithoutCancel(ctx), f)
	}
	if err != nil {
		return client.Account{}, err
	}
	return account, nil
}

// newAccount is what an account starts with.
type newAccount struct {
	name   string
	policy *policy.Policy
	secret string
	admin  decide.Token
}

func readNewAccount(request client.AccountRequest) (f newAccount, err error) {
	if err := streams.CheckAccount(request.Name); err != nil {
		return f, refusal.New(refusal.InvalidRequest, "%v.", err)
	}
	admin := cmp.Or(request.Admin, DefaultAdmin)
	if err := decide.CheckAdmin(admin); err != nil {
		return f, err
	}
	f.name = request.Name
	f.secret, f.admin = NewToken(f.name, admin, events.Admin)
	f.policy, err = policy.ParseNew([]byte(cmp.Or(request.Policy, string(policy.Starter(admin)))))
	return f, err
}

// open reports false, and writes nothing, if another request opened the account.
func (c *Caller) open(ctx context.Context, f newAccount) (opened bool, err error) {
	l, err := c.service.Prepare(ctx, f.name)
	if err != nil {
		return false, refusal.New(refusal.Unavailable, "Account %q was not made: %v. Ask again once that is put right.", f.name, err)
	}
	defer l.Close()
	_, err = l.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		return decide.Open(s, c.tenant.Ledger.Chain().PublicKey, f.policy, f.admin)
	}})
	if refusal.CodeOf(err) == refusal.NotEligible {
		return false, decide.CheckUnused(f.name, l.Head().Sequence)
	}
	return err == nil, err
}

func (s *Service) takeOver(ctx context.Context, f newAccount) error {
	t, err := s.tenant(ctx, f.name)
	if err == nil {
		_, err = t.Ledger.Do(ctx, ledger.Command{Decide: func(state *decide.State) ([]events.Event, error) {
			return decide.TakeOver(state, f.policy, f.admin)
		}})
	}
	if err != nil {
		return refusal.New(refusal.Unavailable, "Account %q was made, but its token was not (%v). Make one with `countersign token recover --account %s`, and check its policy.", f.name, err, f.name)
	}
	return nil
}

// tenant finds an account, even one that another server listed a moment ago.
func (s *Service) tenant(ctx context.Context, name string) (*tenant, error) {
	if t := s.attached(name); t != nil {
		return t, nil
	}
	if streams.CheckAccount(name) != nil {
		return nil, decide.ErrUnauthenticated
	}
	if err := s.attached(decide.DefaultAccount).lookUp(ctx, func(state *decide.State) error {
		if !decide.Lists(state, name) {
			return decide.ErrUnauthenticated
		}
		return nil
	}); err != nil {
		return nil, err
	}
	if err := s.Await(ctx, name); err != nil {
		return nil, refusal.New(refusal.Unavailable, "Account %q is not running: %v. Try again later; the server's messages say more.", name, err)
	}
	return s.attached(name), nil
}

func (s *Service) attached(name string) *tenant {
	found, _ := s.accounts.Load(name)
	t, _ := found.(*tenant)
	return t
}
