package decide

import (
	"cmp"
	"crypto/ed25519"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Open starts an empty log with its key, its first policy and its first admin.
func Open(s *State, key ed25519.PublicKey, first *policy.Policy, admin Token) ([]events.Event, error) {
	if s.Policy.Version != 0 {
		return nil, refusal.New(refusal.NotEligible, "Account %q already exists. Choose another name.", s.Name)
	}
	issued, err := issue(s, admin, "")
	if err := cmp.Or(err, first.InstallableAt(s.Now)); err != nil {
		return nil, err
	}
	return []events.Event{
		events.Opened{PublicKey: key},
		events.PolicySet{Version: 1, Source: first.Source, Limits: first.Limits, By: admin.Name},
		issued,
	}, nil
}

// PolicyChange asks to install a policy.
type PolicyChange struct {
	Policy *policy.Policy
	// IfMatch is a precondition on the installed policy, as in HTTP.
	IfMatch string
	// Raise is the explicit request that raising a limit, or asking fewer people, takes.
	Raise bool
}

// SetPolicy installs a policy, or makes a change of one that may weaken a signed rule.
// Orders already approved are judged by it from then on.
func SetPolicy(s *State, actor Actor, c PolicyChange) ([]events.Event, error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil || c.Policy.Source == s.Policy.Source {
		return nil, err
	}
	if err := cmp.Or(c.Policy.InstallableAt(s.Now), precondition("The policy", c.IfMatch, s.Policy.Source), keepsCurrency(s, c.Policy)); err != nil {
		return nil, err
	}
	raised := raises(s, c.Policy)
	if len(raised) > 0 && !c.Raise {
		return nil, refusal.New(refusal.LimitRaised, "This policy %s. If you mean that, apply it with --raise (?raise=true).", strings.Join(raised, " and "))
	}
	return installOrPropose(s, c.Policy, events.PolicySet{Version: s.Policy.Version + 1, Source: c.Policy.Source, Limits: c.Policy.Limits, Raised: raised, By: admin.Name})
}

func keepsCurrency(s *State, next *policy.Policy) error {
	if was := s.Policy.Limits.Currency; s.HadCost && next.Limits.Currency != was {
		return refusal.New(refusal.InvalidPolicy, "The currency is %s for good, since an order has had a cost. Keep it, and use another account for %s.", was, next.Limits.Currency)
	}
	return nil
}

// ETag names one value of the policy or of a record.
func ETag(content string) string { return `"` + events.Hash([]byte(content))[:32] + `"` }

// precondition checks an If-Match header against content, which is empty
// where there is none.
func precondition(what, ifMatch, content string) error {
	if ifMatch == "" {
		return nil
	}
	for tag := range strings.SplitSeq(ifMatch, ",") {
		if tag = strings.TrimSpace(tag); content != "" && (tag == "*" || `"`+strings.Trim(tag, `"`)+`"` == ETag(content)) {
			return nil
		}
	}
	return refusal.New(refusal.Changed, "%s has changed since you read it. Read it again, and make your change to that.", what)
}

// Pause stops admissions. All else goes on.
func Pause(s *State, actor Actor) ([]events.Event, error) {
	person, err := operator(s, actor)
	if err != nil || s.Paused {
		return nil, err
	}
	return one(events.Paused{By: person.Name}), nil
}

// Resume lets admissions go on.
func Resume(s *State, actor Actor) ([]events.Event, error) {
	person, err := operator(s, actor)
	if err != nil || !s.Paused {
		return nil, err
	}
	return one(events.Resumed{By: person.Name}), nil
}
