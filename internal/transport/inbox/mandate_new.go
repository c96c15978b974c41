package inbox

import (
	"net/http"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// newMandatePage is a mandate that is not made yet, for a waiting order and others like it.
type newMandatePage struct {
	Order card
	Terms termsForm
	// Preview is nil if the terms are refused.
	Preview *client.Mandate
	// Changed says that Approve was pressed under other terms than were shown.
	Changed bool
}

// TakesOrder reports whether the terms cover the order that they began with.
func (p newMandatePage) TakesOrder() bool {
	for _, order := range p.Preview.WouldTake {
		if order.ID == p.Order.ID {
			return true
		}
	}
	return false
}

// newMandate shows terms, and makes a mandate only of those that it has shown.
func (v *visit) newMandate() error {
	order, err := v.session.Order(v.ctx(), v.r.PathValue("id"), "")
	if err != nil {
		return err
	}
	terms, err := v.session.SuggestMandate(v.ctx(), order.ID)
	if err != nil {
		if m, unread := v.session.Mandate(v.ctx(), order.Mandate, 0); unread == nil && m.Digest == v.posted("approve") {
			return v.redirect(mandatePath(m.ID)) // an earlier press made it
		}
		return v.showOrder(order.ID, pressed{Verb: "mandate", Refusal: v.explain(err)})
	}
	data := newMandatePage{Order: v.card(*order), Terms: termsFormOf(terms)}
	if v.r.Method == http.MethodPost {
		data.Terms = v.typedTerms()
	}
	made, err := v.previewOrMake(&data, terms)
	if made != "" {
		return v.redirect(mandatePath(made))
	}
	p := page{Title: "New mandate", Section: "/mandates", Source: orderPath(order.ID) + "/mandate", Data: data}
	if refusal.CodeOf(err) == refusal.Unauthenticated {
		return err
	} else if err != nil {
		p.Refusal = v.explain(err)
	}
	return v.show("mandate_new", p)
}

// previewOrMake returns the id of the mandate, if it made one.
func (v *visit) previewOrMake(data *newMandatePage, suggested client.MandateRequest) (string, error) {
	terms, err := data.Terms.over(suggested, data.Order.Currency)
	if err != nil {
		return "", err
	}
	preview, err := v.session.PreviewMandate(v.ctx(), terms)
	if err != nil {
		return "", err
	}
	shown := v.posted("approve")
	if data.Preview, data.Changed = &preview, shown != "" && shown != preview.Digest; shown == "" || data.Changed {
		return "", nil
	}
	m, _, err := v.session.ProposeMandate(v.ctx(), terms)
	return m.ID, err
}
