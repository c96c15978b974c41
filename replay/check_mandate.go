package replay

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/countersign-ledger/countersign/events"
)

// mandateEvent checks an event of a mandate, and notes what it does.
func (a *audit) mandateEvent(event events.MandateEvent) error {
	if e, proposed := event.(events.MandateProposed); proposed {
		return a.proposeMandate(e)
	}
	m, err := a.mandates.find(event.MandateID())
	if err != nil {
		return err
	}
	switch e := event.(type) {
	case events.MandateApproved:
		return a.approveMandate(m, e)
	case events.MandateDeclined:
		if !m.isDraft() {
			return errors.New("only a draft is declined")
		}
		m.end("it was declined")
		return a.requireOperator(e.By)
	case events.MandateRevoked:
		m.end("it was revoked")
		return a.checkMandateRevoker(m, e)
	case events.MandateFinished:
		err, m.finished = m.checkOpen(a.now), true
	}
	return err
}

func (a *audit) proposeMandate(e events.MandateProposed) error {
	switch next := int64(len(a.mandates.byID)) + 1; {
	case a.rules == nil:
		return errors.New("the account has no policy yet")
	case e.Number != next:
		return fmt.Errorf("it is numbered %d, and the next mandate is %d", e.Number, next)
	}
	checkOrigin := a.checkRoot
	if e.Terms.Parent != "" {
		checkOrigin = a.checkHandOff
	}
	if err := cmp.Or(checkOrigin(e), a.checkMandateTerms(e)); err != nil {
		return err
	}
	a.mandates.add(e)
	return nil
}

func (a *audit) checkMandateTerms(e events.MandateProposed) error {
	t := e.Terms
	switch {
	case t.Agent == "" || len(t.Tools) == 0 || len(t.Covers) == 0:
		return errors.New("its terms name no agent or no tool")
	case t.Count < 0 || t.TTL < 0:
		return errors.New("its count or its life is negative")
	case !a.hasAgentCredential(t.Agent):
		return fmt.Errorf("its holder, %q, has no credential", t.Agent)
	case t.Work != "" && a.Work(t.Agent, t.Work).Cancelled:
		return errors.New("it is for work that was cancelled")
	case t.Currency != a.Policy.Limits.Currency:
		return fmt.Errorf("it is in %s, and the account is in %s", t.Currency, a.Policy.Limits.Currency)
	}
	matched := setOf(a.rules.Covers(t.Tools))
	for _, covered := range t.Covers {
		if !matched[covered] {
			return fmt.Errorf("it covers the tool %q as policy %d does not have it, or as its tools do not match", covered.Tool, a.Policy.Version)
		}
	}
	return cmp.Or(checkAmount(t.Total), checkAmount(t.Each), a.checkCondition(e), a.rules.CheckReach(t))
}

func (a *audit) checkCondition(e events.MandateProposed) error {
	if e.Terms.When == "" {
		return nil
	}
	if err := a.rules.CheckCondition(e.Terms.When, e.Terms.Covers, !e.ByOperator); err != nil {
		return fmt.Errorf("its condition is not allowed: %w", err)
	}
	return nil
}

func (a *audit) checkRoot(e events.MandateProposed) error {
	if !a.now.Before(e.ExpiresAt) || e.ExpiresAt.Sub(a.now) > a.rules.QuestionTTL {
		return fmt.Errorf("its question ends at %s, which is not within the policy's question_ttl", stamp(e.ExpiresAt))
	}
	return cmp.Or(a.checkOffered(e.Terms), a.checkRootMaker(e))
}

func (a *audit) checkOffered(t events.Terms) error {
	switch offer := a.Policy.Limits.Mandates; {
	case offer.TTL == 0:
		return fmt.Errorf("policy %d offers no mandates", a.Policy.Version)
	case t.Total > offer.UpTo || t.Currency != a.Policy.Limits.Currency:
		return fmt.Errorf("its total is not within the %s that policy %d offers", a.money(offer.UpTo), a.Policy.Version)
	case t.TTL <= 0 || t.TTL > offer.TTL:
		return fmt.Errorf("its life is not within the %s that policy %d offers", offer.TTL.Duration(), a.Policy.Version)
	}
	return nil
}

func (a *audit) checkRootMaker(e events.MandateProposed) error {
	revoked, _ := a.previous.(events.MandateRevoked)
	switch old := a.mandates.byID[e.Supersedes]; {
	case !e.ByOperator:
		return a.checkAskedBy(e, e.Terms.Agent)
	case e.Supersedes == "" && e.Credential != "":
		return errors.New("an operator made it, and it names an agent's credential")
	case e.Supersedes == "":
	case revoked.Mandate != e.Supersedes || revoked.Replacement != e.Mandate:
		return fmt.Errorf("it supersedes mandate %s, which was not just revoked in its favour", e.Supersedes)
	case old.parent != nil || old.Agent != e.Terms.Agent || old.credential != e.Credential:
		return errors.New("it is an edit, but of no root with its agent and credential")
	}
	return a.requireOperator(e.By)
}

func (a *audit) checkAskedBy(e events.MandateProposed, agent string) error {
	switch credential := a.Credential(e.Credential); {
	case e.ByOperator || e.By != agent || e.Supersedes != "":
		return fmt.Errorf("only %q could have proposed it, and as no edit", agent)
	case !a.mayAct(credential) || credential.Role != events.Agent || credential.Name != agent:
		return fmt.Errorf("%q is not a live credential of the agent %q", e.Credential, agent)
	}
	return nil
}

func (a *audit) approveMandate(m *mandate, e events.MandateApproved) error {
	approval := events.Approved{By: e.By, Credential: e.Credential, Assertion: e.Assertion}
	switch {
	case m.parent != nil:
		return errors.New("only a root is approved")
	case e.Digest != m.digest:
		return fmt.Errorf("it names the digest %s, which is not the mandate's", e.Digest)
	}
	if err := cmp.Or(m.checkOpen(a.now), a.checkPolicyVersion(e.Policy), a.checkPerson(approval), a.checkSignedMandate(e)); err != nil {
		return err
	}
	if m.isDraft() {
		m.expires = a.now.Add(m.TTL.Duration())
	}
	others := slices.DeleteFunc(m.approvals, func(given events.Approved) bool { return given.By == e.By })
	m.approvals = append(others, approval)
	return nil
}

func (a *audit) checkMandateRevoker(m *mandate, e events.MandateRevoked) error {
	if !e.Withdrawn {
		return a.requireOperator(e.By)
	}
	for link := range m.chain() {
		if link.Agent == e.By && e.Replacement == "" {
			return a.requireRole(e.By, events.Agent)
		}
	}
	return errors.New("only its holder or an ancestor's withdraws it, and with no replacement")
}

func setOf(list []events.Covered) map[events.Covered]bool {
	set := make(map[events.Covered]bool, len(list))
	for _, covered := range list {
		set[covered] = true
	}
	return set
}
