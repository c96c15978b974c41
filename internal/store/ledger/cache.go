package ledger

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/archive"
)

const (
	// snapshotEvery is how much work a restart may have to do again: about
	// half a second's. A log with less is always read and checked whole.
	snapshotEvery = 75_000
	// commitWork is what checking a signature costs, in events.
	commitWork = 10
)

// cache is a snapshot of the state, and the archive of closed orders that goes
// with it. Without a directory it keeps nothing.
type cache struct {
	dir     string
	archive *archive.Archive
	// work counts what has landed since the last snapshot, and every is how
	// much calls for another.
	work, every int
	// resumedAt is where the snapshot that this start took up was made.
	resumedAt events.Chain
	exists    bool
	saving    sync.WaitGroup
	busy      atomic.Bool
}

// saved is the first line of a snapshot. The state follows, and then the
// SHA-256 of both.
type saved struct {
	Layout  string       `json:"layout"`
	Chain   events.Chain `json:"chain"`
	Archive archive.Mark `json:"archive"`
}

// layout changes with the meaning or the form of anything that a cache holds.
const layout = "19"

func wholeLayout() string { return fmt.Sprint(layout, "/", state.ArchiveLayout()) }

func (c *cache) path() string { return filepath.Join(c.dir, "snapshot") }

// failure is why the state can no longer be believed.
func (c *cache) failure() error {
	if c.archive == nil || c.archive.Err() == nil {
		return nil
	}
	c.saving.Wait()
	_ = os.Remove(c.path()) // a start that finds it again finds the damage again
	return fmt.Errorf("%w (%s: %w)", errArchiveDamaged, c.dir, c.archive.Err())
}

// resume takes up the snapshot if it belongs to this log, and otherwise starts afresh.
func (w *writer) resume(ctx context.Context) error {
	c := &w.cache
	if c.dir == "" {
		return nil
	}
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	start := w.chain
	err := w.restoreSnapshot(ctx)
	if c.exists = err == nil; c.exists {
		c.resumedAt = w.chain
		return nil
	}
	if !errors.Is(err, fs.ErrNotExist) {
		w.Logger.Warn("the snapshot cannot be used, so the whole log is read", "error", err)
	}
	if err := os.Remove(c.path()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if c.archive != nil {
		_ = c.archive.Close() // it is about to be emptied
		c.archive = nil
	}
	return w.restore(saved{Chain: start}, nil)
}

func (w *writer) restoreSnapshot(ctx context.Context) error {
	at, encoded, err := readSnapshot(w.cache.path())
	if err != nil {
		return err
	}
	if at.Layout != wholeLayout() || at.Chain.Account != w.Account {
		return errors.New("it is of another release or account")
	}
	at.Chain.Trusted = w.chain.Trusted
	if last, err := w.Log.Last(ctx); err != nil || last < at.Chain.Sequence {
		// It was taken of acknowledged history, which makes it a head too.
		w.Head = later(w.Head, Head{Sequence: at.Chain.Sequence, Hash: at.Chain.Hash})
		return cmp.Or(err, errors.New("it is ahead of the log"))
	}
	for message, err := range w.Log.Read(ctx, at.Chain.Sequence-1, at.Chain.Sequence) {
		if err != nil || events.Hash(message.Data) != at.Chain.Hash {
			return cmp.Or(err, errors.New("it is of another log"))
		}
	}
	if head := w.Head; head != (Head{}) && head.Sequence <= at.Chain.Sequence && head != (Head{Sequence: at.Chain.Sequence, Hash: at.Chain.Hash}) {
		return errors.New("it would leave the head unchecked")
	}
	return w.restore(at, encoded)
}

func later(a, b Head) Head {
	if b.Sequence > a.Sequence {
		return b
	}
	return a
}

func (w *writer) restore(at saved, encoded []byte) error {
	closed, err := archive.Open(w.cache.dir, at.Archive)
	if err != nil {
		return err
	}
	account, err := state.Restore(w.Account, encoded, closed)
	if err != nil {
		return errors.Join(err, closed.Close())
	}
	w.cache.archive, w.state.Account, w.chain = closed, account, at.Chain
	w.publish()
	return w.state.Compile()
}

func readSnapshot(path string) (at saved, encoded []byte, err error) {
	file, err := os.ReadFile(path)
	if err != nil {
		return at, nil, err
	}
	body := file[:max(0, len(file)-sha256.Size)]
	if sum := sha256.Sum256(body); !bytes.Equal(sum[:], file[len(body):]) {
		return at, nil, errors.New("it is damaged")
	}
	first, encoded, _ := bytes.Cut(body, []byte("\n"))
	err = json.Unmarshal(first, &at)
	return at, encoded, err
}

// snapshotIfDue follows each commit. Only copying the state holds up the loop. Large
// counters put it off, so that copying them costs each order no more as they grow.
func (w *writer) snapshotIfDue() {
	if c := &w.cache; c.work >= c.every+w.state.CounterSize() && !c.busy.Load() {
		w.snapshot()
	}
}

func (w *writer) snapshot() {
	c := &w.cache
	if c.archive == nil || w.broken != nil || w.state.Counting() {
		return
	}
	mark, err := c.archive.Mark()
	at, encode := saved{Layout: wholeLayout(), Chain: w.chain, Archive: mark}, w.state.Snapshot()
	c.work, c.exists = 0, true
	c.busy.Store(true)
	c.saving.Go(func() {
		defer c.busy.Store(false)
		if err == nil {
			err = c.save(at, encode)
		}
		if err != nil {
			w.Logger.Warn("a snapshot could not be written, so the next start reads more of the log", "error", err)
		}
	})
}

func (c *cache) save(at saved, encode func() ([]byte, error)) error {
	first, badFirst := json.Marshal(at)
	state, badState := encode()
	if err := errors.Join(badFirst, badState, c.archive.Sync()); err != nil {
		return err
	}
	body := slices.Concat(first, []byte("\n"), state)
	sum := sha256.Sum256(body)
	// Not synced: a snapshot that a power cut tears is found out by its sum.
	if err := os.WriteFile(c.path()+".new", append(body, sum[:]...), 0o600); err != nil {
		return err
	}
	return os.Rename(c.path()+".new", c.path())
}

func (w *writer) closeCache() {
	c := &w.cache
	if c.saving.Wait(); c.exists && c.work > 0 && !w.afterStray {
		w.snapshot()
		c.saving.Wait()
	}
	if c.archive != nil {
		_ = c.archive.Close() // the snapshot vouches for what matters
	}
}
