package backup

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
)

// Target is where a backup is restored.
type Target struct {
	Conn     *nats.Conn
	Keys     keyring.SigningKeys
	Replicas int
	Now      func() time.Time
	// Shared says that processes elsewhere may have been using the lost logs.
	Shared bool
	// Prepare is given each log's new head just before the log can be opened.
	Prepare func(Head) error
}

// CheckKeys refuses a key file that could not continue the backup's logs.
func (b *Backup) CheckKeys(keys keyring.SigningKeys) error {
	for _, head := range b.Accounts {
		if keys.From(b.parts[head.Account].end.PublicKey) == nil {
			return errors.New("the backup was signed with another key; give the current key file of the service that made it")
		}
	}
	return nil
}

// Restore writes each log with its sequences as they were, and then [events.Restored]. A
// log comes into use only whole and paused. Nothing is written if any of the
// accounts has a log, unless a restore of this backup that stopped part-way made it.
func (b *Backup) Restore(ctx context.Context, to Target) error {
	if err := b.CheckKeys(to.Keys); err != nil {
		return err
	}
	stages, err := b.plan(ctx, to)
	if err != nil {
		return err
	}
	// The lost logs are gone by now, but an admission that one of them acknowledged
	// can still begin its send. Waiting puts every such send before the restore.
	lastSend := time.After(decide.SendWindow)
	// The default is staged first and opened last, so that no server starts in between.
	for _, s := range stages {
		if err := b.fill(ctx, s, to); err != nil {
			return unfinished(s, err)
		}
	}
	if err := b.restorePrivate(ctx, stages, to); err != nil {
		return err
	}
	if to.Shared {
		select {
		case <-lastSend:
		case <-ctx.Done(): // opening then fails
		}
	}
	for _, s := range slices.Backward(stages) {
		if err := s.open(ctx); err != nil {
			return unfinished(s, err)
		}
	}
	return nil
}

func unfinished(s stage, err error) error {
	return fmt.Errorf("the restore stopped at account %s (%w); nothing can be sent from it, so put that right and restore again", s.account, err)
}

// plan returns a stage for each account that still needs its log.
func (b *Backup) plan(ctx context.Context, to Target) (stages []stage, err error) {
	js, err := jetstream.New(to.Conn)
	if err != nil {
		return nil, err
	}
	for _, head := range b.Accounts {
		s := stage{js: js, account: head.Account, replicas: to.Replicas}
		switch stream, staged, err := s.find(ctx); {
		case err != nil:
			return nil, err
		case stream == nil || staged:
			stages = append(stages, s)
		case len(stages) == 0 || !justRestored(ctx, stream, b.parts[head.Account], to):
			return nil, fmt.Errorf("account %s already has a log here, and a restore never replaces one; restore to a new directory or broker, or name a missing account with --account", head.Account)
		}
	}
	return stages, nil
}

// justRestored reports whether a stream ends with the restore that follows a part.
func justRestored(ctx context.Context, stream jetstream.Stream, p *part, to Target) bool {
	added, _ := p.ending(to, time.Time{})
	mark, err := stream.GetMsg(ctx, p.Sequence+1)
	return err == nil && stream.CachedInfo().State.LastSeq == p.Sequence+uint64(len(added)) &&
		bytes.Contains(mark.Data, []byte(`"previous":"`+p.Hash+`"`)) && bytes.Contains(mark.Data, []byte(`{"type":"`+events.Restored{}.Type()+`"`))
}

func (b *Backup) fill(ctx context.Context, s stage, to Target) error {
	p := b.parts[s.account]
	added, err := p.ending(to, b.MadeAt.UTC())
	if err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	if err := b.copy(ctx, p, s); err != nil {
		return err
	}
	for _, m := range added {
		if err := s.put(ctx, m); err != nil {
			return err
		}
	}
	last := added[len(added)-1]
	return to.Prepare(Head{s.account, last.Sequence, events.Hash(last.Data)})
}

func (b *Backup) copy(ctx context.Context, p *part, s stage) error {
	sum := sha256.New()
	for m, err := range b.messages(ctx, p, sum) {
		if err == nil {
			err = s.put(ctx, m)
		}
		if err != nil {
			return err
		}
	}
	if !bytes.Equal(sum.Sum(nil), p.sum) {
		return errors.New("the file changed after it was verified")
	}
	return nil
}

// ending returns the commit at which the two histories part. If the backup's key
// has been replaced since, another hands the log on, so that a restore never
// brings a stolen key back.
func (p *part) ending(to Target, backupAt time.Time) ([]events.Message, error) {
	chain, key := p.end, to.Keys.From(p.end.PublicKey).Current()
	at := to.Now().UTC().Truncate(time.Millisecond)
	mark, err := commit(&chain, key, at, events.Restored{BackupAt: backupAt})
	if err != nil || key.Equal(to.Keys.Current()) {
		return []events.Message{mark}, err
	}
	rotation, err := keyring.Rotation(chain, key, to.Keys.Current())
	if err != nil {
		return nil, err
	}
	handed, err := commit(&chain, key, at, rotation)
	return []events.Message{mark, handed}, err
}

// commit signs an event as a log's next commit, and moves the chain past it.
func commit(chain *events.Chain, key ed25519.PrivateKey, at time.Time, event events.Event) (events.Message, error) {
	if at.Before(chain.Time) {
		at = chain.Time
	}
	var batch events.Batch
	if _, err := batch.Add(append(chain.Move(), event)...); err != nil {
		return events.Message{}, err
	}
	m, err := batch.Seal(events.Header{Account: chain.Account, Sequence: chain.Sequence + 1, ID: rand.Text(), Time: at, Previous: chain.Hash}, key)
	if err == nil {
		_, err = chain.Read(m)
	}
	return m, err
}
