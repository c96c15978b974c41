package decide

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// maxWaitingPasskeys keeps the notices few enough that none is lost among them.
	maxWaitingPasskeys = 50
	// maxWeakenings keeps a change within a commit.
	maxWeakenings = 50
)

// WaitingChanges lists the changes that wait, oldest first.
func WaitingChanges(s *State) []state.Change {
	return slices.DeleteFunc(slices.Clone(s.Changes()), func(c state.Change) bool { return !c.Waits() })
}

// UnrefusedChanges lists those that would take effect by waiting.
func UnrefusedChanges(s *State) []state.Change {
	return slices.DeleteFunc(WaitingChanges(s), func(c state.Change) bool { return c.Refusal != nil })
}

func waitingOfKind(s *State, kind events.ChangeKind) []state.Change {
	return slices.DeleteFunc(WaitingChanges(s), func(c state.Change) bool { return c.Kind != kind })
}

func proposeChange(s *State, proposed events.ChangeProposed) ([]events.Event, error) {
	if len(waitingOfKind(s, proposed.Kind)) >= maxWaitingPasskeys {
		return nil, refusal.New(refusal.TooMany, "%d passkeys are waiting to count, which is the limit. Have some signed for or revoked first.", maxWaitingPasskeys)
	}
	proposed.Change = s.NextChange()
	return one(proposed), nil
}

// installOrPropose installs a policy, unless it may weaken a signed rule.
func installOrPropose(s *State, next *policy.Policy, set events.PolicySet) ([]events.Event, error) {
	weakens := weakenings(s, next)
	if len(weakens) == 0 {
		return one(set), nil
	}
	if more := len(weakens) - maxWeakenings; more > 0 {
		weakens = append(weakens[:maxWeakenings], fmt.Sprintf("makes %d more such changes", more))
	}
	if slices.ContainsFunc(waitingOfKind(s, events.ChangeOfPolicy), func(c state.Change) bool { return c.Source == next.Source }) {
		return nil, nil
	}
	return proposeChange(s, events.ChangeProposed{Kind: events.ChangeOfPolicy, Digest: events.Hash([]byte(next.Source)), By: set.By, Source: next.Source, Weakens: weakens})
}

// FindChange returns a change that waits or has lately ended.
func FindChange(s *State, number int64) (state.Change, error) {
	c := s.Change(number)
	if c.Change == 0 {
		return c, refusal.New(refusal.NotFound, "There is no change %d, or it ended long ago. See `countersign change list`.", number)
	}
	return c, nil
}

func waitingChange(s *State, number int64) (state.Change, error) {
	c, err := FindChange(s, number)
	if err == nil && !c.Waits() {
		err = refusal.New(refusal.NotEligible, "Change %d is not waiting any more. %s", number, cmp.Or(c.Dropped, "It has taken effect."))
	}
	return c, err
}

// ChangeSignature is an operator's signature for the change that they saw.
type ChangeSignature struct {
	Change    int64
	Digest    string
	Signature *Signature
}

// ToSignChange is what an operator signs for the change that they saw.
func ToSignChange(s *State, actor Actor, number int64, digest string) (events.Statement, error) {
	_, forbidden := operator(s, actor)
	c, err := waitingChange(s, number)
	if err = cmp.Or(forbidden, err); err == nil && digest != c.Digest {
		err = refusal.New(refusal.DigestMismatch, "That is not the digest of change %d, so you may have seen another. Read it again.", number)
	}
	return StatementOf(s, "change", strconv.FormatInt(number, 10), digest, s.Now.Add(SigningTime).Truncate(time.Second)), err
}

// SignChange adds an operator's signature. The one that makes them enough gives the change its effect.
func SignChange(s *State, actor Actor, c ChangeSignature) ([]events.Event, error) {
	statement, err := ToSignChange(s, actor, c.Change, c.Digest)
	if err != nil {
		return nil, err
	}
	key, err := signer(s, s.Credential(string(actor)), statement.About, statement.ID, c.Digest, c.Signature)
	if err != nil || slices.Contains(SignersOf(s, s.Change(c.Change)), key.Name) {
		return nil, err
	}
	signed := events.ChangeSigned{Change: c.Change, By: key.Name, Credential: key.ID, Assertion: c.Signature.Assertion}
	return andThen(s, one(signed), func() ([]events.Event, error) {
		if change := s.Change(c.Change); SignaturesLacking(s, change) == 0 {
			return acceptChange(s, change), nil
		}
		return nil, nil
	})
}

// SignersOf names those whose signatures for a change stand today.
func SignersOf(s *State, c state.Change) (names []string) {
	for _, signature := range c.Signatures {
		if slices.Contains(s.Policy.Limits.Operators, signature.By) && s.Credential(signature.Credential).Live() {
			names = append(names, signature.By)
		}
	}
	return names
}

// SignaturesLacking is the most people that any signed rule still wants to sign for a change.
func SignaturesLacking(s *State, c state.Change) (short int) {
	var given []projections.Approval
	for _, name := range SignersOf(s, c) {
		given = append(given, projections.Approval{Approved: events.Approved{By: name}})
	}
	for _, need := range slices.Concat(anyOperator, s.Policy.Limits.Signed) {
		short = max(short, lacking(need, given))
	}
	return short
}

// acceptChange drops a policy that could not be installed today.
func acceptChange(s *State, c state.Change) []events.Event {
	accepted := events.ChangeAccepted{Change: c.Change}
	if c.Kind != events.ChangeOfPolicy {
		return one(accepted)
	}
	next, err := policy.Parse([]byte(c.Source))
	if err == nil {
		err = cmp.Or(next.InstallableAt(s.Now), keepsCurrency(s, next))
	}
	if err != nil {
		return one(events.ChangeDropped{Change: c.Change, Reason: fmt.Sprintf("The policy can no longer be installed (%v).", err)})
	}
	if !slices.ContainsFunc(s.Credentials(), func(admin projections.Credential) bool {
		return admin.Name == c.By && admin.Role == events.Admin && admin.UsableAt(s.Now) && !IsInvitation(admin)
	}) {
		return one(events.ChangeDropped{Change: c.Change, Reason: c.By + ", who asked for it, is no longer an admin."})
	}
	s.Offer(next)
	return []events.Event{accepted, events.PolicySet{Version: s.Policy.Version + 1, Source: next.Source, Limits: next.Limits, Raised: raises(s, next), By: c.By}}
}

// ChangeObjection is a no to a change.
type ChangeObjection struct {
	Change int64
	Reason string
}

// RefuseChange keeps a change from taking effect by waiting. Nobody can take a refusal
// back. Signatures can still carry the change, or one person could keep out all the rest.
func RefuseChange(s *State, actor Actor, c ChangeObjection) ([]events.Event, error) {
	person, err := operator(s, actor)
	if err != nil {
		return nil, err
	}
	return refuseChange(s, person.Name, c)
}

// RefuseAsTold is [RefuseChange] for whoever holds a notice of the change. It
// needs no credential, since an admin could revoke that.
func RefuseAsTold(s *State, c ChangeObjection) ([]events.Event, error) { return refuseChange(s, "", c) }

func refuseChange(s *State, by string, objection ChangeObjection) ([]events.Event, error) {
	c, err := waitingChange(s, objection.Change)
	if err := cmp.Or(err, checkProse("reason", objection.Reason)); err != nil || c.Refusal != nil {
		return nil, err
	}
	return one(events.ChangeRefused{Change: c.Change, By: by, Reason: objection.Reason}), nil
}

// SweepChanges records the next thing that time or a written record has done to the changes.
func SweepChanges(s *State) []events.Event {
	unaccepted := slices.ContainsFunc(s.UnacceptedKinds(), s.Rules.SignedRestsOn)
	for _, c := range WaitingChanges(s) {
		switch ofRecords := c.Kind == events.ChangeOfRecords; {
		case ofRecords && !unaccepted:
			return one(events.ChangeDropped{Change: c.Change, Reason: "The records are back as they were."})
		case SignaturesLacking(s, c) == 0: // the rules have come to need fewer
			return acceptChange(s, c)
		case s.Now.Before(c.Due) || s.Ahead > MaxClockSkew:
		case c.Refusal == nil:
			return acceptChange(s, c)
		case !ofRecords || s.WrittenSinceProposed(): // or the very same would be proposed again
			return one(events.ChangeDropped{Change: c.Change, Reason: "It was refused, and too few signed for it."})
		}
	}
	if !unaccepted || len(waitingOfKind(s, events.ChangeOfRecords)) > 0 {
		return nil
	}
	sum := sha256.New()
	for r := range s.RecordChanges {
		sum.Write([]byte(r.Kind + "/" + r.Name + " " + events.Hash([]byte(r.Is)) + "\n"))
	}
	return one(events.ChangeProposed{Change: s.NextChange(), Kind: events.ChangeOfRecords, Digest: hex.EncodeToString(sum.Sum(nil))})
}

// ChangesDue is when time alone next gives [SweepChanges] something to record, or zero if it never will.
func ChangesDue(s *State) (due time.Time) {
	for _, c := range WaitingChanges(s) {
		if c.Due.After(s.Now) || s.Ahead > MaxClockSkew {
			due = earlier(cmp.Or(due, c.Due), c.Due)
		}
	}
	return due
}
