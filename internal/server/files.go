package server

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/store/atomicfile"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// headEvery is how often the head is synced.
const headEvery = time.Second

// headFile keeps how far an account's log has reached, outside the broker's
// store. Nothing else could tell a log that lost its tail, or all of itself,
// from a shorter one. The empty headFile keeps nothing.
type headFile string

func (n *node) headFile(account string) headFile {
	if n.Data == "" {
		return ""
	}
	return headFile(filepath.Join(n.Data, account+".head"))
}

func (f headFile) read() (ledger.Head, error) {
	var head ledger.Head
	data, err := os.ReadFile(string(f))
	if f == "" || errors.Is(err, fs.ErrNotExist) {
		return head, nil
	}
	if err != nil {
		return head, err
	}
	if _, err := fmt.Sscanf(string(data), "%d:%s", &head.Sequence, &head.Hash); err != nil || !wellFormedHead.Match(data) {
		return ledger.Head{}, fmt.Errorf("%s is damaged, so it cannot show whether acknowledged history is missing; delete it to accept the log as it stands", f)
	}
	return head, nil
}

var wellFormedHead = regexp.MustCompile(`\A[1-9][0-9]*:[0-9a-f]{64}\s*\z`)

// explain adds to a log's disagreement with the head what else may be behind it.
func (f headFile) explain(err error, cache string) error {
	if !errors.Is(err, ledger.ErrNotAtHead) {
		return err
	}
	return fmt.Errorf("%w. If the log has been restored since, or only %s is damaged, delete that file and %s to accept the log as it stands", err, f, cache)
}

// record has one size and lies within one sector, so no crash leaves half of it.
func record(head ledger.Head) []byte {
	line := append(bytes.Repeat([]byte{' '}, 95), '\n')
	copy(line, strconv.FormatUint(head.Sequence, 10)+":"+head.Hash)
	return line
}

// write replaces the head durably.
func (f headFile) write(head ledger.Head) error { return atomicfile.Write(string(f), record(head)) }

// headKeeper writes the head after each commit, before its callers are answered
// and its admissions sent. That survives the process. Syncing, which survives
// the machine, follows within a second.
type headKeeper struct {
	file   headFile
	ledger *ledger.Ledger
	log    *slog.Logger

	mu      sync.Mutex
	written ledger.Head
	failing bool
	// open is the file, from a write until the next sync.
	open *os.File
	// ended says that no sync is to come.
	ended bool
}

func (f headFile) follow(l *ledger.Ledger, log *slog.Logger) *headKeeper {
	k := &headKeeper{file: f, ledger: l, log: log}
	l.Relay(func(events.Chain, *events.Commit, int, []*projections.Order) { k.note() })
	return k
}

// note writes the head if it has moved.
func (k *headKeeper) note() {
	k.mu.Lock()
	defer k.mu.Unlock()
	head := k.ledger.Head()
	if k.file == "" || head.Hash == "" || head == k.written {
		return
	}
	err := k.overwrite(head)
	if err == nil {
		k.written = head
	} else if !k.failing {
		k.log.Error("ALARM: the head of the log cannot be written, so a loss of its end would go unnoticed", "error", err)
	}
	k.failing = err != nil
}

// overwrite writes in place, and does not sync.
func (k *headKeeper) overwrite(head ledger.Head) (err error) {
	if k.open == nil {
		if k.open, err = os.OpenFile(string(k.file), os.O_WRONLY, 0); errors.Is(err, fs.ErrNotExist) {
			return k.file.write(head)
		} else if err != nil {
			return err
		}
	}
	if _, err = k.open.WriteAt(record(head), 0); k.ended {
		err, k.open = errors.Join(err, k.open.Close()), nil
	}
	return err
}

// sync closes the file too, so that the next write finds out if it was deleted.
func (k *headKeeper) sync(last bool) error {
	k.mu.Lock()
	file := k.open
	k.open, k.ended = nil, last
	k.mu.Unlock()
	if file == nil {
		return nil
	}
	return errors.Join(file.Sync(), file.Close())
}

// run syncs the head whenever it has moved, and once more when ctx ends.
func (k *headKeeper) run(ctx context.Context) {
	for running := true; running; {
		running = concurrent.Sleep(ctx, headEvery)
		k.note()
		if err := k.sync(!running); err != nil {
			k.log.Error("the head of the log could not be synced", "error", err)
		}
	}
}
