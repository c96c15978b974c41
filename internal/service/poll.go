package service

import (
	"context"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// maxEventPageBytes ends a page well within one NATS message.
const maxEventPageBytes = 128 << 10

// EventPage is some events, oldest first, and the place to go on from.
type EventPage struct {
	Events []client.Event `json:"events"`
	Next   string         `json:"next"`
	size   int
}

// NextEvents is [Caller.Events] a page at a time. If there are none yet, it
// waits as long as it is told to for the first.
func (c *Caller) NextEvents(ctx context.Context, after, wait string) (EventPage, error) {
	patience, err := readWait(wait)
	if err != nil {
		return EventPage{}, err
	}
	latest, err := c.authorize(ctx, decide.ToReadOrders)
	if err != nil {
		return EventPage{}, err
	}
	from, err := placeAfter(after, latest)
	if err != nil {
		return EventPage{}, err
	}
	page := EventPage{Next: after}
	if after == "" {
		page.Next = strconv.FormatUint(latest, 10)
	}
	if from.sequence <= latest {
		err = c.fill(ctx, &page, from, latest, viewPatience, func(sequence uint64) bool { return sequence >= latest })
	}
	if err == nil && len(page.Events) == 0 && patience > 0 {
		from, _ = placeAfter(page.Next, latest) // valid, since it is after or a sequence up to latest
		err = c.fill(ctx, &page, from, latest, patience, func(uint64) bool { return len(page.Events) > 0 })
	}
	return page, err
}

// fill adds commits to a page until it is full, or enough, or time is up.
func (c *Caller) fill(ctx context.Context, page *EventPage, from place, latest uint64, patience time.Duration, enough func(sequence uint64) bool) error {
	done, err := c.tenant.recent.open(c.credential.ID)
	if err != nil {
		return err
	}
	defer done()
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return c.follow(ctx, from, latest, func(sequence uint64, list []*Event) bool { return page.add(list, sequence) && !enough(sequence) })
}

// add reports whether all of a commit's events fitted. The first always does.
func (p *EventPage) add(list []*Event, sequence uint64) bool {
	for _, event := range list {
		if p.size += len(event.Data); p.size > maxEventPageBytes && len(p.Events) > 0 {
			return false
		}
		p.Events, p.Next = append(p.Events, event.Event), event.ID
	}
	p.Next = strconv.FormatUint(sequence, 10)
	return true
}
