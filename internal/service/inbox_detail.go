package service

import (
	"cmp"
	"context"
	"strconv"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// Detail is all that a person needs to decide on one order.
type Detail struct {
	client.Order
	// Impacts is empty for an order that is closed.
	Impacts                []Impact
	Replaced, EarlierOrder *client.Order
	History                []Step
	Grounds                Grounds
	// Mandatable says that the reader could make a mandate that takes the order.
	Mandatable bool
	// NotTheirs says why it waits for other operators than the reader.
	NotTheirs string
	// Form describes the arguments that its tool takes today.
	Form policy.Form
}

// Impact is how much of one limit is used without an order, and with it.
type Impact struct {
	// Name is empty for the ceiling, and Subject for a limit of the whole account.
	Name, Period, Window, Subject string
	// Counts says that the figures are of orders, and not of money.
	Counts bool
	// Free is what is left after the order, and never below zero. Excess is set if it is Over.
	Limit, Before, After, Free, Excess string
	// The shares are of the limit, from 0 to 1.
	BeforeShare, AfterShare float64
	Over                    bool
}

// Detail returns an order with its surroundings.
func (c *Caller) Detail(ctx context.Context, id string) (detail Detail, err error) {
	var seen orderView
	var impacts []decide.Impact
	var unsuited error
	sequence, err := c.read(ctx, decide.ToReadAll, func(s *decide.State) error {
		order, err := decide.Find(s, c.credential, id)
		if err == nil {
			seen, impacts = c.view(s, order), decide.ImpactsOf(s, order)
			detail.NotTheirs = decide.WhyNotTheirs(s, c.credential, order, seen.options)
			detail.Form = s.Rules.FormOf(order.Tool)
			_, unsuited = decide.SuggestMandate(s, c.actor(), id)
		}
		return err
	})
	if err != nil {
		return detail, err
	}
	item, err := c.presentWhole(ctx, sequence, seen)
	if err != nil {
		return Detail{}, err
	}
	replaced, unreadReplaced := c.related(ctx, item.Supersedes)
	earlier, unreadEarlier := c.related(ctx, item.Earlier)
	return Detail{
		Order: *item, Form: detail.Form, NotTheirs: detail.NotTheirs, Mandatable: unsuited == nil, Impacts: presentImpacts(impacts, seen.order.Currency),
		Replaced: replaced, EarlierOrder: earlier, History: c.history(ctx, sequence, seen.order), Grounds: c.grounds(ctx, sequence, seen.order),
	}, cmp.Or(unreadReplaced, unreadEarlier)
}

func (c *Caller) related(ctx context.Context, id string) (*client.Order, error) {
	if id == "" {
		return nil, nil
	}
	return c.Order(ctx, id, "")
}

func presentImpacts(impacts []decide.Impact, currency events.Currency) []Impact {
	var list []Impact
	for _, i := range impacts {
		format := func(n int64) string {
			if i.Counts {
				return strconv.FormatInt(n, 10)
			}
			return currency.Format(events.Amount(n))
		}
		var excess string
		if i.After > i.Limit {
			excess = format(i.After - i.Limit)
		}
		list = append(list, Impact{
			Name: i.Budget.Name, Period: i.Budget.Period, Window: windowOf(i.Budget), Counts: i.Counts,
			Subject: cmp.Or(i.Subject.Label, i.Subject.Work, i.Subject.Agent, i.Subject.Tool),
			Limit:   format(i.Limit), Before: format(i.Before), After: format(i.After),
			Free: format(max(0, i.Limit-i.After)), Excess: excess, Over: i.After > i.Limit,
			BeforeShare: share(i.Before, i.Limit), AfterShare: share(i.After, i.Limit),
		})
	}
	return list
}

// share is for drawing only.
func share[N ~int64](part, whole N) float64 {
	return min(1, float64(part)/float64(max(whole, 1)))
}
