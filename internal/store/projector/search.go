package projector

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"modernc.org/sqlite"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/fold"
)

const (
	// SQLite's own LIKE and lower know only ASCII. The texts are joined, since each argument costs more than that.
	searchCondition = "mentions(?, concat_ws(char(10), id, description, arguments, work, reference, agent, tool))"
	maxSearchWords  = 32
	// Among several words, a shorter one is not sought in the id, where it would be found by chance.
	leastOfID = 8
)

func init() {
	sqlite.MustRegisterFunction("mentions", &sqlite.FunctionImpl{NArgs: 2, Deterministic: true, VolatileArgs: true, Scalar: mentions})
}

// findInHalves is [Query.find] for a search, which may have to read every order. It reads
// the older half on another core, and gives that up if the newer fills the page.
func (q Query) findInHalves(ctx context.Context, db *sql.DB) ([]*row, error) {
	before, err := parseCursor(q.Cursor)
	if err != nil {
		return nil, err
	}
	newer, older := q, q
	if err := db.QueryRowContext(ctx, "SELECT min(ifnull(max(position), 0), ? - 1) / 2 + 1 FROM orders", before).Scan(&newer.oldest); err != nil {
		return nil, err
	}
	older.Cursor = cursorAfter(newer.oldest)
	var rest []*row
	ended := make(chan error, 1)
	defer concurrent.Spawn(ctx, func(ctx context.Context) {
		var err error
		rest, err = older.find(ctx, db)
		ended <- err
	})()
	found, err := newer.find(ctx, db)
	if err != nil || onPage(found, q.limit()) < len(found) {
		return found, err
	}
	if err := <-ended; err != nil {
		return nil, err
	}
	return append(found, rest...), nil
}

// searchWords has a line for each word, folded. The arguments are kept as JSON, so
// a word that JSON writes otherwise has that form too, after a space. It is a
// blob, which the driver never cuts short at a NUL.
func searchWords(text string) (lines []byte, err error) {
	words := slices.Compact(slices.Sorted(strings.FieldsSeq(fold.String(text))))
	if len(words) > maxSearchWords {
		return nil, refusal.New(refusal.InvalidRequest, "The search has %d words. Give at most %d.", len(words), maxSearchWords)
	}
	for _, word := range words {
		lines = append(lines, word...)
		quoted, _ := jsontext.AppendQuote(nil, word) // folding leaves only UTF-8
		if quoted = quoted[1 : len(quoted)-1]; string(quoted) != word {
			lines = append(append(lines, ' '), quoted...)
		}
		lines = append(lines, '\n')
	}
	return lines, nil
}

// mentions reports whether each of the [searchWords] is in a text, whose first line
// is an id. Its arguments are SQLite's own memory, so it keeps none.
func mentions(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	lines, _ := args[0].([]byte)
	text, _ := args[1].(string)
	all := fold.Append(make([]byte, 0, 1024), text)
	for line := range bytes.Lines(lines) {
		word, asJSON, differs := bytes.Cut(line[:len(line)-1], []byte(" "))
		within := all
		if len(word) < leastOfID && len(line) < len(lines) {
			_, within, _ = bytes.Cut(all, []byte("\n"))
		}
		if !bytes.Contains(within, word) && (!differs || !bytes.Contains(within, asJSON)) {
			return false, nil
		}
	}
	return true, nil
}
