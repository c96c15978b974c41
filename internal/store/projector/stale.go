package projector

import (
	"errors"
	"fmt"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// staleError marks a fault that building the views again may cure.
type staleError struct{ error }

func (e staleError) Unwrap() error { return e.error }

func stale(format string, args ...any) error { return staleError{fmt.Errorf(format, args...)} }

var errDeleted = stale("the file was deleted or replaced")

// isStale tells a file with the wrong contents from trouble that a new file
// would share, such as a full disk.
func isStale(err error) bool {
	if _, marked := errors.AsType[staleError](err); marked {
		return true
	}
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return false
	}
	const primaryCode = 0xff
	switch failure.Code() & primaryCode {
	case sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CONSTRAINT,
		sqlite3.SQLITE_ERROR: // a missing table or column
		return true
	}
	return failure.Code() == sqlite3.SQLITE_IOERR_SHORT_READ || failure.Code() == sqlite3.SQLITE_IOERR_DATA
}
