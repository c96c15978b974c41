package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// maxStreams bounds an account's event streams, since each is a consumer on the broker.
const maxStreams = 256

var errStreams = refusal.New(refusal.TooMany, "The account has %d event streams open, which is the limit. Close one.", maxStreams)

// place is where an event stands in the log.
type place struct {
	sequence uint64
	index    int
}

// Events yields the events after the one with an id: "" means from now, and
// "0" from the start. An agent sees only those of its own orders.
func (c *Caller) Events(ctx context.Context, lastEventID string) (iter.Seq2[client.Event, error], error) {
	latest, err := c.authorize(ctx, decide.ToReadOrders)
	if err != nil {
		return nil, err
	}
	from, err := placeAfter(lastEventID, latest)
	if err != nil {
		return nil, err
	}
	if c.tenant.streams.Load() >= maxStreams {
		return nil, errStreams
	}
	return func(yield func(client.Event, error) bool) {
		c.tenant.streams.Add(1)
		defer c.tenant.streams.Add(-1)
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.service.serving, cancel)()
		if err := c.stream(ctx, from, yield); err != nil && ctx.Err() == nil {
			yield(client.Event{}, err)
		}
	}, nil
}

func placeAfter(id string, latest uint64) (place, error) {
	if id == "" {
		return place{sequence: latest + 1}, nil
	}
	before, after, within := strings.Cut(id, ".")
	sequence, badSequence := strconv.ParseUint(before, 10, 64)
	index, badIndex := strconv.ParseUint(cmp.Or(after, "0"), 10, 30)
	switch {
	case badSequence != nil || badIndex != nil || sequence > latest:
		return place{}, refusal.New(refusal.InvalidRequest, "%.40q is not the id of an event of this log. Give the last one that you saw, or 0 for the start.", id)
	case within && sequence > 0:
		return place{sequence, int(index) + 1}, nil
	}
	return place{sequence: sequence + 1}, nil
}

func (c *Caller) stream(ctx context.Context, from place, yield func(client.Event, error) bool) error {
	for message, err := range c.tenant.Log.Follow(ctx, from.sequence-1) {
		if err != nil {
			return refusal.New(refusal.Unavailable, "The log cannot be reached. Connect again with the id of the last event that you saw.")
		}
		list, err := c.eventsOf(ctx, message, from)
		if err != nil {
			return err
		}
		for _, event := range list {
			if !yield(event, nil) {
				return nil
			}
		}
	}
	return nil
}

// eventsOf presents what the caller may see of a message, if it may still see anything.
func (c *Caller) eventsOf(ctx context.Context, message events.Message, from place) ([]client.Event, error) {
	commit, err := events.ReadCommit(c.tenant.Name, c.tenant.PublicKey, message)
	if errors.Is(err, events.ErrStray) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	shown := make([]bool, len(commit.Events))
	if _, err := c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
		for i, event := range commit.Events {
			shown[i] = (commit.Sequence > from.sequence || i >= from.index) && decide.SeesEvent(s, c.credential, event)
		}
		return nil
	}); err != nil {
		return nil, err
	}
	var list []client.Event
	for i, event := range commit.Events {
		if !shown[i] {
			continue
		}
		data, err := json.Marshal(event, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		list = append(list, client.Event{ID: fmt.Sprintf("%d.%d", commit.Sequence, i), Time: commit.Time, Type: event.Type(), Data: events.JSON(data)})
	}
	return list, nil
}
