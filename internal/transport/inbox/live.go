package inbox

import (
	"strconv"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// changePatience is also how often a page looks for what time alone has changed.
const changePatience = 20 * time.Second

// changes answers with the log's sequence once it has passed the page's. Only
// one request of a session waits, and the rest are answered at once, so that
// no number of tabs can use up a browser's connections.
func (v *visit) changes() error {
	after, err := strconv.ParseUint(v.query("after"), 10, 64)
	if err != nil {
		return refusal.New(refusal.InvalidRequest, "after is not a sequence. Give the one that the page was made at.")
	}
	if _, taken := v.listening.LoadOrStore(v.session.Cookie, nil); taken {
		return v.answer(v.me.Sequence)
	}
	sequence, err := v.session.Changed(v.ctx(), after, changePatience)
	v.listening.Delete(v.session.Cookie)
	if err != nil {
		return err
	}
	return v.answer(sequence)
}

type standing struct {
	State string `json:"state"`
	Label string `json:"label"`
}

// standing tells a list what became of the orders and mandates that it shows.
func (v *visit) standing() error {
	ids, mandates := v.r.URL.Query()["order"], v.r.URL.Query()["mandate"]
	if len(ids)+len(mandates) > maxListed {
		return refusal.New(refusal.TooLarge, "Ask about %d orders at most.", maxListed)
	}
	found := map[string]standing{}
	for _, id := range ids {
		order, err := v.session.Order(v.ctx(), id, "")
		if err != nil {
			return err
		}
		c := v.card(*order)
		found[id] = standing{State: c.State(), Label: c.Standing()}
	}
	for _, id := range mandates {
		m, err := v.session.Mandate(v.ctx(), id, 0)
		if err != nil {
			return err
		}
		c := v.mandateCard(m)
		found[id] = standing{State: c.State(), Label: c.Standing()}
	}
	return v.answer(found)
}

func (v *visit) answer(value any) error {
	v.w.Header().Set("Content-Type", "application/json")
	return json.MarshalWrite(v.w, value)
}
