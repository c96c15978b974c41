package decide

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// DefaultAccount is the first account. Its log lists the others, and its admins make them.
const DefaultAccount = "default"

// maxAccounts bounds the accounts, the default among them, since every process runs them all.
const maxAccounts = 256

var toManageAccounts = Right{"make or list accounts", []events.Role{events.Admin}}

// AuthorizeAccounts returns the actor's credential, if it is an admin's of the default account.
func AuthorizeAccounts(s *State, actor Actor) (projections.Credential, error) {
	admin, err := Authorize(s, actor, toManageAccounts)
	if admin.UsableAt(s.Now) && s.Name != DefaultAccount {
		err = refusal.New(refusal.Forbidden, "Only an admin of the account %q can make or list accounts. Use a token of that account.", DefaultAccount)
	}
	return admin, err
}

// Lists reports whether the default account's log knows of an account.
func Lists(s *State, name string) bool {
	_, listed := s.Accounts()[name]
	return listed || name == DefaultAccount
}

// ListAccount makes an opened account exist. Of any number of requests for one
// name it accepts one, and only that one's caller may be given a token.
func ListAccount(s *State, actor Actor, name string) ([]events.Event, error) {
	admin, err := AuthorizeAccounts(s, actor)
	switch {
	case err != nil:
		return nil, err
	case Lists(s, name):
		return nil, refusal.New(refusal.NotEligible, "Account %q already exists. Choose another name; if its admin's token was lost, make one with `countersign token recover --account %s`.", name, name)
	case len(s.Accounts())+1 >= maxAccounts:
		return nil, refusal.New(refusal.TooMany, "The service has %d accounts, which is the limit. Run another service for more.", maxAccounts)
	}
	return one(events.AccountCreated{Name: name, By: admin.Name}), nil
}

// CheckUnused refuses an unlisted account whose log has gone past the commit
// that opened it. That one has had an owner, and is not a new account's to take.
func CheckUnused(name string, sequence uint64) error {
	if sequence > 1 {
		return refusal.New(refusal.NotEligible, "The broker already holds the history of an account %q. Choose another name.", name)
	}
	return nil
}

// TakeOver gives an account that another request opened to the request that
// listed it. The first token was shown to nobody, and is revoked.
func TakeOver(s *State, first *policy.Policy, admin Token) ([]events.Event, error) {
	issued, err := issue(s, admin, "")
	if err != nil {
		return nil, err
	}
	list := []events.Event{issued, events.TokenRevoked{ID: s.Credentials()[0].ID, By: admin.Name}}
	if first.Source != s.Policy.Source {
		raised := raises(s, first)
		list = append(list, events.PolicySet{Version: s.Policy.Version + 1, Source: first.Source, Limits: first.Limits, Raised: raised, By: admin.Name})
	}
	return list, nil
}

// CheckAdmin refuses a name that cannot be on an account's first token.
func CheckAdmin(name string) error { return checkName("admin", name) }
