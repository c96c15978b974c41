package inbox

import (
	"cmp"
	"net/url"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

type orderPage struct {
	Card   card
	Detail service.Detail
	Edit   editForm
	pressed
}

// Resolving and Adjusting are the press as each form sees it, since both have a field for evidence.
func (p orderPage) Resolving() pressed { return p.ifSent("reference") }

func (p orderPage) Adjusting() pressed { return p.ifSent("amount") }

func (p orderPage) ifSent(field string) pressed {
	if p.Typed.Has(field) {
		return p.pressed
	}
	return pressed{}
}

// Unplaced is typed text whose field the page has lost.
func (p orderPage) Unplaced() []typedText {
	var placed []string
	for _, choice := range p.Card.May {
		if verb := choice.Action; (verb != "approve" || p.Card.Approval() != nil) && !slices.ContainsFunc(usedBy[verb], func(name string) bool { return name != "status" && !p.Typed.Has(name) }) {
			placed = append(placed, usedBy[verb]...)
		}
	}
	return p.unplaced(placed)
}

func orderPath(id string) string { return "/orders/" + url.PathEscape(id) }

func (v *visit) order() error { return v.showOrder(v.r.PathValue("id"), pressed{}) }

// backToOrder serves a button's address, when that is opened again.
func (v *visit) backToOrder() error { return v.redirect(orderPath(v.r.PathValue("id"))) }

func (v *visit) showOrder(id string, press pressed) error {
	detail, err := v.session.Detail(v.ctx(), id)
	if err != nil {
		return err
	}
	edit, err := v.editFormFor(detail, &press)
	if err != nil {
		return err
	}
	data := orderPage{Card: v.card(detail.Order), Detail: detail, Edit: edit, pressed: press}
	p := page{Title: "Order " + short(detail.ID), Live: "swap", Refusal: press.Refusal, Data: data}
	if press.Verb != "" {
		p.Source = orderPath(detail.ID)
	}
	if press.Typed.Has("arguments") {
		p.Source += "?edit=json"
	}
	return v.show("order", p)
}

// decide answers with the order's own page either way, where no other order's
// button can take the place of the one just pressed.
func (v *visit) decide() error {
	id, press := v.r.PathValue("id"), pressed{Verb: v.r.PathValue("verb"), Typed: v.r.PostForm}
	press.Edited = press.Verb == fieldEdit || v.typedAChange(id)
	var order *client.Order
	err := press.slip(usedBy[press.Verb])
	if err == nil {
		order, err = v.perform(press.Verb, service.Shown{
			Order: id, Digest: v.posted("digest"), Status: events.Status(v.posted("shown")), Cost: v.posted("cost"), Sequence: v.postedSequence(),
		})
	}
	if err == nil {
		id = order.ID // an edit's is new
	}
	return v.answerPress(press, usedBy[press.Verb], orderPath(id), err, func(p pressed) error { return v.showOrder(id, p) })
}

// typedAChange reports whether the form has other arguments than the order's. If that cannot be told, it has.
func (v *visit) typedAChange(id string) bool {
	if !v.r.PostForm.Has("key") && !v.r.PostForm.Has("arguments") {
		return false
	}
	order, err := v.session.Order(v.ctx(), id, "")
	if err != nil {
		return true
	}
	if len(order.Private) > 0 && !order.Status.Open() {
		return false // its values are gone, and it cannot be approved
	}
	arguments, unread := typedEditForm(v.r.PostForm, policy.Form{}).arguments()
	typed, malformed := events.Canonical([]byte(arguments))
	own, _ := events.Canonical([]byte(order.Intent)) // an order that was read has well-formed arguments
	return cmp.Or(unread, malformed) != nil || typed != own
}

func (v *visit) perform(verb string, shown service.Shown) (*client.Order, error) {
	switch verb {
	case "approve":
		return v.session.ApproveShown(v.ctx(), v.shownApproval(shown))
	case "sign":
		return v.signOrder(shown)
	case "decline":
		return v.session.DeclineShown(v.ctx(), shown, v.posted("reason"))
	case "revoke":
		return v.session.RevokeShown(v.ctx(), shown, v.posted("reason"))
	case "flag":
		return v.session.FlagShown(v.ctx(), shown, v.posted("wrong"))
	case "edit":
		arguments, err := typedEditForm(v.r.PostForm, policy.Form{}).arguments()
		if err != nil {
			return nil, err
		}
		return v.session.ReviseShown(v.ctx(), shown, arguments, v.posted("revokes"))
	case "resolve":
		if v.posted("status") == "" {
			return nil, refusal.New(refusal.InvalidRequest, "Choose what happened.").In("status")
		}
		return v.session.ResolveShown(v.ctx(), shown, events.Status(v.posted("status")), v.posted("evidence"), v.posted("reference"))
	case "adjust":
		return v.adjust(shown)
	}
	return nil, refusal.New(refusal.NotFound, "An order has no such action. Use the buttons on its page.")
}

func (v *visit) adjust(shown service.Shown) (*client.Order, error) {
	order, err := v.session.Order(v.ctx(), shown.Order, "")
	if err != nil {
		return nil, err
	}
	amount, err := typedAmount("amount", v.posted("amount"), order.Currency)
	if err != nil {
		return nil, err
	}
	return v.session.AdjustShown(v.ctx(), shown, amount, v.posted("evidence"))
}

func (v *visit) shownApproval(shown service.Shown) service.ShownApproval {
	return service.ShownApproval{
		Order: shown.Order, Digest: shown.Digest, Status: shown.Status, Sequence: shown.Sequence, Effect: v.posted("effect"), Comment: v.posted("reason"),
		Warned: v.posted("warned") != "", WarnedOfRestore: v.posted("restored") != "", WarnedOfBudget: v.posted("beyond") != "",
	}
}
