package inbox

import (
	"cmp"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/service"
)

// row is a card in a list of open orders.
type row struct {
	card
	Delay service.Delay
	// Tick is set in batch review, for an order that can be approved there.
	Tick   tick
	Ticked bool
}

func (v *visit) listing(waiting service.Waiting) listing {
	list := listing{Waiting: waiting}
	for _, item := range waiting.Items {
		r := row{card: v.card(item.Order), Delay: item.Delay}
		if item.Question != nil {
			r.Question = new(v.mandateCard(*item.Question))
		}
		list.Cards = append(list.Cards, r)
	}
	return list
}

// delayWords has each kind's badge, and the words that go before its time.
var delayWords = map[string]struct{ badge, lead string }{
	"paused":  {badge: "Paused"},
	"pending": {"Pending at the receiver", "Pending"},
	"held":    {"Held", "Open"},
	"failing": {"Not getting through", "No outcome"},
	"untaken": {"Not sent yet", "Ready to send"},
}

// Needs says what keeps an order that wants nothing of anyone.
func (r row) Needs() string {
	if r.Wants == "" && r.Delay.Kind != "" {
		return delayWords[string(r.Delay.Kind)].badge
	}
	return r.card.Needs()
}

// Tone does not show an order that is getting nowhere as one that is well.
func (r row) Tone() string {
	if tone := r.card.Tone(); tone != "good" || r.Delay.Kind == "" {
		return tone
	}
	return "warn"
}

// DelayLead says who caused the delay, and leads up to its time.
func (r row) DelayLead() string {
	switch {
	case r.Delay.Kind == "paused":
		return "Paused by " + cmp.Or(r.Delay.By, "a restore") + ", and held since"
	case r.Delay.By != "":
		return "Revoked by " + r.Delay.By + ". Open since"
	}
	if r.Status == events.StatusUnknown && r.Delay.Kind == "held" {
		return "No outcome since"
	}
	return delayWords[string(r.Delay.Kind)].lead + " since"
}

// Approvers names who or what let the order go.
func (r row) Approvers() string {
	var names []string
	for _, approval := range r.Approvals {
		names = append(names, approval.By)
	}
	switch {
	case len(names) > 0:
		return strings.Join(names, " and ")
	case r.Mandate != "":
		return "a mandate"
	case r.Rule != "":
		return "the rule " + r.Rule
	}
	return ""
}
