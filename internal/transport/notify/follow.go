package notify

import (
	"context"
	"log/slog"

	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
)

// A sink is where a follower's news goes.
type sink interface {
	// catchUp deals with the orders that are waiting now. fresh marks a new channel.
	catchUp(ctx context.Context, fresh bool) error
	// take deals with an item. once says that taking it again would repeat a message.
	take(ctx context.Context, sequence uint64, item service.NewsItem) (once bool, err error)
	// reached says that all has been taken up to a sequence.
	reached(ctx context.Context, sequence uint64) error
}

// position is how far a channel has got.
type position struct {
	Sequence uint64 `json:"sequence"`
	// Fresh is set until the questions that were open at its start have been sent.
	Fresh bool `json:"fresh,omitzero"`
	// Muted is set in a stretch of the log whose policy did not name the channel.
	Muted bool `json:"muted,omitzero"`
}

// follower takes one channel, or one chat, through the log.
type follower struct {
	source *service.Notifications
	store  *store
	log    *slog.Logger
	// retrier is the channel's, or the chat's.
	retrier *retrier
	key     string
	// since is where it starts if it has no position.
	since uint64
	named func(*policy.Policy) bool
	at    position
	// wake, if set, ends a round early.
	wake signal
}

func (f *follower) run(ctx context.Context, to sink) {
	if persist(ctx, f.log, func() error { return f.load(ctx) }) != nil {
		return
	}
	for ctx.Err() == nil {
		_ = persist(ctx, f.log, func() error { return f.oneRound(ctx, to) }) // fails only when ctx ends
	}
}

func (f *follower) load(ctx context.Context) error {
	revision, err := f.store.get(ctx, f.store.history+"position."+f.key, &f.at)
	if err != nil || revision != 0 {
		return err
	}
	f.at = position{Sequence: f.since, Fresh: true}
	return f.save(ctx)
}

func (f *follower) save(ctx context.Context) error {
	return f.store.put(ctx, f.store.history+"position."+f.key, f.at)
}

// oneRound begins by looking for what no event announces, such as a reminder, an
// UNKNOWN order whose approval has run out, or a chat that is no longer blocked.
func (f *follower) oneRound(ctx context.Context, to sink) error {
	saved, began := f.at, f.source.Now()
	if err := to.catchUp(ctx, f.at.Fresh); err != nil {
		return err
	}
	f.at.Fresh = false
	if err := to.reached(ctx, f.at.Sequence); err != nil {
		return err
	}
	following, cancel := f.source.Round(ctx, began)
	defer cancel()
	defer f.endWhenWoken(following, cancel)()
	for news, err := range f.source.News(following, f.at.Sequence) {
		if err == nil {
			err = f.pass(ctx, news, to)
		}
		if err == nil {
			err = to.reached(ctx, f.at.Sequence)
		}
		if err != nil {
			return err
		}
		if f.at.Fresh || news.AffectsOthers {
			break
		}
	}
	if f.at == saved {
		return nil
	}
	return f.save(ctx)
}

func (f *follower) pass(ctx context.Context, news service.News, to sink) error {
	next, mustSave := f.at, false
	for _, item := range news.Items {
		switch {
		case item.Policy != nil:
			named := f.named(item.Policy)
			next.Fresh, next.Muted = named && (next.Fresh || next.Muted), !named
		case !next.Muted:
			once, err := to.take(ctx, news.Sequence, item)
			if err != nil {
				return err
			}
			mustSave = mustSave || once
		}
	}
	next.Sequence = news.Sequence
	if f.at = next; mustSave {
		return f.save(ctx)
	}
	return nil
}
