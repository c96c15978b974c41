package server

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/streams"
)

// Restore puts a backup's logs on the broker at NATS, or else in the store
// under Data. It reads KeyFile and Replicas too. For each account that Data knew,
// it returns the sequence that the lost log had reached.
func Restore(ctx context.Context, config Config, from *backup.Backup) (reached map[string]uint64, err error) {
	keys, err := readKeys(config.keyPath())
	if err != nil {
		return nil, err
	}
	if err := from.CheckKeys(keys); err != nil {
		return nil, err
	}
	n, err := newNode(config)
	if err != nil {
		return nil, err
	}
	defer n.close()
	if err := n.requireSynced(ctx); err != nil {
		return nil, err
	}
	reached = map[string]uint64{}
	for _, head := range from.Accounts {
		if lost, err := n.headFile(head.Account).read(); err == nil && lost.Sequence > head.Sequence {
			reached[head.Account] = lost.Sequence
		}
	}
	return reached, from.Restore(ctx, backup.Target{Conn: n.conn, Keys: keys, Replicas: n.Replicas, Now: n.Now, Shared: n.NATS != "", Prepare: n.startOver})
}

// startOver drops what the data directory knows of an account's lost log.
func (n *node) startOver(head backup.Head) error {
	if n.Data == "" {
		return nil
	}
	views, file := n.viewsPath(head.Account), n.headFile(head.Account)
	var err error
	for _, path := range []string{filepath.Join(n.Data, "cache", head.Account), views, views + "-wal", views + "-shm", string(file)} {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return errors.Join(err, file.write(ledger.Head{Sequence: head.Sequence, Hash: head.Hash}))
}

// doubtUnlessWhole treats an embedded log that has no head file as restored, unless
// the views end where it does. It may be an older copy, or have lost its end, and
// would then send its orders again.
func (n *node) doubtUnlessWhole(ctx context.Context, account string, log *streams.Log, l *ledger.Ledger) error {
	if n.NATS != "" || l.Head().Hash == "" {
		return nil
	}
	if views, err := projector.Open(n.viewsPath(account), log, account, n.keys.Public(), nil); err == nil {
		whole := views.StoredHash() == l.Head().Hash
		if err := views.Close(); whole || err != nil {
			return err
		}
	}
	var doubt []events.Event
	_, err := l.Do(ctx, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		doubt = decide.DoubtEnd(s)
		return doubt, nil
	}})
	if err == nil && len(doubt) > 0 {
		n.Log.Error("ALARM: with no head file, nothing shows that the log has kept its end, so the account is paused and not reconciled, as after a restore", "account", account)
	}
	return err
}

func (n *node) viewsPath(account string) string { return filepath.Join(n.Data, "views", account+".db") }
