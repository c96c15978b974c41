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
)

// Target is where a backup is restored.
type Target struct {
	Conn     *nats.Conn
	Key      ed25519.PrivateKey
	Replicas int
	Now      func() time.Time
	// Shared says that processes elsewhere may have been using the lost logs.
	Shared bool
	// Prepare is given each log's new head just before the log can be opened.
	Prepare func(Head) error
}

// CheckKey refuses a key that could not continue the backup's logs.
func (b *Backup) CheckKey(key ed25519.PrivateKey) error {
	if !b.PublicKey.Equal(key.Public()) {
		return errors.New("the backup was signed with another key; give the signing key of the service that made it")
	}
	return nil
}

// Restore writes each log with its sequences as they were, and then [events.Restored]. A
// log comes into use only whole and paused. Nothing is written if any of the
// accounts has a log, unless a restore of this backup that stopped part-way made it.
func (b *Backup) Restore(ctx context.Context, to Target) error {
	if err := b.CheckKey(to.Key); err != nil {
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
		case len(stages) == 0 || !justRestored(ctx, stream, head):
			return nil, fmt.Errorf("account %s already has a log here, and a restore never replaces one; restore to a new directory or broker, or name a missing account with --account", head.Account)
		}
	}
	return stages, nil
}

// justRestored reports whether a stream ends with the restore that follows head.
func justRestored(ctx context.Context, stream jetstream.Stream, head Head) bool {
	last, err := stream.GetMsg(ctx, stream.CachedInfo().State.LastSeq)
	return err == nil && last.Sequence == head.Sequence+1 &&
		bytes.Contains(last.Data, []byte(`"previous":"`+head.Hash+`"`)) && bytes.Contains(last.Data, []byte(`{"type":"`+events.Restored{}.Type()+`"`))
}

func (b *Backup) fill(ctx context.Context, s stage, to Target) error {
	p := b.parts[s.account]
	last, err := p.restored(to, b.MadeAt.UTC())
	if err != nil {
		return err
	}
	if err := s.create(ctx); err != nil {
		return err
	}
	if err := b.copy(ctx, p, s); err != nil {
		return err
	}
	if err := s.put(ctx, last); err != nil {
		return err
	}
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

// restored is the commit at which the two histories part.
func (p *part) restored(to Target, backupAt time.Time) (events.Message, error) {
	at := to.Now().UTC().Truncate(time.Millisecond)
	if at.Before(p.lastCommit) {
		at = p.lastCommit
	}
	var batch events.Batch
	move := events.Chain{Hash: p.Hash, Format: p.format}.Move()
	if _, err := batch.Add(append(move, events.Restored{BackupAt: backupAt})...); err != nil {
		return events.Message{}, err
	}
	return batch.Seal(events.Header{Account: p.Account, Sequence: p.Sequence + 1, ID: rand.Text(), Time: at, Previous: p.Hash}, to.Key)
}
