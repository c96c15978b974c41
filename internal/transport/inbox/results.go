package inbox

import (
	"cmp"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	markApproved       = "ok"
	changedSinceTicked = "It changed after you ticked it. Open it to see where it stands."
)

type resultsPage struct {
	Results []result
	// Approved is what has this person's approval.
	Approved tally
	More     string
}

// result is what came of one tick.
type result struct {
	Card                 card
	Outcome, Tone, Cause string
}

// results reads each outcome from the order as it stands, and not from the
// request that approved it. So a second press or a reload shows the same.
func (v *visit) results() error {
	ticks, err := readTicks(v.r.URL.Query()["order"])
	if err != nil {
		return err
	}
	data := resultsPage{More: batchAddress("/review", waitingQuery(v.r.URL.Query()), nil)}
	for _, t := range ticks {
		order, err := v.session.Order(v.ctx(), t.order, "")
		if err != nil {
			return err
		}
		c := v.card(*order)
		if own := v.ownApproval(*order); own != "" && (own != t.earlier || t.mark == markApproved) {
			data.Approved.add(*order)
			data.Results = append(data.Results, result{c, "Approved", "good", c.HoldDetail})
		} else {
			data.Results = append(data.Results, unapproved(c, refusal.Code(t.mark)))
		}
	}
	return v.show("results", page{Title: "Batch results", Section: "/", Live: "swap", Data: data})
}

func unapproved(c card, code refusal.Code) result {
	r := result{Card: c, Outcome: "Not approved", Tone: "bad"}
	switch {
	case c.SupersededBy != "":
		r.Cause = "Another order replaced it."
	case c.Status == events.StatusDeclined || c.Status == events.StatusRevoked || c.Status == events.StatusExpired:
		r.Cause = "It was " + strings.ToLower(string(c.Status))
		if c.DecidedBy != "" {
			r.Cause += " by " + c.DecidedBy
		}
		r.Cause += "."
	case c.Status != events.StatusDraft && c.Wants != "reapprove" && c.Wants != "review":
		r.Outcome, r.Tone, r.Cause = "Already approved", "plain", cmp.Or(c.DecidedBy, "A mandate or a rule")+" decided it first."
	case code == refusal.CommitUnknown:
		r.Outcome, r.Tone, r.Cause = "Uncertain", "warn", "The log did not say whether it took your approval, and does not show it yet."
	case c.AgentRevoked:
		r.Cause = "The token that proposed it has been revoked. Open it, and approve it by itself if it should still go."
	case c.Beyond != "":
		r.Cause = c.Beyond + " Open it, and approve it by itself if it should still go."
	case code == refusal.Unavailable || code == refusal.Internal || code == refusal.TooMany:
		r.Cause = "The service, or a record that the order reads, did not answer. Try again."
	case code == refusal.Forbidden:
		r.Cause = "It is not yours to approve."
	default:
		r.Cause = cmp.Or(c.HoldDetail, changedSinceTicked)
	}
	return r
}
