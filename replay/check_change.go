package replay

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

const timeToRefuse = 72 * time.Hour

// change is one that waits.
type change struct {
	events.ChangeProposed
	since   time.Time
	refused bool
	// signedBy has the passkey of each person who has signed.
	signedBy map[string]string
}

// followChanges sees every event of the account, since several end a change or begin its wait again.
func (a *audit) followChanges(event events.Event) error {
	s := &a.signing
	end := func(ends func(*change) bool) {
		maps.DeleteFunc(s.waiting, func(_ int64, c *change) bool { return ends(c) })
	}
	switch e := event.(type) {
	case events.TokenRevoked:
		if key := s.passkey(e.ID); key != nil {
			key.Revoked = true
			end(func(c *change) bool { return c.Passkey == e.ID })
		}
	case events.PolicySet:
		s.accepted = nil
		end(func(c *change) bool {
			return c.Kind == events.ChangeOfPolicy || c.Kind == events.ChangeOfRecords && len(e.Limits.Signed) == 0
		})
	case events.Restored:
		s.restored = a.now
		s.waitAgain(a.now)
	case events.KeyRotated:
		s.waitAgain(a.now)
	case events.ChangeProposed:
		err := a.checkProposedChange(e)
		end(func(c *change) bool { return c.Kind == e.Kind && c.Passkey == e.Passkey })
		s.changes, s.waiting[e.Change] = e.Change, &change{ChangeProposed: e, since: a.now, signedBy: map[string]string{}}
		return err
	case events.ChangeSigned:
		return s.on(e.Change, func(c *change) error {
			c.signedBy[e.By] = e.Credential
			return cmp.Or(a.checkPerson(events.Approved{By: e.By, Credential: e.Credential}),
				a.checkAssertion(e.Credential, "change", strconv.FormatInt(e.Change, 10), c.Digest, e.Assertion))
		})
	case events.ChangeRefused:
		return s.on(e.Change, func(c *change) error {
			if c.refused = true; e.By == "" {
				return nil
			}
			return a.requireOperator(e.By)
		})
	case events.ChangeAccepted:
		defer delete(s.waiting, e.Change)
		return s.on(e.Change, a.acceptChange)
	case events.ChangeDropped:
		defer delete(s.waiting, e.Change)
		return s.on(e.Change, func(*change) error { return nil })
	}
	return nil
}

func (s *signing) waitAgain(now time.Time) {
	for _, c := range s.waiting {
		c.since = now
	}
}

func (s *signing) on(number int64, check func(*change) error) error {
	if c := s.waiting[number]; c != nil {
		return check(c)
	}
	return fmt.Errorf("change %d is not waiting", number)
}

func (a *audit) checkProposedChange(e events.ChangeProposed) error {
	var digest string
	var err error
	switch key := a.signing.passkey(e.Passkey); {
	case e.Change != a.signing.changes+1:
		return fmt.Errorf("it is numbered %d, and the next change is %d", e.Change, a.signing.changes+1)
	case e.Kind == events.ChangeOfPasskey && key != nil && key.Counts == "" && !key.Revoked && key.Name == e.By:
		digest = events.PasskeyDigest(key.Name, *a.Credential(e.Passkey).Passkey)
	case e.Kind == events.ChangeOfPolicy && e.Passkey == "":
		digest, err = events.Hash([]byte(e.Source)), a.requireRole(e.By, events.Admin)
	case e.Kind == events.ChangeOfRecords && e.Passkey == "":
		digest, err = a.digestOfRecords()
	default:
		return errors.New("it is not of a policy, of records, or of a live passkey of its maker's that has yet to count")
	}
	if err == nil && digest != e.Digest {
		err = errors.New("its digest is not that of what it would change")
	}
	return err
}

func (a *audit) digestOfRecords() (string, error) {
	for _, c := range a.signing.waiting {
		if c.Kind == events.ChangeOfRecords {
			return "", fmt.Errorf("change %d, of records, is still waiting", c.Change)
		}
	}
	lines := sha256.New()
	for r := range a.RecordChanges {
		_, _ = fmt.Fprintf(lines, "%s/%s %s\n", r.Kind, r.Name, events.Hash([]byte(r.Is)))
	}
	return hex.EncodeToString(lines.Sum(nil)), nil
}

func (a *audit) acceptChange(c *change) error {
	var standing []events.Approved
	for name, passkey := range c.signedBy {
		if signature := (events.Approved{By: name, Credential: passkey}); a.entitled(signature) == nil {
			standing = append(standing, signature)
		}
	}
	how := "signatures"
	if err := checkNeeds(a.Policy.Limits.Signed, standing); err != nil {
		switch how = "waiting"; {
		case c.refused:
			return fmt.Errorf("it was refused, and of its signatures, %w", err)
		case a.now.Sub(c.since) < timeToRefuse:
			return fmt.Errorf("it has waited only since %s, and of its signatures, %w", stamp(c.since), err)
		case c.Kind == events.ChangeOfPolicy:
			a.signing.waited = append(a.signing.waited, fmt.Sprintf("policy %d, at %s", a.Policy.Version+1, stamp(a.now.Truncate(time.Second))))
		case c.Kind == events.ChangeOfRecords:
			a.signing.waited = append(a.signing.waited, "records, at "+stamp(a.now.Truncate(time.Second)))
		}
	}
	switch c.Kind {
	case events.ChangeOfPasskey:
		return a.signing.count(c.Passkey, how)
	case events.ChangeOfPolicy:
		a.signing.accepted = c
	case events.ChangeOfRecords: // the fold has them
	}
	return nil
}

// checkNoneAccepted wants nothing between the acceptance of a policy and its installation.
func (s *signing) checkNoneAccepted() error {
	if s.accepted != nil {
		return fmt.Errorf("the acceptance of change %d is not followed by its policy", s.accepted.Change)
	}
	return nil
}

// checkWaited wants a policy that may weaken a signed rule to come straight after the acceptance of its change.
func (a *audit) checkWaited(e events.PolicySet, next *policy.Policy) error {
	switch c := a.signing.accepted; {
	case len(a.Policy.Limits.Signed) == 0:
	case c != nil && c.Source == e.Source && c.By == e.By:
	case a.commits == 1 && len(a.signing.passkeys) == 0: // an account that nobody has used is given to its maker
	case c != nil, len(e.Raised) > 0 || mayWeaken(a.rules, next):
		return errors.New("it may weaken a signed rule, and does not follow the acceptance of its change")
	}
	return nil
}

// mayWeaken looks at all but the limits, whose raises a policy must declare.
func mayWeaken(was, next *policy.Policy) bool {
	gone, added := was.Differences(next)
	bears := func(part policy.Part) bool {
		switch part.Section {
		case "ceiling", "automatic_limit", "budgets", "mandates", "observe", "question_ttl", "release_expired", "remind_after", "escalate":
			return false
		}
		return true
	}
	for _, part := range added {
		if part.SendsSecret || bears(part) && part.Section != "notify" && part.Effect != policy.Ask && part.Effect != policy.Deny {
			return true
		}
	}
	oldGates, gates := was.Gates(), next.Gates()
	for _, part := range gone {
		i := slices.IndexFunc(oldGates, func(old policy.Gate) bool { return part.Effect != "" && old.Rule == part.Name })
		kept := i >= 0 && slices.ContainsFunc(gates, func(gate policy.Gate) bool { return gate.Denies == oldGates[i].Denies && standsIn(gate, oldGates[i]) })
		if bears(part) && part.Effect != policy.Allow && !kept {
			return true
		}
	}
	return false
}
