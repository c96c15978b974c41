package projector

import (
	"bytes"
	"database/sql/driver"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"modernc.org/sqlite"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/fold"
)

const (
	// SQLite's own LIKE and lower know only ASCII.
	searchCondition = "mentions(?, id, description, arguments, work, reference, agent, tool)"
	maxSearchWords  = 32
	// Among several words, a shorter one is not sought in the id, where it would be found by chance.
	leastOfID = 8
)

func init() {
	sqlite.MustRegisterFunction("mentions", &sqlite.FunctionImpl{NArgs: -1, Deterministic: true, VolatileArgs: true, Scalar: mentions})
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

// mentions reports whether each of the [searchWords] is in an id or in one of the
// texts after it. Its arguments are SQLite's own memory, so it keeps none.
func mentions(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
	lines, _ := args[0].([]byte)
	id, _ := args[1].(string)
	all := make([]byte, 0, 1024)
	for _, arg := range args[1:] {
		text, _ := arg.(string)
		all = append(fold.Append(all, text), '\n')
	}
	for line := range bytes.Lines(lines) {
		word, asJSON, differs := bytes.Cut(line[:len(line)-1], []byte(" "))
		within := all
		if len(word) < leastOfID && len(line) < len(lines) {
			within = all[min(len(id), len(all)):]
		}
		if !bytes.Contains(within, word) && (!differs || !bytes.Contains(within, asJSON)) {
			return false, nil
		}
	}
	return true, nil
}
