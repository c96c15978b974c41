package inbox

import (
	"context"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// batchPatience bounds a batch, which goes on even if the browser stops waiting for it.
const batchPatience = 2 * time.Minute

type reviewPage struct {
	listing
	// Elsewhere is the ticked orders that this page of the list does not hold.
	Elsewhere []row
	// Changed is the orders that lost their ticks.
	Changed []card
	Ticked  tally
}

func (v *visit) review() error { return v.showReview(v.r.URL.Query(), nil) }

func (v *visit) showReview(asked url.Values, refused *refusal.Error) error {
	ticks, err := readTicks(asked["order"])
	if err != nil {
		return err
	}
	query := waitingQuery(asked)
	query.Show = service.ShowToDecide
	list, err := v.findWaiting(query)
	if err != nil {
		return err
	}
	data := reviewPage{listing: list}
	for i := range data.Cards {
		data.Cards[i].Tick = v.tickFor(data.Cards[i].Order)
	}
	var kept []tick
	for _, t := range ticks {
		order, err := v.session.Order(v.ctx(), t.order, "")
		if err != nil {
			return err
		}
		if v.tickFor(*order) != t {
			data.Changed = append(data.Changed, v.card(*order))
			continue
		}
		kept = append(kept, t)
		data.Ticked.add(*order)
		if i := slices.IndexFunc(data.Cards, func(r row) bool { return r.Tick == t }); i >= 0 {
			data.Cards[i].Ticked = true
		} else {
			data.Elsewhere = append(data.Elsewhere, row{card: v.card(*order), Tick: t, Ticked: true})
		}
	}
	return v.show("review", page{Title: "Batch review", Section: "/", Source: batchAddress("/review", query, kept), Live: "list", Refusal: refused, Data: data})
}

func batchAddress(path string, query service.WaitingQuery, ticks []tick) string {
	query.Show = ""
	values := queryValues(query)
	for _, t := range ticks {
		values.Add("order", t.String())
	}
	return withQuery(path, values)
}

// submitReview carries the ticks to another page or filter, unless it was Approve that was pressed.
func (v *visit) submitReview() error {
	ticks, err := readTicks(v.r.PostForm["order"])
	if err != nil {
		return err
	}
	query := waitingQuery(v.r.PostForm)
	switch pressed := v.posted("do"); {
	case len(ticks) > maxListed:
		return v.showReview(v.r.PostForm, errBatchTooLarge)
	case pressed == "approve":
		return v.approveTicked(query, ticks)
	case pressed == "clear":
		query = service.WaitingQuery{}
	case pressed != "":
		query.Page, _ = strconv.Atoi(pressed) // anything else means the first
	}
	return v.redirect(batchAddress("/review", query, ticks))
}

// approveTicked approves each order by itself, so that one refusal stops no other.
func (v *visit) approveTicked(query service.WaitingQuery, ticks []tick) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(v.ctx()), batchPatience)
	defer cancel()
	for i, t := range ticks {
		ticks[i].mark = markApproved
		if err := v.approveTick(ctx, t); err != nil {
			ticks[i].mark = string(v.explain(err).Code)
		}
	}
	query.Page = 0
	return v.redirect(batchAddress("/review/results", query, ticks))
}

func (v *visit) approveTick(ctx context.Context, t tick) error {
	order, err := v.session.Order(ctx, t.order, "")
	if err != nil {
		return err
	}
	if v.tickFor(*order) != t {
		return refusal.New(refusal.Changed, changedSinceTicked)
	}
	_, err = v.session.ApproveShown(ctx, service.ShownApproval{Order: order.ID, Digest: order.Digest, Status: order.Status, Effect: v.card(*order).Approval().Effect})
	return err
}
