// Package pagesum makes SQLite check every page that it reads from disk, which it
// does not do by itself. A changed row, a lost row and a wrong index all fail the
// query that would have met them, at no more cost than the pages that it reads.
//
// A page of the main file ends in a checksum, in bytes that the format lets an
// extension reserve, so any other program can still read the database. The pages
// of the write-ahead log have their checksums in memory.
package pagesum

import (
	"encoding/binary"
	"hash/crc32"
	"net/url"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
)

const (
	pageBytes   = 4096
	sumBytes    = 4
	headerBytes = 100
	reservedAt  = 20 // where the header says how many bytes each page reserves
	// leastPageBytes is more than any header that SQLite reads by itself.
	leastPageBytes = 512
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	checkers   sync.Map // by id
	lastID     atomic.Int64
)

// Checker checks one database, for all of a process's connections to it.
type Checker struct {
	id int64
	// inherited is the length of the write-ahead log at the start. SQLite checks
	// that much as it recovers it.
	inherited int64
	damaged   atomic.Bool

	mu     sync.Mutex
	logged map[int64]uint32 // by offset in the write-ahead log
}

// NewChecker is for a database that began as [EmptyDatabase], and is not open yet.
func NewChecker(path string) *Checker {
	register()
	c := &Checker{id: lastID.Add(1), logged: map[int64]uint32{}}
	if log, err := os.Stat(path + "-wal"); err == nil {
		c.inherited = log.Size()
	}
	checkers.Store(c.id, c)
	return c
}

// Options returns what to put in the URI of each connection. A read of a damaged
// page then fails with SQLITE_IOERR_DATA.
func (c *Checker) Options() url.Values {
	return url.Values{"vfs": {vfsName}, idParameter: {strconv.FormatInt(c.id, 10)}}
}

// Damaged reports whether any read has failed its check. SQLite tells nobody
// when that happens in a checkpoint.
func (c *Checker) Damaged() bool { return c.damaged.Load() }

// Close follows the closing of the connections.
func (c *Checker) Close() { checkers.Delete(c.id) }

// EmptyDatabase returns a database with no tables, whose pages have room for
// checksums. No statement can ask for that room.
func EmptyDatabase(applicationID uint32) []byte {
	page := make([]byte, pageBytes)
	copy(page, "SQLite format 3\x00")
	binary.BigEndian.PutUint16(page[16:], pageBytes)
	copy(page[18:], []byte{1, 1, sumBytes, 64, 32, 32}) // format versions, reserved bytes, fixed fractions
	binary.BigEndian.PutUint32(page[68:], applicationID)
	page[headerBytes] = 13 // the schema is one leaf of a table, with no cells
	binary.BigEndian.PutUint16(page[headerBytes+5:], pageBytes-sumBytes)
	seal(page, 0)
	return page
}

// sum covers a page's place too, so that none passes for another.
func sum(data []byte, offset int64) uint32 {
	return crc32.Update(uint32(offset/pageBytes), castagnoli, data)
}

func seal(page []byte, offset int64) {
	binary.BigEndian.PutUint32(page[pageBytes-sumBytes:], sum(page[:pageBytes-sumBytes], offset))
}

// beforeWrite may change the reserved end of a page. It leaves the log's pages
// alone, since SQLite has already summed those for its own recovery.
func (c *Checker) beforeWrite(inLog bool, data []byte, offset int64) {
	switch {
	case len(data) != pageBytes:
	case inLog:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.logged[offset] = sum(data, offset)
	default:
		seal(data, offset)
	}
}

// intact reports whether what was read is what was written.
func (c *Checker) intact(inLog bool, data []byte, offset int64) bool {
	switch {
	case !inLog && offset == 0 && len(data) == headerBytes:
		return data[reservedAt] == sumBytes // or a checksum would overwrite a row
	case len(data) != pageBytes:
		return inLog || len(data) < leastPageBytes
	case inLog:
		c.mu.Lock()
		want, ours := c.logged[offset]
		c.mu.Unlock()
		return ours && want == sum(data, offset) || !ours && offset < c.inherited
	}
	return binary.BigEndian.Uint32(data[pageBytes-sumBytes:]) == sum(data[:pageBytes-sumBytes], offset)
}
