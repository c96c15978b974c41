package inbox

import (
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// maxListed is the most orders that the script lets one page gather.
const maxListed = 100

type listing struct {
	service.Waiting
	Cards []card
}

func (v *visit) listing(waiting service.Waiting) listing {
	list := listing{Waiting: waiting}
	for _, item := range waiting.Items {
		c := v.card(item.Order)
		if item.Question != nil {
			c.Question = new(v.mandateCard(*item.Question))
		}
		list.Cards = append(list.Cards, c)
	}
	return list
}

func (v *visit) waiting() error { return v.showWaiting("waiting", "Waiting") }

func (v *visit) review() error { return v.showWaiting("review", "Batch review") }

func (v *visit) showWaiting(name, title string) error {
	waiting, err := v.session.Waiting(v.ctx(), service.WaitingQuery{Page: v.pageNumber()})
	if err != nil {
		return err
	}
	return v.show(name, page{Title: title, Section: "/", Live: "list", Data: v.listing(waiting)})
}

// result is what came of one approval in a batch.
type result struct {
	Card    card
	Refusal *refusal.Error
}

// approveTicked approves each "ID:DIGEST:STATUS" by itself, so that one refusal stops no other.
func (v *visit) approveTicked() error {
	ticked := v.r.PostForm["order"]
	if len(ticked) > maxListed {
		return refusal.New(refusal.TooLarge, "A batch is %d orders at most, so nothing was approved. Go back and tick fewer.", maxListed)
	}
	results := make([]result, len(ticked))
	for i, one := range ticked {
		parts := strings.Split(one, ":")
		if len(parts) != 3 || parts[2] == "" {
			results[i].Refusal = refusal.New(refusal.InvalidRequest, "That tick could not be read. Reload the list, and tick the order again.")
			continue
		}
		results[i] = v.approveOne(service.ShownApproval{Order: parts[0], Digest: parts[1], Status: events.Status(parts[2])})
	}
	if err := v.identify(); err != nil {
		return err
	}
	return v.show("results", page{Title: "Batch results", Section: "/", Data: results})
}

func (v *visit) approveOne(tick service.ShownApproval) result {
	order, err := v.session.ApproveShown(v.ctx(), tick)
	if err == nil {
		return result{Card: v.card(order)}
	}
	order, _ = v.session.Order(v.ctx(), tick.Order, "") // only to name it beside the refusal
	return result{Card: v.card(order), Refusal: v.explain(err)}
}

func (v *visit) pause() error { return v.back(v.session.Pause(v.ctx())) }

func (v *visit) resume() error { return v.back(v.session.Resume(v.ctx())) }

func (v *visit) back(_ client.Budget, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(localPath(v.posted("next")))
}
