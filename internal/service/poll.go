package service

import (
	"context"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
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
		err = c.fill(ctx, &page, from, viewPatience, func(sequence uint64) bool { return sequence >= latest })
	}
	if err == nil && len(page.Events) == 0 && patience > 0 {
		from, _ = placeAfter(page.Next, latest) // valid, since it is after or a sequence up to latest
		err = c.fill(ctx, &page, from, patience, func(uint64) bool { return len(page.Events) > 0 })
	}
	return page, err
}

// fill adds commits to a page until it is full, or enough, or time is up.
func (c *Caller) fill(ctx context.Context, page *EventPage, from place, patience time.Duration, enough func(sequence uint64) bool) error {
	defer c.tenant.streams.Add(-1)
	if c.tenant.streams.Add(1) > maxStreams {
		return errStreams
	}
	following, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	defer context.AfterFunc(c.service.serving, cancel)()
	for message, err := range c.tenant.Log.Follow(following, from.sequence-1) {
		if following.Err() != nil {
			break
		}
		if err != nil {
			return refusal.New(refusal.Unavailable, "The log cannot be reached. Repeat the same request.")
		}
		list, err := c.eventsOf(ctx, message, from)
		if err != nil {
			return err
		}
		if !page.add(list, message.Sequence) || enough(message.Sequence) {
			break
		}
	}
	return nil
}

// add reports whether all of a commit's events fitted. The first always does.
func (p *EventPage) add(list []client.Event, sequence uint64) bool {
	for _, event := range list {
		if p.size += len(event.Data); p.size > maxEventPageBytes && len(p.Events) > 0 {
			return false
		}
		p.Events, p.Next = append(p.Events, event), event.ID
	}
	p.Next = strconv.FormatUint(sequence, 10)
	return true
}
