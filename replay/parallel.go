package replay

import (
	"crypto/ed25519"
	"iter"
	"runtime"

	"github.com/countersign-ledger/countersign/events"
)

// A batch ends at either bound, which keeps small what is read ahead.
const (
	batchMessages = 256
	batchBytes    = 256 << 10
)

// examined is a message after the checks that need no other message.
type examined struct {
	message events.Message
	commit  events.Commit
	err     error
	forged  forgery
	// key is what the message was checked with.
	key ed25519.PublicKey
}

func (e *examined) check(account string, key ed25519.PublicKey) {
	e.commit, e.err = events.ReadCommit(account, key, e.message)
	e.key, e.forged = key, firstForgery(e.commit)
}

// pipeline examines batches on every core, and hands them on in order.
type pipeline struct {
	*verifier
	filling []examined
	bytes   int
	running []chan []examined
}

func (v *verifier) readAll(messages iter.Seq2[events.Message, error]) error {
	p := pipeline{verifier: v}
	var unread error
	for m, err := range messages {
		if unread = err; unread != nil {
			break
		}
		if err := p.add(m); err != nil {
			return err
		}
	}
	p.start()
	if err := p.drainTo(0); err != nil {
		return err // it comes before the line that could not be read
	}
	return unread
}

func (p *pipeline) add(m events.Message) error {
	if p.audit == nil {
		return p.open(m)
	}
	p.filling, p.bytes = append(p.filling, examined{message: m}), p.bytes+len(m.Data)
	if len(p.filling) < batchMessages && p.bytes < batchBytes {
		return nil
	}
	p.start()
	return p.drainTo(2 * runtime.GOMAXPROCS(0))
}

func (p *pipeline) start() {
	done := make(chan []examined, 1) // so that an abandoned batch still ends
	go examine(p.chain.Account, p.chain.PublicKey, p.filling, done)
	p.running, p.filling, p.bytes = append(p.running, done), nil, 0
}

func examine(account string, key ed25519.PublicKey, batch []examined, done chan<- []examined) {
	for i := range batch {
		batch[i].check(account, key)
	}
	done <- batch
}

func (p *pipeline) drainTo(most int) error {
	for ; len(p.running) > most; p.running = p.running[1:] {
		for _, e := range <-p.running[0] {
			if err := p.follow(e); err != nil {
				return err
			}
		}
		if p.options.Progress != nil {
			p.options.Progress(p.report)
		}
	}
	return nil
}
