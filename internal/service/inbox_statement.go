package service

import (
	"context"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/projections"
)

// Statement is a page of orders with their adjustments, newest first. Over all of its pages,
// Spent and Reserved sum to what those orders count for in a budget.
type Statement struct {
	Entries []Entry
	// Labels has the name of each label that any order on this page or a later one has. Only the first page gives it.
	Labels []string
	Next   string
}

// Entry is an order as it settled, or one later adjustment of it.
type Entry struct {
	Order           *projections.Order
	Spent, Reserved events.Amount
	// SettledAt is the order's, since an adjustment counts in the period in which its order settled.
	SettledAt time.Time
	// AdjustedAt is zero but for an adjustment, whose Spent is the difference that it made.
	AdjustedAt   time.Time
	By, Evidence string
}

// Statement reads the page of a filter's orders that its cursor names.
func (c *Caller) Statement(ctx context.Context, filter client.OrderFilter) (page Statement, err error) {
	orders, next, err := c.listed(ctx, decide.ToReadAll, filter)
	if err != nil {
		return page, err
	}
	waiting, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	adjustments, err := c.tenant.Views.Adjustments(waiting, orders)
	if err == nil && filter.Cursor == "" {
		page.Labels, err = c.tenant.Views.LabelNames(waiting)
	}
	if err != nil {
		return page, viewsFailed(err)
	}
	for _, order := range orders {
		page.Entries = appendEntries(page.Entries, order, adjustments[order.ID])
	}
	page.Next = next
	return page, nil
}

// appendEntries takes adjustments that were read after the order, and so may be newer than it.
func appendEntries(entries []Entry, order *projections.Order, adjustments []projector.Adjustment) []Entry {
	entry := Entry{Order: order, By: order.DecidedBy, Evidence: order.Evidence}
	switch {
	case order.Status.Reserves():
		entry.Reserved = order.Amount
	case order.Status == events.StatusConfirmed:
		entry.SettledAt, entry.Spent = order.ClosedAt, order.Cost
	case order.Status == events.StatusRejected:
		entry.SettledAt = order.ClosedAt
	}
	if order.Status != events.StatusConfirmed || len(adjustments) == 0 {
		return append(entries, entry)
	}
	entry.Spent, entry.Evidence = adjustments[0].From, ""
	entries = append(entries, entry)
	for _, a := range adjustments {
		entries = append(entries, Entry{Order: order, Spent: a.To - a.From, SettledAt: order.ClosedAt, AdjustedAt: a.At, By: a.By, Evidence: a.Evidence})
	}
	return entries
}
