package broker

import (
	"path/filepath"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const (
	checkSpaceEvery = time.Second
	// RoomToWrite is the free space below which a write should not be tried: the
	// largest message, and the store's own files beside it.
	RoomToWrite = 4 << 20
)

var outOfSpace = regexp.MustCompile(`(?i)critical write error.*(no space left|not enough space|quota exceeded|file too large)`)

// reopenWhenFree reopens the store once there is room. After one failed write, a stream
// answers no append until it is loaded again.
func (e *Embedded) reopenWhenFree(full *atomic.Bool, config server.JetStreamConfig) {
	config.StoreDir = filepath.Dir(config.StoreDir) // the server adds the last part again
	for concurrent.Sleep(e.auth.ctx, checkSpaceEvery) {
		if !full.Load() || FreeSpace(config.StoreDir) < RoomToWrite {
			continue
		}
		if err := e.reopen(full, config); err != nil {
			full.Store(true)
			e.log.Error("the store could not be reopened after a failed write", "error", err)
		} else {
			e.log.Warn("reopened the store after a write failed for want of space")
		}
	}
}

// reopen cuts this process's connections meanwhile, since a stream that is not
// loaded yet would be reported as deleted.
func (e *Embedded) reopen(full *atomic.Bool, config server.JetStreamConfig) error {
	e.auth.shut.Lock()
	defer e.auth.shut.Unlock()
	e.auth.disconnect(e.server.GlobalAccount())
	if err := e.server.ShutdownJetStream(); err != nil {
		return err
	}
	full.Store(false)
	return e.server.EnableJetStream(&config)
}
