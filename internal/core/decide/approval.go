package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Approval is one person's yes to the proposal that they saw.
type Approval struct {
	Order, Digest string
	// TTL is 0 for the default.
	TTL time.Duration
	// Message names the chat message that says so, which acts only once.
	Message string
	// WrittenAt is when a typed message was written. Its time runs from then.
	WrittenAt time.Time
	// Comment is told to the agent.
	Comment string
	// Signature is nil for an approval that is not signed.
	Signature *Signature
	// supposeSigned tries an approval that will not be committed.
	supposeSigned bool
}

// Approve adds or renews a person's approval. The one that makes a draft's
// approvals enough reserves its amount in the same commit.
func Approve(s *State, actor Actor, c Approval) ([]events.Event, error) {
	return approve(s, actor, c, readAfresh)
}

// approve takes the check of the order's live records, which a mere preview does without.
func approve(s *State, actor Actor, c Approval, checkRecords func(*State, *projections.Order) error) ([]events.Event, error) {
	person, order, err := decidable(s, actor, c.Order)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(checkTTL(c.TTL), checkProse("comment", c.Comment), sameDigest(order, c.Digest)); err != nil || alreadyHeard(order, person.Name, c) || signedAlready(s, order, person.Name, c.Signature) {
		return nil, err
	}
	if err := approvable(s, order); err != nil {
		return nil, err
	}
	if writtenBeforeRestore(s, c.WrittenAt) {
		return nil, errNotWarnedOfRestore(order)
	}
	if err := checkRecords(s, order); err != nil {
		return nil, err
	}
	r := judged(s, order)
	if err := r.mayApprove(person.Name); err != nil {
		return nil, err
	}
	expires, err := approvalExpiry(s, c, r.defaultTTL(person.Name))
	if err != nil {
		return nil, err
	}
	approved := events.Approved{
		Order: order.ID, Digest: order.Digest, Basis: events.BasisOperator,
		By: person.Name, Credential: person.ID, Policy: s.Policy.Version,
		ExpiresAt: expires, Message: c.Message,
		AgentRevoked: !s.Credential(order.Credential).Live(), Restores: s.Restores.Count, Beyond: passedAsking(s, order),
	}
	if comment := strings.TrimSpace(c.Comment); comment != "" {
		approved.Comment = new(comment)
	}
	if err := r.signApproval(person, &approved, c); err != nil {
		return nil, err
	}
	if order.Status != events.StatusDraft {
		return one(approved), nil
	}
	if hold := firstHold(s, order); hold.Code != "" && hold.Code != HoldRecordUnread && !restsOnOldAnswer(s, order, hold.Code) {
		return nil, hold.refuseApproval()
	}
	if !r.enoughWith(approved) {
		return one(approved), nil
	}
	return []events.Event{approved, events.Reserved{Order: order.ID, Amount: order.Amount}}, nil
}

// alreadyHeard reports whether a message was acted on, or overtaken by a later
// approval of the same person's.
func alreadyHeard(order *projections.Order, person string, c Approval) bool {
	return c.Message != "" && slices.ContainsFunc(order.Approvals, func(a projections.Approval) bool {
		return a.By == person && (a.Message == c.Message || !c.WrittenAt.IsZero() && c.WrittenAt.Before(a.At.Truncate(time.Second)))
	})
}

func approvalExpiry(s *State, c Approval, defaultTTL time.Duration) (time.Time, error) {
	given := earlier(s.Now, cmp.Or(c.WrittenAt.UTC(), s.Now))
	expires := given.Add(cmp.Or(c.TTL, defaultTTL))
	if !s.Now.Before(expires) {
		return expires, refusal.New(refusal.NotEligible, "That was written at %s, and an approval given then has already expired. Look at the order again, and approve it anew.", given.Format(time.RFC3339))
	}
	return expires, nil
}

func checkTTL(ttl time.Duration) error {
	if ttl < 0 || ttl > policy.MaxApprovalTTL {
		return refusal.New(refusal.InvalidRequest, "ttl is %s, and an approval lasts a day at most. Give 24h or less.", ttl)
	}
	return nil
}

func sameDigest(order *projections.Order, digest string) error {
	switch {
	case digest == "":
		return refusal.New(refusal.InvalidRequest, "digest is missing. Read the order, and give its digest to say which proposal you saw.")
	case digest != order.Digest:
		return refusal.New(refusal.DigestMismatch, "That is not the digest of order %s, so you may have seen another proposal. Read the order again and give its whole digest.", order.ID)
	}
	return nil
}

func approvable(s *State, order *projections.Order) error {
	switch {
	case !order.Active() || order.Status == events.StatusSending:
		return notEligible(order, "approved")
	case order.Revoked || cancelled(s, order):
		return refusal.New(refusal.NotEligible, "Order %s was revoked or its work cancelled, which cannot be taken back. The agent must propose it in other work.", order.ID)
	case questionExpired(s, order):
		return refusal.New(refusal.NotEligible, "Order %s went unanswered until %s and has expired. The agent must propose it in other work.", order.ID, order.QuestionExpiresAt.Format(time.RFC3339))
	}
	return nil
}

func questionExpired(s *State, order *projections.Order) bool {
	return order.Status == events.StatusDraft && !s.Now.Before(order.QuestionExpiresAt)
}

func notEligible(order *projections.Order, done string) error {
	advice := "Read it again to see where it stands."
	if order.SupersededBy != "" {
		advice = "Look at order " + order.SupersededBy + ", which replaced it."
	}
	return refusal.New(refusal.NotEligible, "Order %s is %s, so it cannot be %s. %s", order.ID, order.Status, done, advice)
}

// Objection is a person's no.
type Objection struct {
	Order, Reason string
}

// Decline closes a draft. The agent is told the reason.
func Decline(s *State, actor Actor, c Objection) ([]events.Event, error) {
	person, order, err := decidable(s, actor, c.Order)
	if err := cmp.Or(err, checkProse("reason", c.Reason)); err != nil {
		return nil, err
	}
	switch {
	case order.Status == events.StatusDeclined:
		return nil, nil
	case order.Status == events.StatusDraft:
		return one(events.Declined{Order: order.ID, By: person.Name, Reason: c.Reason}), nil
	case order.Status.Open():
		return nil, refusal.New(refusal.NotEligible, "Order %s is %s, and only a draft can be declined. Revoke it instead.", order.ID, order.Status)
	}
	return nil, notEligible(order, "declined")
}

// Revoke withdraws an order's authority.
func Revoke(s *State, actor Actor, c Objection) ([]events.Event, error) {
	person, order, err := decidable(s, actor, c.Order)
	if err := cmp.Or(err, checkProse("reason", c.Reason)); err != nil || order.Revoked {
		return nil, err
	}
	if !order.Status.Open() {
		return nil, notEligible(order, "revoked")
	}
	return revoke(order, person.Name, c.Reason), nil
}

func revoke(order *projections.Order, by, reason string) []events.Event {
	return withRelease(order, events.Revoked{Order: order.ID, By: by, Reason: reason})
}

// withRelease frees money only if the order never left. Once it is admitted,
// only its outcome can say whether the money is gone.
func withRelease(order *projections.Order, revoked events.Revoked) []events.Event {
	if order.Status == events.StatusApproved {
		return []events.Event{revoked, release(order)}
	}
	return one(revoked)
}

func release(order *projections.Order) events.Event {
	return events.Released{Order: order.ID, Amount: order.Amount}
}
