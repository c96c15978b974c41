package inbox

import (
	"net/url"
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

type alarmsPage struct {
	// Alarms has those that nobody has acknowledged first, and Open has their ids.
	Alarms         []alarm
	Open           []string
	MayAcknowledge bool
	// Seen says that the page shows only the alarms that were just acknowledged.
	Seen bool
}

type alarm struct {
	client.Alarm
	// About has no ID unless the alarm's order could be read.
	About card
}

var alarmTitles = map[string]string{
	"contradiction": "A receiver contradicts an order’s outcome",
	"burned":        "An agent tried a call that was not approved",
	"stalled":       "Not getting through",
	"undelivered":   "Notifications are not arriving",
	"stray":         "Something else wrote to the log",
	"policy":        "The policy has a flaw",
	"admin":         "The account needs an admin token",
	"clock":         "A clock is wrong",
}

func (a alarm) Title() string {
	if title, known := alarmTitles[a.Kind]; known {
		return title
	}
	return sentenceCase(a.Kind)
}

func (v *visit) alarms() error { return v.showAlarms(nil) }

func (v *visit) showAlarms(refused *refusal.Error) error {
	list, err := v.session.Alarms(v.ctx())
	if err != nil {
		return err
	}
	seen := v.r.URL.Query()["seen"]
	data := alarmsPage{MayAcknowledge: list.MayAcknowledge, Seen: len(seen) > 0}
	for _, one := range list.Alarms {
		at, open := len(data.Alarms), one.AcknowledgedBy == ""
		if open {
			at, data.Open = len(data.Open), append(data.Open, one.ID)
		}
		if data.Seen && (open || !slices.Contains(seen, one.ID)) {
			continue
		}
		shown := alarm{Alarm: one}
		if one.Order != "" {
			if order, err := v.session.Order(v.ctx(), one.Order, ""); err == nil { // an alarm is shown even if its order cannot be
				shown.About = v.card(*order)
			}
		}
		data.Alarms = slices.Insert(data.Alarms, at, shown)
	}
	if data.Seen && len(data.Alarms) == 0 {
		return v.redirect("/alarms") // it has happened again
	}
	return v.show("alarms", page{Title: "Alarms", Section: "/alarms", Source: v.r.URL.RequestURI(), Live: "offer", Refusal: refused, Data: data})
}

// acknowledge leads to a page with no buttons, where the next alarm's cannot take the place of the one just pressed.
func (v *visit) acknowledge() error {
	ids := v.r.PostForm["alarm"]
	_, err := v.session.Acknowledge(v.ctx(), client.AcknowledgeRequest{Alarms: ids})
	if refusal.CodeOf(err) == refusal.NotFound {
		err = refusal.New(refusal.Changed, "An alarm happened again or ended after the page showed it, so nothing was acknowledged. This is how they stand.")
	}
	return v.decided(withQuery("/alarms", url.Values{"seen": ids}), err, v.showAlarms)
}
