package notify

import (
	"context"

	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
)

// directory is a channel that reaches each operator by an identity of their own.
type directory struct {
	provider string
	// sender names the bot in the store's keys, since another cannot change its messages.
	sender string
	// reach returns the way to one identity, and its name in the store's keys.
	reach func(service.Chat) (to channel, name string)
}

// runPeople gives each operator a follower, so that none waits for another.
func (n *Notifier) runPeople(ctx context.Context, f follower, d directory) {
	running := workerSet[service.Chat]{}
	defer running.keep(ctx, nil, nil)
	for {
		var chats []service.Chat
		changed := n.nextChange()
		if persist(ctx, f.log, func() (err error) { chats, err = n.source.Chats(ctx, d.provider); return err }) != nil {
			return
		}
		running.keep(ctx, chats, func(ctx context.Context, person service.Chat) { n.runPerson(ctx, f, d, person) })
		if !changed.wait(ctx) {
			return
		}
	}
}

func (n *Notifier) runPerson(ctx context.Context, f follower, d directory, person service.Chat) {
	f.key, f.log = f.key+"."+d.sender+"."+person.ID, f.log.With("operator", person.Name)
	f.retrier = &retrier{source: n.source, log: f.log, channel: f.retrier.channel + " for " + person.Name}
	f.since = n.source.Sequence()
	channelNamed := f.named
	f.named = func(p *policy.Policy) bool { return channelNamed(p) && service.AmongOperators(p, person.Credential) }
	to, name := d.reach(person)
	a := newAudience(f, d.provider+"."+d.sender+"."+name, person.Credential, to)
	if !person.Ended {
		usable, cancel := n.source.Until(ctx, person.Credential)
		f.wake = a.outdated.added
		n.outdated.Store(a.outdated, true)
		f.run(usable, a)
		n.outdated.Delete(a.outdated)
		cancel()
	}
	// An identity that has ended still hears the account's notices, or an admin could end it to keep one from its holder.
	for ctx.Err() == nil {
		round, cancel := n.source.Round(ctx, n.source.Now())
		changed := n.nextChange()
		_ = persist(ctx, f.log, func() error { return a.catchUpOnNotices(ctx) }) // fails only when ctx ends
		changed.wait(round)
		cancel()
	}
}
