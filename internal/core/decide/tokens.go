package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
	"github.com/countersign-ledger/countersign/projections"
)

// Token is a credential to be issued. The rules never see the secret itself.
type Token struct {
	Hash string
	Name string
	Role events.Role
	// Identity is set if an outside provider vouches for the holder.
	Identity events.Identity
	// TTL is 0 for a credential that never expires, or lasts as long as the one that it replaces did.
	TTL time.Duration
	// Replaces is the id of a credential that ends as this one is made.
	Replaces string
}

// ID is the credential's public name.
func (t Token) ID() string { return t.Hash[:16] }

var providerName, subjectText = pattern.Lazy(`^[a-z][a-z0-9_-]{0,31}$`), pattern.Lazy(`^[!-~]{1,512}$`)

var roles = []events.Role{events.Agent, events.Operator, events.Auditor, events.Feed, events.Admin}

// IssueToken makes a credential.
func IssueToken(s *State, actor Actor, token Token) ([]events.Event, error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil {
		return nil, err
	}
	issued, err := issue(s, token, admin.Name)
	return one(issued), err
}

// IssueTokenOnce is [IssueToken], but for [LinkLife] a repeat with the same secret changes nothing.
func IssueTokenOnce(s *State, actor Actor, token Token) ([]events.Event, error) {
	if made := s.CredentialByHash(token.Hash); made.UsableAt(s.Now) && s.Now.Before(made.CreatedAt.Add(LinkLife)) {
		_, err := Authorize(s, actor, ToManage)
		return nil, err
	}
	return IssueToken(s, actor, token)
}

// LinkIdentity is [IssueToken] for an outside identity of someone who can decide. It expires
// when the last of their other credentials does. Linking it again changes nothing.
func LinkIdentity(s *State, actor Actor, token Token) ([]events.Event, error) {
	if _, err := Authorize(s, actor, ToManage); err != nil || s.CredentialByIdentity(token.Identity, s.Now).Name == token.Name && token.Name != "" {
		return nil, err
	}
	own := slices.DeleteFunc(s.Credentials(), func(c projections.Credential) bool { return c.Name != token.Name || IsInvitation(c) || !Decides(s, c) })
	if len(own) == 0 {
		return nil, refusal.New(refusal.NotEligible, "%.128q cannot decide, and questions go only to those who can. Invite them or let them decide first.", token.Name)
	}
	if !slices.ContainsFunc(own, func(c projections.Credential) bool { return c.ExpiresAt.IsZero() }) {
		for _, c := range own {
			token.TTL = max(token.TTL, c.ExpiresAt.Sub(s.Now))
		}
	}
	return IssueToken(s, actor, token)
}

// Recover makes a credential with no actor. Only the holder of the signing
// key can commit it, which is its authority.
func Recover(s *State, token Token) ([]events.Event, error) {
	if s.Policy.Version == 0 {
		return nil, refusal.New(refusal.NotFound, "Account %q has not been opened. Start `countersign serve` once.", s.Name)
	}
	issued, err := issue(s, token, "")
	return one(issued), err
}

func issue(s *State, token Token, by string) (events.TokenIssued, error) {
	issued := events.TokenIssued{ID: token.ID(), Hash: token.Hash, Name: token.Name, Role: token.Role, Identity: token.Identity, Replaces: token.Replaces, By: by}
	old := s.Credential(token.Replaces)
	if token.TTL == 0 && !old.ExpiresAt.IsZero() {
		token.TTL = old.ExpiresAt.Sub(old.CreatedAt)
	}
	if token.TTL != 0 {
		issued.ExpiresAt = s.Now.Add(token.TTL)
	}
	switch {
	case !slices.Contains(roles, token.Role):
		return issued, refusal.New(refusal.InvalidRequest, "%.40q is not a role. Choose agent, operator, auditor, feed or admin.", token.Role)
	case s.Credential(issued.ID).ID != "":
		return issued, refusal.New(refusal.NotEligible, "Credential %s already exists. Make another.", issued.ID)
	}
	return issued, cmp.Or(checkName("name", token.Name), checkReplaced(token, old), checkIdentity(s, token))
}

func checkReplaced(token Token, old projections.Credential) error {
	switch {
	case token.Replaces == "":
	case old.ID == "":
		return refusal.New(refusal.NotFound, "replaces is not the id of any token. Give the whole id, as `countersign token list` shows it, and not the secret.")
	case !old.Live():
		return refusal.New(refusal.NotEligible, "Token %s was revoked, and its orders stay held whatever replaces it. Make a token that replaces none.", old.ID)
	case old.ReplacedBy != "":
		return refusal.New(refusal.NotEligible, "Token %s has already been replaced by %s. Replace that one.", old.ID, old.ReplacedBy)
	case old.Name != token.Name || old.Role != token.Role:
		return refusal.New(refusal.InvalidRequest, "Token %s is %s's, with the role %s. Give its replacement the same name and role.", old.ID, old.Name, old.Role)
	case old.Identity.Provider != token.Identity.Provider:
		return refusal.New(refusal.InvalidRequest, "A secret is replaced by a secret, and an identity by one with the same provider. Token %s is %s.", old.ID, cmp.Or(old.Identity.String(), "a secret"))
	}
	return nil
}

func checkIdentity(s *State, token Token) error {
	if token.Identity == (events.Identity{}) {
		return nil
	}
	switch holder := s.CredentialByIdentity(token.Identity, s.Now); {
	case !providerName(token.Identity.Provider) || !subjectText(token.Identity.Subject):
		return refusal.New(refusal.InvalidRequest, "An identity is PROVIDER:SUBJECT, such as slack:U123: a name in lower case, and the person's id there, in ASCII with no spaces.")
	case token.Identity.Provider == events.PasskeyProvider:
		return refusal.New(refusal.InvalidRequest, "Only its holder enrols a passkey, on their own page in the inbox.")
	case token.Identity.Provider == events.InvitationProvider:
		return refusal.New(refusal.InvalidRequest, "An invitation is made on the inbox's page People.")
	case token.Role != events.Operator && (token.Identity.Provider != SignOnProvider || !ToSignIn.Allows(token.Role)):
		return refusal.New(refusal.InvalidRequest, "An outside identity is one person's, with the role operator. One for single sign-on may also be an auditor's or an admin's.")
	case holder.ID != "" && holder.ID != token.Replaces:
		return refusal.New(refusal.NotEligible, "That identity is already %s. Revoke or replace credential %s.", holder.Name, holder.ID)
	}
	return nil
}

// TokenChoice picks one credential by id, or all of one name.
type TokenChoice struct {
	ID, Name string
}

// Among lists the credentials that are picked.
func (c TokenChoice) Among(s *State) []projections.Credential {
	return slices.DeleteFunc(s.Credentials(), func(credential projections.Credential) bool {
		return credential.ID != c.ID && credential.Name != c.Name
	})
}

// RevokeTokens ends credentials. What they proposed and approved stops counting,
// even if they had expired or been replaced, and the passkeys that they enrolled end too.
func RevokeTokens(s *State, actor Actor, choice TokenChoice) ([]events.Event, error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil {
		return nil, err
	}
	chosen := withPasskeys(s, choice.Among(s))
	if len(chosen) == 0 {
		return nil, refusal.New(refusal.NotFound, "No token has the id or name %.128q. See `countersign token list`.", choice.ID+choice.Name)
	}
	// The admin's own goes last, since each revocation needs it live.
	if own := slices.Index(chosen, admin); own >= 0 {
		chosen = append(slices.Delete(chosen, own, own+1), admin)
	}
	var list []events.Event
	for _, credential := range chosen {
		if credential.Live() {
			list = append(list, events.TokenRevoked{ID: credential.ID, By: admin.Name})
		}
	}
	return list, nil
}

// RevokeReplaced is [RevokeAgain] for credentials known to have been replaced.
// It leaves alone those whose replacement the restored log has too.
func RevokeReplaced(s *State, ids []string) []events.Event {
	return RevokeAgain(s, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !s.Credential(id).UsableAt(s.Now) }))
}
