package quiz

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
)

func valueCell(value string) string {
	if number, isNumber := calibrate.ParseNumber(value); isNumber {
		return number
	}
	return spreadsheet.Text(value)
}

// exactCell is a JSON string, which is as harmless and can be read back exactly.
func exactCell(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text)                            // replaces what is not UTF-8
	return strings.ReplaceAll(safetext.JSON(string(quoted)), ";", `\u003b`) // where semicolons separate cells, one would begin another
}
