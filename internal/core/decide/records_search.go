package decide

import (
	"bytes"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/fold"
)

// unescaped has a value's quotes and backslashes as a page shows them.
var unescaped = strings.NewReplacer(`\"`, `"`, `\\`, `\`)

// RecordSearch returns a test of whether a record has each word of a search. It is for one goroutine.
func RecordSearch(typed string) func(name string, value events.JSON) bool {
	words := bytes.Fields(fold.Append(nil, typed))
	var folded []byte
	return func(name string, value events.JSON) bool {
		if len(words) == 0 {
			return true
		}
		text := string(value)
		if strings.Contains(text, `\`) {
			text = unescaped.Replace(text)
		}
		folded = fold.Append(append(fold.Append(folded[:0], name), ' '), text)
		return !slices.ContainsFunc(words, func(word []byte) bool { return !bytes.Contains(folded, word) })
	}
}
