package server

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/streams"
)

// prepare makes the stream of an account that is not listed, and starts a loop
// that serves only to open it. The caller closes the loop.
func (n *node) prepare(ctx context.Context, account string) (*ledger.Ledger, error) {
	head, err := n.headFile(account).read()
	if err != nil {
		return nil, err
	}
	log, err := streams.Open(ctx, n.conn, account)
	if errors.Is(err, streams.ErrNoLog) {
		if head.Sequence > 0 {
			return nil, fmt.Errorf("an account of that name once reached sequence %d, and its log is missing; restore it, or remove %s.head from the data directory", head.Sequence, account)
		}
		log, err = streams.Create(ctx, n.conn, account, n.Replicas)
	}
	if err != nil {
		return nil, err
	}
	config := n.ledgerConfig(account, log, head)
	config.Shared = true // with any other request for the same name
	l, err := ledger.Start(ctx, config)
	if n.keysBehind(err) != nil { // whoever has that key may have opened it
		return nil, errors.New("a log of that name was begun with a key that has been replaced, and never listed; choose another name")
	}
	return l, err
}

// listedLog opens the stream of an account that is known to have had one.
func (n *node) listedLog(ctx context.Context, account string) (*streams.Log, error) {
	log, err := streams.Open(ctx, n.conn, account)
	if errors.Is(err, streams.ErrNoLog) {
		return nil, errors.New("its log is missing from the broker; restore it from a backup")
	}
	return log, err
}

// startListed runs the commit loop of an account that is known to have been opened.
func (n *node) startListed(ctx context.Context, account string) (*streams.Log, *ledger.Ledger, error) {
	log, err := n.listedLog(ctx, account)
	if err != nil {
		return nil, nil, err
	}
	l, err := n.startLedger(ctx, account, log)
	if err != nil {
		return nil, nil, err
	}
	if l.Head().Hash == "" {
		return nil, nil, errors.New("its log has lost all of its commits; restore it from a backup")
	}
	return log, l, nil
}

// followLedger adds each account that the default's ledger lists, now or later.
func (r *roster) followLedger(ctx context.Context, l *ledger.Ledger) error {
	l.Watch(func(_ *decide.State, list []events.Event) { r.notice(list) })
	listed, err := ledger.Get(ctx, l, (*decide.State).Accounts)
	for account := range listed {
		r.add(account)
	}
	return err
}

// followListing is followLedger for a process that has only a public key. It runs until
// ctx ends, and verifies just the commits that could list an account, with the keys that the views have found.
func followListing(ctx context.Context, log *streams.Log, views *projector.Views, listed func(account string, by ed25519.PublicKey)) error {
	mark := []byte(events.AccountCreated{}.Type())
	for message, err := range log.Follow(ctx, 0) {
		if err != nil {
			return err
		}
		if !bytes.Contains(message.Data, mark) {
			continue
		}
		chain, err := views.Chain(ctx, message.Sequence)
		if err != nil {
			return err
		}
		key := chain.KeyAt(message.Sequence)
		commit, _ := events.ReadCommit(defaultAccount, key, message) // a stray lists nothing
		for _, event := range commit.Events {
			if e, ok := event.(events.AccountCreated); ok {
				listed(e.Name, key)
			}
		}
	}
	return nil
}

func (r *roster) notice(list []events.Event) {
	for _, event := range list {
		if e, ok := event.(events.AccountCreated); ok {
			r.add(e.Name)
		}
	}
}
