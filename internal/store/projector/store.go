package projector

import (
	"context"
	"database/sql"
	_ "embed" // for the schema
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/pagesum"
	"github.com/countersign-ledger/countersign/projections"
)

// schemaVersion must rise with any change to how events are folded.
const schemaVersion = 9

const maxReaders = 4 // each connection has a page cache of its own

//go:embed schema.sql
var schema string

// fileVersion also changes with the tables and with the fields of an order. It is never zero.
func fileVersion() int {
	return int(crc32.ChecksumIEEE(fmt.Append(nil, schemaVersion, bodies.Layout(), schema))>>1 | 1)
}

// summary is all that the views know besides the orders.
type summary struct {
	chain      events.Chain
	lastCommit uint64
	orders     int64
	currency   events.Currency
	ceiling    events.Amount
	totals     projections.Totals
}

// store is one open database. Its writer takes no context, since a write is
// short and should finish even during shutdown.
type store struct {
	writer, readers          *sql.DB
	upsert, upsertBody, find *sql.Stmt
	saved                    summary
	body                     []byte // the memory of each order in turn, as it is written
	createdAt, closedAt      lastTime
	path                     string
	checker                  *pagesum.Checker
	inspection               inspection
	files                    map[string]fs.FileInfo
	// damage carries a fault from the reader that met it to the follower.
	damage chan error

	use    sync.RWMutex // held for reading during a query
	closed bool
}

// openStore opens a projector's database, or gives an empty one its tables.
func openStore(path string, origin events.Chain) (*store, error) {
	s := &store{path: path, checker: pagesum.NewChecker(path), damage: make(chan error, 1), files: map[string]fs.FileInfo{}}
	if err := s.open(origin); err != nil {
		if s.checker.Damaged() {
			err = errDamaged
		}
		_ = s.close() // err is the one that explains
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

func (s *store) open(origin events.Chain) (err error) {
	// In WAL mode, NORMAL syncs only at checkpoints: a power cut can lose the
	// latest transactions, but never part of one.
	if s.writer, err = s.connect(1, "synchronous(NORMAL)", "cache_size(-16384)", "wal_autocheckpoint(8192)", "journal_size_limit(67108864)"); err != nil {
		return err
	}
	if err := s.ensureSchema(origin); err != nil {
		return err
	}
	if err := s.loadSummary(origin); err != nil {
		return err
	}
	if s.upsert, err = s.writer.PrepareContext(context.Background(), upsertOrder); err != nil {
		return err
	}
	if s.upsertBody, err = s.writer.PrepareContext(context.Background(), upsertBody); err != nil {
		return err
	}
	if s.find, err = s.writer.PrepareContext(context.Background(), findOrder); err != nil {
		return err
	}
	if s.readers, err = s.connect(maxReaders, "query_only(true)"); err != nil {
		return err
	}
	return s.noteFiles()
}

// connect never creates the file, so that a reader cannot revive a deleted one.
func (s *store) connect(connections int, pragmas ...string) (*sql.DB, error) {
	options := s.checker.Options()
	options["mode"], options["_pragma"] = []string{"rw"}, append(pragmas, "busy_timeout(5000)")
	address := url.URL{Scheme: "file", Path: filepath.ToSlash(s.path), OmitHost: true, RawQuery: options.Encode()}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(connections)
	db.SetMaxIdleConns(connections)
	return db, nil
}

func (s *store) ensureSchema(origin events.Chain) error {
	var version int
	err := s.writer.QueryRowContext(context.Background(), "PRAGMA user_version").Scan(&version)
	switch {
	case err != nil:
	case version == 0:
		err = s.transact(func(tx *sql.Tx) error { return createSchema(tx, origin) })
	case version != fileVersion():
		err = stale("it has another release's schema")
	}
	if err != nil {
		return err
	}
	_, err = s.writer.ExecContext(context.Background(), "PRAGMA journal_mode = WAL")
	return err
}

func createSchema(tx *sql.Tx, origin events.Chain) error {
	stamp := fmt.Sprintf("PRAGMA user_version = %d;", fileVersion())
	if _, err := tx.ExecContext(context.Background(), stamp+schema+"INSERT INTO progress VALUES ('', 0)"); err != nil {
		return err
	}
	return writeSummary(tx, summary{chain: origin})
}

func (s *store) loadSummary(origin events.Chain) error {
	const query = `SELECT chain, last_commit, (SELECT ifnull(max(position), 0) FROM orders),
		currency, ifnull(ceiling, 0), reserved, spent FROM progress, budget`
	var chain []byte
	saved := &s.saved
	err := s.writer.QueryRowContext(context.Background(), query).Scan(&chain, &saved.lastCommit, &saved.orders,
		&saved.currency, &saved.ceiling, &saved.totals.Reserved, &saved.totals.Spent)
	switch {
	case err != nil && !errors.Is(err, sql.ErrNoRows):
		return err
	case json.Unmarshal(chain, &saved.chain) != nil:
		return stale("it does not say how far it has read")
	case saved.chain.Account != origin.Account:
		return stale("it holds the views of account %q", saved.chain.Account)
	}
	saved.chain.Trusted = origin.Trusted
	return nil
}

func (s *store) noteFiles() (err error) {
	for _, name := range []string{s.path, s.path + "-wal", s.path + "-shm"} {
		if s.files[name], err = os.Stat(name); err != nil {
			return err
		}
	}
	return nil
}

// present reports whether the files that the store has open still have their names.
func (s *store) present() bool {
	for name, known := range s.files {
		if !isAt(known, name) {
			return false
		}
	}
	return true
}

// close waits for the queries under way. It accepts a nil or closed store.
func (s *store) close() (err error) {
	if s == nil {
		return nil
	}
	s.use.Lock()
	defer s.use.Unlock()
	defer s.checker.Close()
	s.closed = true
	for _, db := range []*sql.DB{s.readers, s.writer} {
		if db != nil {
			err = errors.Join(err, db.Close())
		}
	}
	return err
}
