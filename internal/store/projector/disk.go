package projector

import (
	"context"
	"errors"
	"syscall"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const diskPause = time.Second

// isDiskTrouble reports a failure that may end when the disk has room.
func isDiskTrouble(err error) bool {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) || errors.Is(err, syscall.EFBIG) {
		return true
	}
	const primaryCode = 0xff
	failure, ok := errors.AsType[*sqlite.Error](err)
	return ok && !isStale(err) && (failure.Code()&primaryCode == sqlite3.SQLITE_FULL || failure.Code()&primaryCode == sqlite3.SQLITE_IOERR)
}

// reopen goes back to what the file holds, as soon as the disk allows. It
// returns nil too if ctx ends first.
func (v *Views) reopen(ctx context.Context, why error) error {
	v.logger.Warn("the views cannot be written, and are waiting for the disk", "error", why)
	v.gate.withdraw()
	_ = v.store.close() // what it could not save is read again from the log
	for isDiskTrouble(why) {
		if !concurrent.Sleep(ctx, diskPause) {
			return nil
		}
		why = v.open()
	}
	return why
}
