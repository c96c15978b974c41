package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Passkey is a key that the log enrolled.
type Passkey struct {
	// Credential is its id in the log.
	Credential   string    `json:"credential"`
	Name         string    `json:"name"`
	Fingerprint  string    `json:"fingerprint"`
	RelyingParty string    `json:"relying_party"`
	EnrolledAt   time.Time `json:"enrolled_at"`
	// Counts says how its signatures came to count: "enrolment" while no rule was
	// signed, "signatures" or "waiting". It is empty if they never did.
	Counts     string `json:"counts,omitzero"`
	Signatures int    `json:"signatures"`
	Revoked    bool   `json:"revoked,omitzero"`
}

// TrustedPasskey is an auditor's word that a key is a person's.
type TrustedPasskey struct{ Name, Fingerprint string }

// signing is the verifier's own account of passkeys and of the changes that wait.
type signing struct {
	// trusted is nil if the auditor takes the log's word.
	trusted  []TrustedPasskey
	passkeys []Passkey
	waiting  map[int64]*change
	changes  int64
	// accepted is the policy that the event before has let in.
	accepted *change
	// waited describes each policy or change of records that took effect with too few signatures.
	waited    []string
	restored  time.Time
	approvals int
}

func (s *signing) passkey(id string) *Passkey {
	if i := slices.IndexFunc(s.passkeys, func(k Passkey) bool { return k.Credential == id }); i >= 0 {
		return &s.passkeys[i]
	}
	return nil
}

// enrol covers a credential that is a passkey, or claims to be.
func (a *audit) enrol(e events.TokenIssued) error {
	if e.Passkey == nil {
		return nil
	}
	with, fingerprint := a.Credential(e.Passkey.EnrolledWith), e.Passkey.Fingerprint()
	switch {
	case e.Identity.Provider != events.PasskeyProvider || e.Replaces != "":
		return errors.New("a passkey has an identity with the provider passkey, and replaces nothing")
	case a.checkSignedIn(with.ID) != nil || with.Name != e.Name || with.Role != e.Role || e.By != e.Name || !with.ExpiresAt.Equal(e.ExpiresAt):
		return fmt.Errorf("it was not enrolled by %q with a usable credential of the same role and expiry", e.Name)
	case slices.ContainsFunc(a.signing.passkeys, func(k Passkey) bool { return k.Fingerprint == fingerprint }):
		return errors.New("its key has been enrolled before")
	}
	a.signing.passkeys = append(a.signing.passkeys, Passkey{Credential: e.ID, Name: e.Name, Fingerprint: fingerprint, RelyingParty: e.Passkey.RelyingParty, EnrolledAt: a.now})
	if err := e.Passkey.CheckKey(); err != nil || len(a.Policy.Limits.Signed) > 0 {
		return err
	}
	return a.signing.count(e.ID, "enrolment")
}

// count lets a passkey's signatures count, unless the auditor does not know it for its holder's.
func (s *signing) count(id, how string) error {
	key := s.passkey(id)
	if s.trusted != nil && !slices.Contains(s.trusted, TrustedPasskey{key.Name, key.Fingerprint}) {
		return fmt.Errorf("it lets the passkey %s sign as %q, and that is not among the trusted passkeys", key.Fingerprint, key.Name)
	}
	key.Counts = how
	return nil
}

// checkAssertion covers a signature by the passkey that an event names as its credential.
func (a *audit) checkAssertion(credential, about, id, digest string, assertion events.Assertion) error {
	key := a.signing.passkey(credential)
	switch {
	case key == nil:
		return errors.New("it is signed, and its credential is no passkey")
	case key.Counts == "":
		return fmt.Errorf("the passkey %s of %q does not count", key.Fingerprint, key.Name)
	case !assertion.ExpiresAt.After(a.now) || assertion.ExpiresAt.Sub(a.now) > longestApproval:
		return fmt.Errorf("its signature expires at %s, which is not within the day that follows", stamp(assertion.ExpiresAt))
	}
	statement := events.Statement{About: about, Account: a.Name, ID: id, Digest: digest, ExpiresAt: assertion.ExpiresAt, Restored: a.signing.restored}
	if err := a.Credential(credential).Passkey.Check(statement, assertion); err != nil {
		return fmt.Errorf("the signature of %q fails: %w", key.Name, err)
	}
	key.Signatures++
	return nil
}

func (a *audit) checkSignedApproval(e events.Approved) error {
	switch {
	case e.Assertion == nil:
		return nil
	case e.Basis != events.BasisOperator:
		return errors.New("only a person's approval is signed")
	case !e.ExpiresAt.Equal(e.Assertion.ExpiresAt):
		return errors.New("it does not expire when its signature says")
	}
	a.signing.approvals++
	return a.checkAssertion(e.Credential, "order", e.Order, e.Digest, *e.Assertion)
}

func (a *audit) checkSignedMandate(e events.MandateApproved) error {
	if e.Assertion == nil {
		return nil
	}
	a.signing.approvals++
	return a.checkAssertion(e.Credential, "mandate", e.Mandate, e.Digest, *e.Assertion)
}

func wantsSignatures(needs []events.Need) bool {
	return slices.ContainsFunc(needs, func(need events.Need) bool { return need.Signed })
}

// checkSignatures is [checkNeeds] for an order. If any of its rules is signed, only signed approvals count.
func checkSignatures(needs []events.Need, current []events.Approved) error {
	if !wantsSignatures(needs) {
		return checkNeeds(needs, current)
	}
	signed := slices.DeleteFunc(slices.Clone(current), func(e events.Approved) bool { return e.Assertion == nil })
	if err := checkNeeds(needs, signed); err != nil {
		return fmt.Errorf("counting only those that are signed, %w", err)
	}
	return nil
}

func sameNeed(x, y events.Need) bool {
	return cmp.Or(cmp.Compare(x.Rule, y.Rule), x.Approvers-y.Approvers, slices.Compare(x.From, y.From)) == 0 && x.Signed == y.Signed
}
