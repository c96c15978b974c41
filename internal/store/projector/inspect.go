package projector

import (
	"context"
	"os"
	"time"
)

const (
	inspectPages = 256                    // at each look: 1 MiB a second
	inspectEvery = time.Hour              // for a file that shows no sign of change
	inspectWait  = 100 * time.Millisecond // for a reader's connection, while the follower stands still
)

var errDamaged = stale("a page is not as this release wrote it")

// inspection is a slow pass over the file. It finds the damage that no query has
// met yet, which another program that reads the file would not notice.
type inspection struct {
	next  int64 // the page; 0 between passes
	began time.Time
	// written is when the file and its write-ahead log had last changed as the pass began.
	written [2]time.Time
}

// inspect reads a few more pages from the disk. It returns an error only for damage.
func (s *store) inspect(ctx context.Context) error {
	pass := &s.inspection
	if written := s.lastWritten(); pass.next == 0 && (written != pass.written || time.Since(pass.began) > inspectEvery) {
		*pass = inspection{next: 1, began: time.Now(), written: written}
	}
	var err error
	if pass.next > 0 {
		err = s.readPages(ctx)
	}
	switch {
	case s.checker.Damaged():
		return errDamaged
	case isStale(err):
		return err
	}
	return nil
}

func (s *store) lastWritten() (times [2]time.Time) {
	for i, name := range []string{s.path, s.path + "-wal"} {
		if info, err := os.Stat(name); err == nil {
			times[i] = info.ModTime()
		}
	}
	return times
}

func (s *store) readPages(ctx context.Context) error {
	waiting, cancel := context.WithTimeout(ctx, inspectWait)
	defer cancel()
	conn, err := s.readers.Conn(waiting)
	if err != nil {
		return err
	}
	defer conn.Close()
	// A page in the connection's cache would not be read from the disk.
	if _, err := conn.ExecContext(ctx, "PRAGMA shrink_memory"); err != nil {
		return err
	}
	const query = `WITH RECURSIVE wanted(page) AS (SELECT ?1 UNION ALL SELECT page + 1 FROM wanted LIMIT ?2)
		SELECT count(data) FROM wanted CROSS JOIN sqlite_dbpage ON pgno = page`
	var read int64
	if err := conn.QueryRowContext(ctx, query, s.inspection.next, inspectPages).Scan(&read); err != nil {
		return err
	}
	if s.inspection.next += read; read < inspectPages {
		s.inspection.next = 0
	}
	return nil
}
