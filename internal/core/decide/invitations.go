package decide

import (
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// An invitation is a credential that nobody can present, and that the invited
// person's own replaces. So it is listed, expires, is revoked and stays ended
// after a restore as any other credential does.

const (
	// InvitationLife is how long an invitation can be accepted.
	InvitationLife = 3 * 24 * time.Hour
	// SignOnProvider is the provider of the identities that single sign-on vouches for.
	SignOnProvider = "oidc"
)

// ErrInvitationVoid answers an invitation that is forged, expired, cancelled or accepted, without saying which.
var ErrInvitationVoid = refusal.New(refusal.Unauthenticated, "This invitation has expired, was cancelled or was already used. If you accepted it, sign in. If not, tell whoever invited you.")

// IsInvitation reports whether a credential is only an invitation.
func IsInvitation(c projections.Credential) bool {
	return c.Identity.Provider == events.InvitationProvider
}

// Invitation asks to invite a person.
type Invitation struct {
	// Token has the person's name and role, and the hash of a secret that nobody keeps.
	Token Token
	// Again says that the admin means the person who already has the name.
	Again bool
}

// Invite makes an invitation. Asking again for an open one changes nothing.
func Invite(s *State, actor Actor, i Invitation) ([]events.Event, error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil {
		return nil, err
	}
	token := i.Token
	if !ToSignIn.Allows(token.Role) {
		return nil, refusal.New(refusal.InvalidRequest, "Invite a person as an operator, an auditor or an admin. A program is given a token instead.")
	}
	switch open := InvitationOf(s, token.Name); {
	case open.ID == "":
	case open.Role == token.Role && open.CreatedBy == admin.Name:
		return nil, nil
	default:
		return nil, refusal.New(refusal.NotEligible, "%s has already invited %s, as %s. Cancel that invitation first.", open.CreatedBy, open.Name, open.Role)
	}
	for _, c := range s.Credentials() {
		if !i.Again && c.UsableAt(s.Now) && !IsInvitation(c) && strings.EqualFold(c.Name, token.Name) {
			return nil, refusal.New(refusal.NotEligible, "%s already has access, and whoever accepted would act in that name. Choose another name or, for the same person, use Invite again beside theirs.", c.Name)
		}
	}
	token.TTL = InvitationLife
	issued, err := issue(s, token, admin.Name)
	issued.Identity = events.Identity{Provider: events.InvitationProvider, Subject: issued.ID}
	return one(issued), err
}

// InvitationOf returns the open invitation in a name, or the zero Credential.
func InvitationOf(s *State, name string) projections.Credential {
	for _, c := range s.Credentials() {
		if c.Name == name && InvitationOpen(s, c) {
			return c
		}
	}
	return projections.Credential{}
}

// InvitationOpen reports whether an invitation can be accepted. None outlives a
// restore, which forgets who accepted, or the revocation of any admin's credential
// of whoever made it, since that may have been in the wrong hands.
func InvitationOpen(s *State, c projections.Credential) bool {
	if !IsInvitation(c) || !c.UsableAt(s.Now) || c.CreatedAt.Before(s.Restores.Last) {
		return false
	}
	inviters := slices.DeleteFunc(s.Credentials(), func(other projections.Credential) bool {
		return other.Name != c.CreatedBy || other.Role != events.Admin || IsInvitation(other)
	})
	return slices.ContainsFunc(inviters, func(admin projections.Credential) bool { return admin.UsableAt(s.Now) }) &&
		!slices.ContainsFunc(inviters, func(admin projections.Credential) bool { return admin.RevokedAt.After(c.CreatedAt) })
}

// Acceptance is an invitation's id, which the service has checked came from its
// link, and the hash and any identity of the credential that is to take its place.
type Acceptance struct {
	Invitation, Hash string
	Identity         events.Identity
}

// Accept gives the invited person a credential, on the inviter's authority. For
// [LinkLife], asking again for the same credential changes nothing.
func Accept(s *State, a Acceptance) ([]events.Event, error) {
	invitation := s.Credential(a.Invitation)
	token := Token{Hash: a.Hash, Name: invitation.Name, Role: invitation.Role, Identity: a.Identity}
	if invitation.ReplacedBy == token.ID() && s.Now.Before(invitation.ReplacedAt.Add(LinkLife)) {
		return nil, nil
	}
	if !InvitationOpen(s, invitation) {
		return nil, ErrInvitationVoid
	}
	if holder := s.CredentialByIdentity(a.Identity, s.Now); holder.ID != "" {
		return nil, refusal.New(refusal.NotEligible, "You already have access here, as %s, so the invitation for %s is unused. Sign in with single sign-on.", holder.Name, invitation.Name)
	}
	issued, err := issue(s, token, invitation.CreatedBy)
	issued.Replaces = invitation.ID
	return one(issued), err
}
