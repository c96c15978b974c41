package service

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// place is where an event stands in the log.
type place struct {
	sequence uint64
	index    int
}

// Events yields, a commit at a time, the events after the one with an id: ""
// means from now, and "0" from the start. An agent sees only those of its own
// orders and mandates. It takes one of the account's streams until it or ctx has ended.
func (c *Caller) Events(ctx context.Context, lastEventID string) (iter.Seq2[[]*Event, error], error) {
	latest, err := c.authorize(ctx, decide.ToReadOrders)
	if err != nil {
		return nil, err
	}
	from, err := placeAfter(lastEventID, latest)
	if err != nil {
		return nil, err
	}
	done, err := c.tenant.recent.open(c.credential.ID)
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, done)
	return func(yield func([]*Event, error) bool) {
		defer done()
		if err := c.follow(ctx, from, latest, func(_ uint64, list []*Event) bool { return len(list) == 0 || yield(list, nil) }); err != nil {
			yield(nil, err)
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

// follow shows what the caller may see of each commit from a place on, until
// show returns false, or ctx, the service or the credential ends. The log is
// known to have reached latest.
func (c *Caller) follow(ctx context.Context, from place, latest uint64, show func(sequence uint64, list []*Event) bool) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.service.serving, cancel)()
	defer context.AfterFunc(c.life, cancel)()
	for commit, err := range c.commits(ctx, from.sequence, latest) {
		if c.ended() || ctx.Err() != nil {
			break
		}
		var list []*Event
		if err == nil {
			list, err = c.visible(commit, from)
		}
		if err != nil || !show(commit.sequence, list) {
			return err
		}
	}
	if c.ended() {
		return decide.ErrUnauthenticated
	}
	return nil
}

func (c *Caller) visible(commit *sharedCommit, from place) (list []*Event, _ error) {
	for i, shared := range commit.events {
		if (commit.sequence > from.sequence || i >= from.index) && (c.credential.Role != events.Agent || slices.Contains(shared.agents, c.credential.Name)) {
			event, err := shared.present()
			if err != nil {
				return nil, err
			}
			list = append(list, event)
		}
	}
	return list, nil
}

// commits yields those from a sequence on. It reads the log only for a stream
// that is behind the recent ones. It ends at the first error.
func (c *Caller) commits(ctx context.Context, next, latest uint64) iter.Seq2[*sharedCommit, error] {
	return func(yield func(*sharedCommit, error) bool) {
		for ctx.Err() == nil {
			missing, commit, grown := c.tenant.recent.from(next, latest)
			switch {
			case missing >= next:
				if !c.catchUp(ctx, next, missing, yield) {
					return
				}
				next = missing + 1
				continue
			case commit == nil:
				select {
				case <-grown:
				case <-ctx.Done():
				}
				continue
			}
			if next = commit.sequence + 1; !yield(commit, nil) {
				return
			}
		}
	}
}

// catchUp yields commits from the log, and reports whether to go on.
func (c *Caller) catchUp(ctx context.Context, first, last uint64, yield func(*sharedCommit, error) bool) bool {
	if !concurrent.Send(ctx, c.catchingUp, struct{}{}) {
		return false
	}
	defer func() { <-c.catchingUp }()
	for message, err := range c.tenant.Log.Read(ctx, first-1, last) {
		if commit, err := c.readCommit(ctx, message, err); !yield(commit, err) || err != nil {
			return false
		}
	}
	return true
}

func (c *Caller) readCommit(ctx context.Context, message events.Message, unread error) (shared *sharedCommit, _ error) {
	if unread != nil {
		return nil, refusal.New(refusal.Unavailable, "The log cannot be reached. Ask again with the id of the last event that you saw.")
	}
	commit, err := c.tenant.commitOf(message)
	if errors.Is(err, events.ErrStray) {
		return &sharedCommit{sequence: message.Sequence}, nil
	}
	if err != nil {
		return nil, err
	}
	_, err = c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
		shared = shareCommit(s, commit.Sequence, commit.Time, commit.Events)
		return nil
	})
	return shared, err
}
