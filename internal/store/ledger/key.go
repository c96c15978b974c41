package ledger

import (
	"context"
	"crypto/ed25519"
	"errors"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
)

// ErrKeyReplaced stops a loop whose key signs nothing that counts any more.
var ErrKeyReplaced = errors.New("its signing key has been replaced; start again with the key file that `countersign key rotate` wrote")

// OtherKeyError refuses a log that has never had [Config.Key].
type OtherKeyError struct {
	error
	// Signer is the key that the log has.
	Signer ed25519.PublicKey
}

// Rotate hands the log to another key, and so stops the account here. Nothing
// else may use the loop meanwhile.
func (l *Ledger) Rotate(ctx context.Context, next ed25519.PrivateKey) error {
	_, err := l.Do(ctx, Command{Decide: func(*decide.State) ([]events.Event, error) {
		event, err := keyring.Rotation(l.writer.chain, l.writer.Key, next)
		return []events.Event{event}, err
	}})
	return err
}

// Keyring returns the account's secrets. They hold for as long as the loop runs.
func (l *Ledger) Keyring() (*keyring.Keyring, error) { return keyring.Open(l.Chain(), l.writer.Key) }

func (w *writer) checkNotReplaced() error {
	if w.chain.Replaced(w.chain.Trusted) {
		return ErrKeyReplaced
	}
	return nil
}

// checkKey follows the first reading of the log, which may pass through earlier keys.
func (w *writer) checkKey() error {
	if err := w.chain.CheckTrusted(); err != nil {
		return OtherKeyError{err, w.chain.PublicKey}
	}
	if w.chain.Hash == "" {
		w.chain.PublicKey = w.chain.Trusted // so that no other key opens it from here
	}
	return w.checkNotReplaced()
}

// afterRotation returns the place after a commit that replaces the key, or nil
// after any other. It reads the commit as others will, since one that they
// refuse would end the log.
func (w *writer) afterRotation(d *draft, message events.Message) (*events.Chain, error) {
	if !slices.ContainsFunc(d.events, func(e events.Event) bool { _, is := e.(events.KeyRotated); return is }) {
		return nil, nil
	}
	chain := w.chain
	_, err := chain.Read(message)
	return &chain, err
}
