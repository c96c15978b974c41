package decide

import (
	"cmp"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// MandateNow returns a mandate as it stands at this moment.
func MandateNow(s *State, m *state.Mandate) *state.Mandate {
	if m.Ended != "" || s.Now.Before(m.ExpiresAt) {
		return m
	}
	expired := *m
	expired.Mandate = m.At(s.Now)
	return &expired
}

// HoldersOf lists the agents that may see a mandate: its holder and those of its ancestors.
func HoldersOf(s *State, m *state.Mandate) (agents []string) {
	for _, link := range s.Chain(m) {
		agents = append(agents, link.Agent)
	}
	return agents
}

// SeesMandate reports whether a credential that may read orders may read a mandate.
func SeesMandate(s *State, reader projections.Credential, m *state.Mandate) bool {
	return reader.Role != events.Agent || slices.Contains(HoldersOf(s, m), reader.Name)
}

// FindMandate returns a mandate that the reader may see, as it stands now. Any
// other is refused as if it did not exist.
func FindMandate(s *State, reader projections.Credential, id string) (*state.Mandate, error) {
	m := s.Mandate(id)
	if m == nil || !SeesMandate(s, reader, m) {
		return nil, refusal.New(refusal.NotFound, "There is no mandate %.64q. Give the whole id, as `countersign mandate list --json` shows it.", id)
	}
	return MandateNow(s, m), nil
}

func heldMandate(s *State, agent projections.Credential, id string) (*state.Mandate, error) {
	m, err := FindMandate(s, agent, id)
	if err == nil && m.Agent != agent.Name {
		err = refusal.New(refusal.Forbidden, "%s holds mandate %s, and only its holder can finish it or hand it on. Use one of your own, or revoke it.", m.Agent, m.ID)
	}
	return m, err
}

// decidableRoot returns the operator behind a command and the root that it names.
func decidableRoot(s *State, actor Actor, id string) (projections.Credential, *state.Mandate, error) {
	person, err := operator(s, actor)
	if err != nil {
		return person, nil, err
	}
	m, err := FindMandate(s, person, id)
	if err == nil && m.Parent != "" {
		err = refusal.New(refusal.NotEligible, "Mandate %s was handed on, and rests on the approvals of mandate %s. Decide on that one, or revoke this.", m.ID, rootOf(s, m).ID)
	}
	return person, m, err
}

func rootOf(s *State, m *state.Mandate) *state.Mandate {
	chain := s.Chain(m)
	return chain[len(chain)-1]
}

func sameTerms(m *state.Mandate, digest string) error {
	switch {
	case digest == "":
		return refusal.New(refusal.InvalidRequest, "digest is missing. Read the mandate, and give its digest to say which terms you saw.")
	case digest != m.Digest:
		return refusal.New(refusal.DigestMismatch, "That is not the digest of mandate %s, so you may have seen other terms. Read the mandate again and give its whole digest.", m.ID)
	}
	return nil
}

func mandateNotEligible(m *state.Mandate, done string) error {
	advice := "Read it again to see where it stands."
	if m.SupersededBy != "" {
		advice = "Look at mandate " + m.SupersededBy + ", which replaced it."
	}
	return refusal.New(refusal.NotEligible, "Mandate %s is %s, so it cannot be %s. %s", m.ID, m.Status, done, advice)
}

// MandateApproval is one person's yes to the terms that they saw.
type MandateApproval struct {
	Mandate, Digest string
	// Message names the chat message that says so, which acts only once.
	Message string
	// WrittenAt is when that was written. One that is too old to approve an order approves no mandate.
	WrittenAt time.Time
	// Signature is nil for an approval that is not signed, which answers no signed rule.
	Signature *Signature
	// Shown is set for a page's button.
	Shown *ShownMandate
}

// ShownMandate is what a page showed of a mandate, apart from its terms.
type ShownMandate struct{ Approvers []string }

// check refuses an approval that comes after one which the page did not show, since together they may let more go.
func (shown *ShownMandate) check(s *State, m *state.Mandate, name string) error {
	if shown == nil {
		return nil
	}
	for _, a := range MandateApprovers(s, m) {
		if a.By != name && !slices.Contains(shown.Approvers, a.By) {
			return refusal.New(refusal.NotEligible, "%s approved the mandate since it was shown, so yours may let more go, and you did not approve it. Read it again, and approve it if you still mean to.", a.By)
		}
	}
	return nil
}

// ApproveMandate adds a person's approval. The first makes the mandate ACTIVE,
// and each lets it take the waiting drafts that it then covers.
func ApproveMandate(s *State, actor Actor, c MandateApproval) ([]events.Event, error) {
	person, m, err := decidableRoot(s, actor, c.Mandate)
	if err != nil {
		return nil, err
	}
	heard := c.Message != "" && slices.ContainsFunc(m.Approvals, func(a projections.MandateApproval) bool { return a.Message == c.Message })
	if err := sameTerms(m, c.Digest); err != nil || heard {
		return nil, err
	}
	if !m.Status.Open() {
		return nil, mandateNotEligible(m, "approved")
	}
	if !c.WrittenAt.IsZero() && s.Now.Sub(c.WrittenAt) >= s.Rules.ApprovalTTL {
		return nil, refusal.New(refusal.NotEligible, "That was written at %s, which is too long ago. Look at the mandate again, and approve it anew.", c.WrittenAt.UTC().Format(time.RFC3339))
	}
	if writtenBeforeRestore(s, c.WrittenAt) {
		return nil, refusal.New(refusal.NotEligible, "That was written before the account was restored from a backup, so it may be about a mandate that was lost. Look at this one, and approve it anew.")
	}
	approved := events.MandateApproved{Mandate: m.ID, Digest: m.Digest, By: person.Name, Credential: person.ID, Policy: s.Policy.Version, Message: c.Message}
	if c.Signature != nil {
		key, err := signer(s, person, "mandate", m.ID, m.Digest, c.Signature)
		if err != nil {
			return nil, err
		}
		approved.Credential, approved.Assertion = key.ID, &c.Signature.Assertion
	}
	var list []events.Event
	if !approvedBy(s, m, person.Name) || c.Signature != nil && !signedBy(s, m, person.Name) {
		if err := c.Shown.check(s, m, person.Name); err != nil {
			return nil, err
		}
		list = one(approved)
	}
	return andThen(s, list, func() ([]events.Event, error) { return TakeWaiting(s, m.ID) })
}

// MandateApprovers lists the approvals of a mandate's root that stand today.
func MandateApprovers(s *State, m *state.Mandate) (standing []projections.Approval) {
	for _, a := range rootOf(s, m).Approvals {
		if slices.Contains(s.Policy.Limits.Operators, a.By) && s.Credential(a.Credential).Live() {
			standing = append(standing, projections.Approval{Approved: events.Approved{By: a.By, Assertion: a.Assertion}, At: a.At})
		}
	}
	return standing
}

func approvedBy(s *State, m *state.Mandate, name string) bool {
	return slices.ContainsFunc(MandateApprovers(s, m), func(a projections.Approval) bool { return a.By == name })
}

func signedBy(s *State, m *state.Mandate, name string) bool {
	return slices.ContainsFunc(MandateApprovers(s, m), func(a projections.Approval) bool { return a.By == name && a.Assertion != nil })
}

// MandateObjection is a no to a mandate.
type MandateObjection struct {
	Mandate, Reason string
}

// DeclineMandate closes a draft. The agent is told the reason.
func DeclineMandate(s *State, actor Actor, c MandateObjection) ([]events.Event, error) {
	person, m, err := decidableRoot(s, actor, c.Mandate)
	switch err := cmp.Or(err, checkProse("reason", c.Reason)); {
	case err != nil || m.Status == events.MandateStatusDeclined:
		return nil, err
	case m.Status == events.MandateStatusDraft:
		return one(events.MandateDeclined{Mandate: m.ID, By: person.Name, Reason: c.Reason}), nil
	case m.Status.Open():
		return nil, refusal.New(refusal.NotEligible, "Mandate %s is %s, and only a draft can be declined. Revoke it instead.", m.ID, m.Status)
	}
	return nil, mandateNotEligible(m, "declined")
}

// RevokeMandate ends a mandate and its descendants, for an operator, its holder
// or an ancestor's holder. Those are the only agents that can find it.
func RevokeMandate(s *State, actor Actor, c MandateObjection) ([]events.Event, error) {
	revoker, err := Authorize(s, actor, ToAct)
	if err != nil {
		revoker, err = operator(s, actor)
	}
	if err := cmp.Or(err, checkProse("reason", c.Reason)); err != nil {
		return nil, err
	}
	switch m, err := FindMandate(s, revoker, c.Mandate); {
	case err != nil || m.Status == events.MandateStatusRevoked:
		return nil, err
	case !revocable(m):
		return nil, mandateNotEligible(m, "revoked")
	default:
		return one(events.MandateRevoked{Mandate: m.ID, By: revoker.Name, Withdrawn: revoker.Role == events.Agent, Reason: c.Reason}), nil
	}
}

// revocable includes a FINISHED mandate whose approved orders have yet to go.
func revocable(m *state.Mandate) bool { return m.Ended == "" && (m.Status.Open() || m.OpenOrders > 0) }

// FinishMandate is the holder's word that the job is done. It is no error if
// the mandate has closed meanwhile, since that covers no new order either.
func FinishMandate(s *State, actor Actor, id string) ([]events.Event, error) {
	agent, err := Authorize(s, actor, ToAct)
	if err != nil {
		return nil, err
	}
	m, err := heldMandate(s, agent, id)
	if err != nil || !m.Status.Open() {
		return nil, err
	}
	return one(events.MandateFinished{Mandate: m.ID}), nil
}
