package decide

import (
	"bytes"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

const maxPasskeys = 10 // for each person

// SigningTime is how long a person has to sign what has no expiry of its own.
const SigningTime = 10 * time.Minute

// Enrolment is a new passkey, as the person's browser gave it.
type Enrolment struct {
	// Hash is that of a secret that nobody keeps.
	Hash string
	// Subject is the authenticator's id for the key.
	Subject, RelyingParty string
	PublicKey             []byte
}

// EnrolPasskey gives the actor a passkey with their own name, role and expiry.
// While any rule is signed, its signatures count only once its change is accepted.
func EnrolPasskey(s *State, actor Actor, c Enrolment) ([]events.Event, error) {
	person, err := Authorize(s, actor, ToSignIn)
	if err != nil {
		return nil, err
	}
	key := events.Passkey{PublicKey: c.PublicKey, RelyingParty: c.RelyingParty, EnrolledWith: person.ID}
	issued := events.TokenIssued{
		ID: Token{Hash: c.Hash}.ID(), Hash: c.Hash, Name: person.Name, Role: person.Role, ExpiresAt: person.ExpiresAt,
		Identity: events.Identity{Provider: events.PasskeyProvider, Subject: c.Subject}, Passkey: &key, By: person.Name,
	}
	if err := checkNewPasskey(s, issued); err != nil {
		return nil, err
	}
	if len(s.Policy.Limits.Signed) == 0 {
		return one(issued), nil
	}
	proposed, err := proposeChange(s, events.ChangeProposed{Kind: events.ChangeOfPasskey, Digest: events.PasskeyDigest(person.Name, key), By: person.Name, Passkey: issued.ID})
	if err != nil {
		return nil, err
	}
	return append(one(issued), proposed...), nil
}

func checkNewPasskey(s *State, issued events.TokenIssued) error {
	if err := issued.Passkey.CheckKey(); err != nil {
		return refusal.New(refusal.InvalidRequest, "This passkey cannot be used: %v. Try another authenticator.", err)
	}
	if !subjectText(issued.Identity.Subject) {
		return refusal.New(refusal.InvalidRequest, "A passkey's id is from 1 to 384 bytes. Try another authenticator.")
	}
	own := 0
	for _, other := range s.Credentials() {
		switch {
		case other.Passkey == nil:
		case other.Identity == issued.Identity || bytes.Equal(other.Passkey.PublicKey, issued.Passkey.PublicKey):
			return refusal.New(refusal.NotEligible, "That passkey has been enrolled before, by %s. Make a new one.", other.Name)
		case other.Name == issued.Name && other.UsableAt(s.Now):
			own++
		}
	}
	if own >= maxPasskeys {
		return refusal.New(refusal.TooMany, "%s has %d passkeys, which is the limit. Have an admin revoke one first.", issued.Name, maxPasskeys)
	}
	return nil
}

// withPasskeys adds to some credentials the passkeys that were enrolled with
// them, or with those that they replaced. Their holder would otherwise keep a way in.
func withPasskeys(s *State, chosen []projections.Credential) []projections.Credential {
	all := s.Credentials()
	for i := 0; i < len(chosen); i++ {
		for _, key := range all {
			if key.Passkey != nil && succeeds(s, chosen[i].ID, key.Passkey.EnrolledWith) && !slices.Contains(chosen, key) {
				chosen = append(chosen, key)
			}
		}
	}
	return chosen
}

// succeeds reports whether a credential is an earlier one, or has taken its place.
func succeeds(s *State, id, earlier string) bool {
	for earlier != "" && earlier != id {
		earlier = s.Credential(earlier).ReplacedBy
	}
	return earlier == id
}

// PasskeyBy returns the passkey that an authenticator knows by an id, even if it has ended, or the zero Credential.
func PasskeyBy(s *State, subject string) projections.Credential {
	for _, c := range s.Credentials() {
		if c.Passkey != nil && c.Identity.Subject == subject {
			return c
		}
	}
	return projections.Credential{}
}

// UsePasskey spends the ticket with which a passkey signs in. One that was enrolled through
// single sign-on cannot, or it would let in a person whom the provider has shut out.
func UsePasskey(s *State, t Ticket) ([]events.Event, error) {
	if key := s.Credential(string(t.Actor)).Passkey; key == nil || s.Credential(key.EnrolledWith).Identity.Provider == SignOnProvider {
		return nil, refusal.New(refusal.Unauthenticated, "That passkey signs approvals only. Continue with single sign-on.")
	}
	return UseTicket(s, t)
}

// SigningKeys lists the passkeys with which a person can sign today.
func SigningKeys(s *State, name string) []projections.Credential {
	return slices.DeleteFunc(s.Credentials(), func(key projections.Credential) bool {
		return key.Name != name || !s.PasskeyCounts(key.ID) || !Decides(s, key)
	})
}

// Signature is a person's assertion, and the authenticator's id for the key that made it.
type Signature struct {
	Subject string
	events.Assertion
}

// StatementOf is what a person signs in this account, of an order, a mandate or a change.
func StatementOf(s *State, about, id, digest string, expires time.Time) events.Statement {
	return events.Statement{About: about, Account: s.Name, ID: id, Digest: digest, ExpiresAt: expires, Restored: s.Restores.Last}
}

// signer returns the passkey that made a signature, if it counts and is the person's own.
func signer(s *State, person projections.Credential, about, id, digest string, c *Signature) (projections.Credential, error) {
	key := PasskeyBy(s, c.Subject)
	switch {
	case key.Name != person.Name || !Decides(s, key):
		return key, refusal.New(refusal.Forbidden, "That is not a passkey with which %s may decide. Use another, or enrol one on your page in the inbox.", person.Name)
	case !s.PasskeyCounts(key.ID):
		return key, refusal.New(refusal.Forbidden, "That passkey does not count yet. It must be signed for, or wait 72 hours with nobody refusing it; see Changes in the inbox.")
	case !s.Now.Before(c.ExpiresAt) || c.ExpiresAt.Sub(s.Now) > policy.MaxApprovalTTL:
		return key, refusal.New(refusal.NotEligible, "The signature has expired, or would last more than a day. Sign again.")
	}
	if err := key.Passkey.Check(StatementOf(s, about, id, digest, c.ExpiresAt), c.Assertion); err != nil {
		return key, refusal.New(refusal.Forbidden, "The signature is refused: %v. Open the page again, and sign there.", err)
	}
	return key, nil
}

// signedRule names a rule that wants signatures, if one does. Every approval of its order must then be signed.
func signedRule(needs []events.Need) string {
	for i := range needs {
		if needs[i].Signed {
			return needs[i].Rule
		}
	}
	return ""
}

// Unsigned is the refusal of an approval that had to be signed, to which the service adds where.
type Unsigned struct{ Refusal *refusal.Error }

func (u *Unsigned) Error() string { return u.Refusal.Error() }

func (u *Unsigned) Unwrap() error { return u.Refusal }

// signApproval completes a person's approval with their signature, or refuses it for want of one.
func (r *recheck) signApproval(person projections.Credential, approved *events.Approved, c Approval) error {
	switch rule := signedRule(r.verdict.Needs); {
	case c.Signature != nil:
		key, err := signer(r.State, person, "order", approved.Order, approved.Digest, c.Signature)
		approved.Credential, approved.ExpiresAt, approved.Assertion = key.ID, c.Signature.ExpiresAt, &c.Signature.Assertion
		return err
	case rule != "" && c.supposeSigned:
		approved.Assertion = &events.Assertion{}
	case rule != "":
		return &Unsigned{refusal.New(refusal.Forbidden, "The rule %s needs an approval that is signed with a passkey, so nothing was approved. Sign it on its page in the inbox.", rule)}
	}
	return nil
}

// signedAlready reports whether a signature is the one that stands. Anyone can read that in the log, so it acts only once.
func signedAlready(s *State, order *projections.Order, person string, c *Signature) bool {
	return c != nil && slices.ContainsFunc(order.Approvals, func(a projections.Approval) bool {
		return a.By == person && a.Assertion != nil && s.Credential(a.Credential).Identity.Subject == c.Subject &&
			bytes.Equal(a.Assertion.ClientData, c.ClientData) && bytes.Equal(a.Assertion.AuthenticatorData, c.AuthenticatorData)
	})
}

func signedOnly(approvals []projections.Approval, needs []events.Need) []projections.Approval {
	if signedRule(needs) == "" {
		return approvals
	}
	return without(approvals, func(a projections.Approval) bool { return a.Assertion == nil })
}

// ToSignOrder is what a person signs to approve the proposal that they saw.
func ToSignOrder(s *State, actor Actor, id, digest string) (events.Statement, error) {
	list, err := approve(s, actor, Approval{Order: id, Digest: digest, supposeSigned: true}, func(*State, *projections.Order) error { return nil })
	if err != nil {
		return events.Statement{}, err
	}
	// The margin is for a server whose clock is behind this one's.
	expires := earlier(list[0].(events.Approved).ExpiresAt, s.Now.Add(policy.MaxApprovalTTL-MaxClockSkew))
	return StatementOf(s, "order", id, digest, expires.Truncate(time.Second)), nil
}

// ToSignMandate is what a person signs to approve the terms that they saw.
func ToSignMandate(s *State, actor Actor, id, digest string) (events.Statement, error) {
	_, m, err := decidableRoot(s, actor, id)
	if err != nil {
		return events.Statement{}, err
	}
	if !m.Status.Open() {
		return events.Statement{}, mandateNotEligible(m, "approved")
	}
	return StatementOf(s, "mandate", id, digest, s.Now.Add(SigningTime).Truncate(time.Second)), sameTerms(m, digest)
}
