package decide

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// maxTests bounds the different conditions and patterns that one order may have to be tried against.
const maxTests = 100

var toProposeMandates = Right{"ask for or make a mandate", []events.Role{events.Agent, events.Operator, events.Admin}}

// MayProposeMandate refuses a role that can have no use for terms, before they are compiled.
func MayProposeMandate(role events.Role) error { return toProposeMandates.Check(role) }

// ProposeMandate is an agent's asking for a mandate, its handing on a part of
// one, or an operator's making one. It returns the mandate's id. Terms that an
// open mandate has already make no new one.
func ProposeMandate(s *State, actor Actor, stated StatedTerms) (string, []events.Event, error) {
	maker, err := Authorize(s, actor, toProposeMandates)
	if err != nil {
		return "", nil, err
	}
	terms, err := stated.read(s)
	switch {
	case err != nil:
		return "", nil, err
	case maker.Role != events.Agent:
		return makeMandate(s, actor, terms)
	case terms.Parent != "":
		return handOff(s, maker, terms)
	case cmp.Or(terms.Agent, maker.Name) != maker.Name:
		return "", nil, refusal.New(refusal.Forbidden, "An agent asks for a mandate only for itself. Leave out agent, or name as parent a mandate that it may hand on.")
	}
	terms.Agent = maker.Name
	if same := openAsAsked(s, terms, ""); same != nil {
		return same.ID, nil, nil
	}
	proposed, err := proposeRoot(s, events.MandateProposed{Terms: terms, By: maker.Name, Credential: maker.ID})
	return proposed.Mandate, one(proposed), err
}

// openAsAsked finds an open mandate that was asked for with some terms, and has a digest if one is given.
func openAsAsked(s *State, terms events.Terms, digest string) *state.Mandate {
	for m := range s.MandatesAsked(terms) {
		if m.At(s.Now).Status.Open() && cmp.Or(digest, m.Digest) == m.Digest {
			return m
		}
	}
	return nil
}

// makeMandate is the operator's approval too, of an open mandate with the very same terms if there is one.
func makeMandate(s *State, actor Actor, terms events.Terms) (string, []events.Event, error) {
	person, err := operator(s, actor)
	if err != nil {
		return "", nil, err
	}
	if terms.Parent != "" {
		return "", nil, refusal.New(refusal.Forbidden, "Only a mandate's holder hands a part of it on. Leave out parent to make a mandate of its own.")
	}
	proposed, err := proposeRoot(s, events.MandateProposed{Terms: terms, By: person.Name, ByOperator: true})
	if err != nil {
		return "", nil, err
	}
	id, list := proposed.Mandate, one(proposed)
	if same := openAsAsked(s, terms, proposed.Digest); same != nil {
		id, list = same.ID, nil
	}
	list, err = andThen(s, list, func() ([]events.Event, error) {
		return ApproveMandate(s, actor, MandateApproval{Mandate: id, Digest: proposed.Digest})
	})
	return id, list, err
}

// andThen adds to some events those that a rule gives in the state that they leave.
func andThen(s *State, list []events.Event, rule func() ([]events.Event, error)) ([]events.Event, error) {
	defer s.Undo(s.Mark())
	if err := s.Apply(s.Now, list...); err != nil {
		return nil, err
	}
	more, err := rule()
	if err != nil {
		return nil, err
	}
	return append(list, more...), nil
}

// proposeRoot completes a draft from its terms and its maker.
func proposeRoot(s *State, p events.MandateProposed) (_ events.MandateProposed, err error) {
	if err := checkOffered(s, p.Terms); err != nil {
		return p, err
	}
	if p.Terms.Covers, err = matchTools(s, p.Terms); err != nil {
		return p, err
	}
	if err := checkBounded(s, p.Terms); err != nil {
		return p, err
	}
	p.ExpiresAt = s.Now.Add(s.Rules.QuestionTTL)
	return completeMandate(s, p)
}

// completeMandate makes the checks that a root and a child share, and names the mandate.
func completeMandate(s *State, p events.MandateProposed) (_ events.MandateProposed, err error) {
	terms := p.Terms
	if err := cmp.Or(checkHolder(s, terms.Agent), workGoesOn(s, terms.Agent, terms.Work), checkReach(s, terms)); err != nil {
		return p, err
	}
	if terms.When != "" {
		if err := s.Rules.CheckCondition(terms.When, terms.Covers, !p.ByOperator); err != nil {
			return p, inCondition(err)
		}
	}
	if !p.ByOperator && s.MandatesMadeBy(p.By) >= s.MaxOpen && openMadeBy(s, p.By) >= s.MaxOpen {
		return p, refusal.New(refusal.TooMany, "%s has asked for or handed on %d open mandates, which is the limit (--max-open). Finish or revoke some.", p.By, s.MaxOpen)
	}
	if err := roomForTests(s, terms); err != nil {
		return p, err
	}
	p.Number = s.MandateCount() + 1
	p.Digest, err = terms.Digest()
	p.Mandate = events.MandateID(s.Name, p)
	return p, err
}

// openMadeBy leaves out those that have expired since the last commit.
func openMadeBy(s *State, agent string) int {
	open := s.MandatesMadeBy(agent)
	for m := range s.OpenMandates() {
		if s.Now.Before(m.ExpiresAt) {
			break
		}
		if m.By == agent && !m.ByOperator {
			open--
		}
	}
	return open
}

func checkHolder(s *State, agent string) error {
	if agent == "" {
		return refusal.New(refusal.InvalidRequest, "agent is missing. Name the agent that is to hold the mandate.")
	}
	if !s.HasLiveAgent(agent) {
		return refusal.New(refusal.NotFound, "No agent named %.128q has a live token, so it can hold no mandate. Check the name.", agent)
	}
	return nil
}

func roomForTests(s *State, terms events.Terms) error {
	if tests := s.TestsOf(terms); tests == "" || s.HasTests(terms.Agent, terms.Work, tests) {
		return nil
	}
	different := map[string]bool{}
	for m := range s.MandatesHeldIn(terms.Agent, terms.Work) {
		if m.Tests != "" && m.At(s.Now).Status.Open() {
			different[m.Tests] = true
		}
	}
	if len(different) >= maxTests {
		return refusal.New(refusal.TooMany, "%s holds open mandates with %d different sets of when, command and file for the same work, which is the limit. Give this one a work of its own, or finish some.", terms.Agent, maxTests)
	}
	return nil
}

// handOff makes a child, with nobody asked.
func handOff(s *State, holder projections.Credential, terms events.Terms) (string, []events.Event, error) {
	parent, err := heldMandate(s, holder, terms.Parent)
	if err != nil {
		return "", nil, err
	}
	terms.Work = cmp.Or(terms.Work, parent.Work)
	if same := openAsAsked(s, terms, ""); same != nil {
		return same.ID, nil, nil
	}
	switch {
	case parent.Status != events.MandateStatusActive:
		return "", nil, mandateNotEligible(parent, "handed on")
	case terms.Agent == "" || terms.Agent == holder.Name:
		return "", nil, refusal.New(refusal.InvalidRequest, "A part of a mandate is handed to another agent. Name that one in agent.")
	}
	p := events.MandateProposed{Terms: terms, By: holder.Name, Credential: holder.ID, ExpiresAt: parent.ExpiresAt}
	if terms.TTL > 0 {
		p.ExpiresAt = s.Now.Add(terms.TTL.Duration())
	}
	if err := checkNarrower(s, p, s.Chain(parent)); err != nil {
		return "", nil, err
	}
	matched, err := matchTools(s, terms)
	if err != nil {
		return "", nil, err
	}
	p.Terms.Covers = slices.DeleteFunc(matched, func(entry events.Covered) bool { return !slices.Contains(parent.Covers, entry) })
	if len(p.Terms.Covers) == 0 {
		return "", nil, refusal.New(refusal.MandateExceeded, "Mandate %s covers none of those tools. Hand on some of %s.", parent.ID, strings.Join(parent.Tools, ", "))
	}
	if p, err = completeMandate(s, p); err != nil {
		return "", nil, err
	}
	list, err := andThen(s, one(p), func() ([]events.Event, error) { return TakeWaiting(s, p.Mandate) })
	return p.Mandate, list, err
}

// checkNarrower refuses a child that states more than any of its ancestors, the parent first.
func checkNarrower(s *State, child events.MandateProposed, ancestors []*state.Mandate) error {
	exceeded := func(format string, args ...any) error { return refusal.New(refusal.MandateExceeded, format, args...) }
	if len(ancestors) > events.MaxHandOffs {
		return exceeded("Mandate %s is the last of %d hand-offs, which is the limit. Do the work under it, or ask the holder of its parent.", ancestors[0].ID, events.MaxHandOffs)
	}
	terms := child.Terms
	for _, m := range ancestors {
		switch {
		case len(m.HandTo) == 0:
			return exceeded("Mandate %s has no hand_to, so no part of it can be handed on. Ask for one that names the other agent.", m.ID)
		case !m.HandTo.Match(terms.Agent):
			return exceeded("Mandate %s may be handed only to %s. Name one of those.", m.ID, strings.Join(m.HandTo, ", "))
		case terms.Total > m.Total:
			return exceeded("total is %s, and mandate %s has %s. Hand on no more than that.", s.money(terms.Total), m.ID, s.money(m.Total))
		case m.Each > 0 && terms.Each > m.Each:
			return exceeded("each is %s, and mandate %s allows %s. Give no more than that.", s.money(terms.Each), m.ID, s.money(m.Each))
		case m.Count > 0 && terms.Count > m.Count:
			return exceeded("count is %d, and mandate %s allows %d. Give no more than that.", terms.Count, m.ID, m.Count)
		case child.ExpiresAt.After(m.ExpiresAt):
			return exceeded("It would outlast mandate %s, which ends at %s. Give a shorter ttl, or none to end with it.", m.ID, m.ExpiresAt.Format(time.RFC3339))
		case m.Work != "" && terms.Work != m.Work:
			return exceeded("Mandate %s covers only the work %q. Leave out work, and have the other agent propose in work of that name.", m.ID, m.Work)
		}
	}
	return nil
}

// MandateRevision is an operator's edit of the terms that they saw.
type MandateRevision struct {
	Mandate, Digest string
	Terms           StatedTerms
	// Shown, if set, is the only status in which the mandate is edited.
	Shown events.MandateStatus
}

// ReviseMandate replaces an open root with a draft, which waits for an approval
// of its own. It returns the new id.
func ReviseMandate(s *State, actor Actor, c MandateRevision) (string, []events.Event, error) {
	person, old, err := decidableRoot(s, actor, c.Mandate)
	if err != nil {
		return "", nil, err
	}
	terms, invalid := c.Terms.read(s)
	if err := cmp.Or(sameTerms(old, c.Digest), invalid); err != nil {
		return "", nil, err
	}
	switch made := s.Mandate(old.SupersededBy); {
	case made != nil && made.By == person.Name && made.Asked == state.Asked(terms):
		return made.ID, nil, nil // this very edit, asked for again
	case !old.Status.Open():
		return "", nil, mandateNotEligible(old, "edited")
	case c.Shown != "" && old.Status != c.Shown:
		return "", nil, refusal.New(refusal.NotEligible, "Mandate %s has become %s since it was shown, so you did not edit it. An edit would revoke it. Edit it again if you mean that.", old.ID, old.Status)
	case terms.Agent != old.Agent || terms.Parent != "":
		return "", nil, refusal.New(refusal.InvalidRequest, "An edit keeps the holder, %s. Make a new mandate for another agent.", old.Agent)
	}
	p, err := proposeRoot(s, events.MandateProposed{Terms: terms, By: person.Name, ByOperator: true, Credential: old.Credential, Supersedes: old.ID})
	if err != nil || p.Digest == old.Digest {
		return old.ID, nil, err
	}
	reason := person.Name + " edited it. Mandate " + p.Mandate + " takes its place."
	return p.Mandate, []events.Event{events.MandateRevoked{Mandate: old.ID, By: person.Name, Reason: reason, Replacement: p.Mandate}, p}, nil
}
