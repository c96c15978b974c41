package service

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Manages reports whether the person may give and revoke access, and install a policy.
func (i Identity) Manages() bool { return decide.ToManage.Allows(i.Role) }

// Access is one credential, as a person would think of it.
type Access struct {
	client.Token
	// Kind is "token", "invitation", or an identity's provider, and Subject who its holder is there.
	Kind, Subject string
	// EnrolledWith is, for a passkey, the id of the credential whose revocation ends it too.
	EnrolledWith string
	// Current marks the one with which the reader is signed in.
	Current bool
}

// Holder is a name, and what has been done in it.
type Holder struct {
	Name  string
	Roles []events.Role
	// Decides says that the person can decide, and Unlisted that only the policy stands in the way.
	Decides, Unlisted bool
	// Person says that the name has had a credential that may sign in, and Reader that it is the reader's.
	Person, Reader bool
	// Usable is the name's ways in. Ended is those that expired or were replaced, whose orders stand until they are revoked.
	Usable, Ended []Access
	// Made is the usable credentials that the person gave to other names.
	Made []Access
}

// EndingWith lists one of the name's credentials, and the passkeys that revoking it ends too.
func (h Holder) EndingWith(id string) (list []Access) {
	for _, access := range slices.Concat(h.Usable, h.Ended) {
		if access.ID == id {
			list = slices.Insert(list, 0, access)
		} else if access.EnrolledWith == id {
			list = append(list, h.EndingWith(access.ID)...)
		}
	}
	return list
}

// People is who has access to an account.
type People struct {
	// People and Programs have a usable credential. Former have none, but one to revoke or one that they gave.
	People, Programs, Former []Holder
	Invitations              []Invitation
	// Absent is the policy's operators who have no way to decide and no invitation.
	Absent []string
	// Revoked is the latest credentials to be revoked, newest first, out of AllRevoked.
	Revoked    []Access
	AllRevoked int
	// Warning says if the last admin's credential will end.
	Warning string
}

const revokedShown = 20

// People lists who has access, and who gave it.
func (c *Caller) People(ctx context.Context) (People, error) {
	return get(ctx, c, decide.ToReadAll, func(s *decide.State) People {
		people, holders := People{Warning: decide.LastAdminWarning(s, time.Time{})}, c.holders(s)
		present := map[string]bool{}
		for _, name := range slices.Sorted(maps.Keys(holders)) {
			switch h := *holders[name]; {
			case len(h.Roles) > 0 && h.Person:
				people.People, present[name] = append(people.People, h), h.Decides
			case len(h.Roles) > 0:
				people.Programs = append(people.Programs, h)
			case len(h.Ended)+len(h.Made) > 0:
				people.Former = append(people.Former, h)
			}
		}
		for _, credential := range s.Credentials() {
			if decide.InvitationOpen(s, credential) {
				people.Invitations, present[credential.Name] = append(people.Invitations, c.showInvitation(s, credential)), true
			} else if !credential.Live() && !decide.IsInvitation(credential) {
				people.Revoked = append(people.Revoked, c.access(s, credential))
			}
		}
		slices.SortStableFunc(people.Revoked, func(a, b Access) int { return b.RevokedAt.Compare(a.RevokedAt) })
		people.AllRevoked, people.Revoked = len(people.Revoked), people.Revoked[:min(len(people.Revoked), revokedShown)]
		people.Absent = slices.DeleteFunc(slices.Clone(s.Policy.Limits.Operators), func(name string) bool { return present[name] })
		return people
	})
}

// AccessOf returns one name's credentials, and those that it gave.
func (c *Caller) AccessOf(ctx context.Context, name string) (holder Holder, err error) {
	_, err = c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		found := c.holders(s)[name]
		if found == nil {
			return refusal.New(refusal.NotFound, "Nobody here has the name %.128q. See People.", name)
		}
		holder = *found
		return nil
	})
	return holder, err
}

func (c *Caller) holders(s *decide.State) map[string]*Holder {
	holders := map[string]*Holder{}
	of := func(name string) *Holder {
		if holders[name] == nil {
			holders[name] = &Holder{Name: name, Reader: name == c.credential.Name}
		}
		return holders[name]
	}
	for _, credential := range s.Credentials() {
		h, access := of(credential.Name), c.access(s, credential)
		h.Person = h.Person || decide.ToSignIn.Allows(credential.Role)
		switch {
		case !decide.Removable(s, credential):
		case access.Ended:
			h.Ended = append(h.Ended, access)
		default:
			h.Usable = append(h.Usable, access)
			if by := credential.CreatedBy; by != "" && by != h.Name {
				of(by).Made = append(of(by).Made, access)
			}
			if !decide.IsInvitation(credential) {
				h.Decides, h.Unlisted = h.Decides || decide.Decides(s, credential), h.Unlisted || unlisted(s, credential)
				if !slices.Contains(h.Roles, credential.Role) {
					h.Roles = append(h.Roles, credential.Role)
				}
			}
		}
	}
	return holders
}

func (c *Caller) access(s *decide.State, credential projections.Credential) Access {
	access := Access{Token: presentToken(s, credential), Kind: credential.Identity.Provider, Subject: credential.Identity.Subject, Current: credential.ID == c.credential.ID}
	switch {
	case access.Kind == "":
		access.Kind = "token"
	case credential.Passkey != nil:
		access.Subject, access.EnrolledWith = "", credential.Passkey.EnrolledWith
	case decide.IsInvitation(credential):
		access.Subject, access.Ended = "", !decide.InvitationOpen(s, credential)
	case access.Kind == decide.SignOnProvider:
		access.Subject = strings.TrimPrefix(access.Subject, c.service.SignOnIssuer+issuerEnd)
	}
	return access
}

func unlisted(s *decide.State, c projections.Credential) bool {
	return decide.ToDecide.Allows(c.Role) && !decide.Decides(s, c)
}

// Remove revokes the credentials that a page listed. AllOf is as in [decide.Removal].
func (c *Caller) Remove(ctx context.Context, ids []string, allOf string) error {
	_, err := c.tenant.Ledger.Do(ctx, c.withdraws(command(c, decide.Remove, decide.Removal{IDs: ids, AllOf: allOf})))
	return err
}

// LetDecide installs the policy with one more name among its operators. Only one policy can wait
// for a signed rule's people, so it adds to one that only adds operators, and displaces no other.
func (c *Caller) LetDecide(ctx context.Context, name string) (client.PolicyVersion, error) {
	var source, etag string
	_, err := c.read(ctx, decide.ToManage, func(s *decide.State) error {
		source, etag = s.Policy.Source, decide.ETag(s.Policy.Source)
		for _, change := range decide.UnrefusedChanges(s) {
			if change.Kind != events.ChangeOfPolicy || slices.Contains(s.Policy.Limits.Operators, name) {
				continue
			}
			if !policy.OnlyAddsOperators(source, change.Source) {
				return refusal.New(refusal.NotEligible, "Another policy is waiting, as change %d, and adding an operator would drop it. Let them decide once it has been settled.", change.Change)
			}
			source = change.Source
		}
		return nil
	})
	if err == nil {
		source, err = policy.AddOperator(source, name)
	}
	if err != nil {
		return client.PolicyVersion{}, err
	}
	return c.SetPolicy(ctx, []byte(source), etag, false)
}

// Link lets a person be reached, and decide, at an identity in a chat or by email.
func (c *Caller) Link(ctx context.Context, name, provider, subject string) error {
	identity, unread := readIdentity(client.TokenRequest{Identity: provider + ":" + subject})
	if !slices.Contains([]string{events.SlackProvider, events.EmailProvider, events.TelegramProvider}, provider) {
		unread = refusal.New(refusal.InvalidRequest, "Choose Slack, email or Telegram.")
	}
	if err := cmp.Or(decide.ToManage.Check(c.credential.Role), unread); err != nil {
		return err
	}
	_, token := NewToken(c.tenant.Name, name, events.Operator)
	token.Identity = identity
	_, err := c.tenant.Ledger.Do(ctx, command(c, decide.LinkIdentity, token))
	return err
}
