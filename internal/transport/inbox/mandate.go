package inbox

import (
	"cmp"
	"fmt"
	"net/url"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// mandateCard is a mandate as this person sees it now.
type mandateCard struct {
	client.Mandate
	Now       time.Time
	FormToken string
}

func (v *visit) mandateCard(m client.Mandate) mandateCard {
	return mandateCard{Mandate: m, Now: v.me.Now, FormToken: v.session.FormToken}
}

// Approval is the person's choice to approve, unless that would change nothing.
func (c mandateCard) Approval() *client.Choice { return usefulApproval(c.May) }

// State differs whenever the mandate has moved in a way that matters to a decision.
func (c mandateCard) State() string { return fmt.Sprint(c.Status, "/", c.Ended, "/", len(c.Approvals)) }

// Standing is the status in a word.
func (c mandateCard) Standing() string {
	if c.SupersededBy != "" {
		return "Replaced"
	}
	return sentenceCase(c.Status)
}

// Tone names the colour of the mandate's badge.
func (c mandateCard) Tone() string { return mandateTone(c.Status) }

func mandateTone(status events.MandateStatus) string {
	if status == events.MandateStatusDraft {
		return "info"
	}
	if status.Open() {
		return "good"
	}
	return "plain"
}

type mandatePage struct {
	Card  mandateCard
	Terms termsForm
	pressed
}

// Unplaced is typed text whose field the page has lost.
func (p mandatePage) Unplaced() []typedText {
	if p.Card.May.Find("decline") != nil || p.Card.May.Find("revoke") != nil {
		return nil
	}
	return p.unplaced(nil)
}

func mandatePath(id string) string { return "/mandates/" + url.PathEscape(id) }

func (v *visit) mandate() error { return v.showMandate(v.r.PathValue("id"), pressed{}) }

// backToMandate serves a button's address, when that is opened again.
func (v *visit) backToMandate() error { return v.redirect(mandatePath(v.r.PathValue("id"))) }

func (v *visit) showMandate(id string, press pressed) error {
	m, err := v.session.Mandate(v.ctx(), id, 0)
	if err != nil {
		return err
	}
	data := mandatePage{Card: v.mandateCard(m), Terms: termsFormOf(m.MandateRequest), pressed: press}
	if press.Edited {
		data.Terms = v.typedTerms()
	}
	p := page{Title: "Mandate " + short(m.ID), Section: "/mandates", Live: "swap", Refusal: press.Refusal, Data: data}
	if press.Verb != "" {
		p.Source = mandatePath(m.ID)
	}
	return v.show("mandate", p)
}

// decideMandate answers with the mandate's own page either way.
func (v *visit) decideMandate() error {
	id, press := v.r.PathValue("id"), pressed{Verb: v.r.PathValue("verb"), Typed: v.r.PostForm}
	press.Edited = press.Verb == fieldEdit || v.typedOtherTerms(id)
	used := usedBy[press.Verb]
	if press.Verb == "approve" || press.Verb == "sign" {
		used = nil // a mandate's approval takes no comment
	}
	var m client.Mandate
	err := press.slip(used)
	if err == nil {
		m, err = v.performOnMandate(press.Verb, id, v.posted("digest"))
	}
	id = cmp.Or(m.ID, id)
	return v.answerPress(press, used, mandatePath(id), err, func(p pressed) error { return v.showMandate(id, p) })
}

// typedOtherTerms reports whether the form has other terms than the mandate's. If that cannot be told, it has.
func (v *visit) typedOtherTerms(id string) bool {
	if !v.r.PostForm.Has("total") {
		return false
	}
	m, err := v.session.Mandate(v.ctx(), id, 0)
	return err != nil || v.typedTerms().asSent() != termsFormOf(m.MandateRequest).asSent()
}

func (v *visit) performOnMandate(verb, id, digest string) (client.Mandate, error) {
	switch verb {
	case "approve":
		return v.session.ApproveShownMandate(v.ctx(), id, digest, v.r.PostForm["approver"])
	case "sign":
		return v.signMandate(id)
	case "decline", "revoke":
		return v.session.StopShownMandate(v.ctx(), id, verb == "decline", v.posted("reason"))
	case "edit":
		m, err := v.session.Mandate(v.ctx(), id, 0)
		if err != nil {
			return m, err
		}
		edit, err := v.typedTerms().edit(digest, m.Currency)
		if err != nil {
			return client.Mandate{}, err
		}
		return v.session.ReviseShownMandate(v.ctx(), id, events.MandateStatus(v.posted("shown")), edit)
	}
	return client.Mandate{}, refusal.New(refusal.NotFound, "A mandate has no such action. Use the buttons on its page.")
}

type mandatesPage struct {
	Filter client.MandateFilter
	Cards  []mandateCard
	Older  string
}

func (mandatesPage) Statuses() []events.MandateStatus { return events.MandateStatuses() }

func (v *visit) mandates() error {
	data := mandatesPage{Filter: client.MandateFilter{Status: v.query("status"), Agent: v.query("agent"), Cursor: v.query("cursor"), Limit: pageSize}}
	found, err := v.session.Mandates(v.ctx(), data.Filter)
	if err != nil {
		return err
	}
	for _, m := range found.Mandates {
		data.Cards = append(data.Cards, v.mandateCard(m))
	}
	data.Older = v.atCursor(found.Next)
	return v.show("mandates", page{Title: "Mandates", Section: "/mandates", Live: "offer", Data: data})
}
