package server

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/keyring"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/streams"
)

// Rotation is what [RotateKey] did.
type Rotation struct {
	KeyFile   string
	PublicKey ed25519.PublicKey
	// Resumed says that an earlier run made the key.
	Resumed bool
	// Left says, of each account whose log could not be read, why.
	Left []error
}

// RotateKey replaces the signing key of every account. It needs NATS and KeyFile,
// or the Data of a stopped server.
//
// The new key is put in front of the old in the key file before any log names it,
// so no crash loses either. Then each log is handed over by one commit, the
// default's last, so that no server starts in between. If any log is behind the
// file, it is handed over and no key is made.
func RotateKey(ctx context.Context, config Config) (Rotation, error) {
	path, err := filepath.EvalSymlinks(config.keyPath())
	if err != nil {
		return Rotation{}, keyUnread(err)
	}
	// Two runs that each wrote the file would lose one's key, which a log might have by then.
	lock := flock.New(path + ".lock")
	if held, err := lock.TryLock(); !held {
		return Rotation{}, errors.Join(fmt.Errorf("%s cannot be rewritten; wait for any other `key rotate`, and check that its directory is writable", path), err)
	}
	defer lock.Close()
	n, err := newSigningNode(config)
	if err != nil {
		return Rotation{}, err
	}
	defer n.close()
	if err := n.requireSynced(ctx); err != nil {
		return Rotation{}, err
	}
	return n.rotate(ctx, path)
}

func (n *node) rotate(ctx context.Context, path string) (r Rotation, err error) {
	r.KeyFile = path
	ledgers, err := n.startEvery(ctx, &r)
	if err != nil {
		return r, fmt.Errorf("no key was replaced: %w", err)
	}
	behind := func(l *ledger.Ledger) bool { return !l.Chain().PublicKey.Equal(n.keys.Public()) }
	if r.Resumed = slices.ContainsFunc(ledgers, behind); !r.Resumed {
		if n.keys, err = addKey(path, n.keys); err != nil {
			return r, fmt.Errorf("no key was replaced: %w", err)
		}
		n.Log.Info("wrote the new key", "file", path)
	}
	r.PublicKey = n.keys.Public()
	for _, l := range ledgers {
		if !behind(l) {
			continue
		}
		account := l.Chain().Account
		if err := l.Rotate(ctx, n.keys.Current()); err != nil {
			return r, fmt.Errorf("the rotation stopped at account %s (%w); nothing is lost, so keep %s and run it again", account, err, path)
		}
		n.Log.Info("the log has the new key", "account", account)
	}
	return r, nil
}

// startEvery runs the loop of each account, and returns the default's last. One
// lost or damaged log does not keep a stolen key in force for the others.
func (n *node) startEvery(ctx context.Context, r *Rotation) (ledgers []*ledger.Ledger, err error) {
	listing, err := n.startWithItsKey(ctx, defaultAccount)
	if err != nil {
		return nil, err
	}
	var others []string
	if _, err := listing.Read(ctx, func(s *decide.State) error { others = slices.Sorted(maps.Keys(s.Accounts())); return nil }); err != nil {
		return nil, err
	}
	for _, account := range others {
		l, err := n.startWithItsKey(ctx, account)
		switch _, otherKey := errors.AsType[ledger.OtherKeyError](err); {
		case otherKey, errors.Is(err, ledger.ErrKeyReplaced):
			return nil, fmt.Errorf("%w. If no rotation of yours did that, move that account's log aside, and restore it", err)
		case errors.Is(err, streams.ErrUnavailable), err != nil && ctx.Err() != nil:
			return nil, err
		case err != nil:
			r.Left = append(r.Left, fmt.Errorf("account %s keeps the old key until it is restored: %w", account, err))
		default:
			ledgers = append(ledgers, l)
		}
	}
	return append(ledgers, listing), nil
}

// startWithItsKey runs an account's loop with whichever of the file's keys its log has.
func (n *node) startWithItsKey(ctx context.Context, account string) (*ledger.Ledger, error) {
	part := n.part()
	n.onClose(part.close)
	_, l, err := part.startListed(ctx, account)
	if earlier := n.keysBehind(err); earlier != nil {
		part.keys = earlier
		_, l, err = part.startListed(ctx, account)
	}
	return l, err
}

// keysBehind returns the keys of a log that would not start because it has an
// earlier one of the key file, and otherwise nil.
func (n *node) keysBehind(err error) keyring.SigningKeys {
	other, _ := errors.AsType[ledger.OtherKeyError](err)
	return n.keys.From(other.Signer)
}

// halfRotated is an [ledger.OtherKeyError] whose key is an earlier one of the key file.
type halfRotated struct{ cause error }

func (e halfRotated) Unwrap() error { return e.cause }

func (halfRotated) Error() string {
	return "a rotation of the signing key was interrupted, and this log does not have the new key yet; nothing is lost, so run `countersign key rotate` again, with the same --data, --nats and --key"
}
