package quiz

import (
	"regexp"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
)

const formulaSign = `[\pZ"\\]*[-−=+@＝＋－＠﹦﹢﹣﹫]`

var (
	formula = regexp.MustCompile(`^` + formulaSign)
	// innerFormula begins a cell of its own where the semicolon separates cells.
	innerFormula = regexp.MustCompile(`;(` + formulaSign + `)`)
)

// textCell is one line that no spreadsheet runs.
func textCell(text string) string {
	text = innerFormula.ReplaceAllString(safetext.Text(text), ";'$1")
	if formula.MatchString(text) {
		return "'" + text
	}
	return text
}

func valueCell(value string) string {
	if number, isNumber := calibrate.ParseNumber(value); isNumber {
		return number
	}
	return textCell(value)
}

// exactCell is a JSON string, which is as harmless and can be read back exactly.
func exactCell(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // replaces what is not UTF-8
	return innerFormula.ReplaceAllString(safetext.JSON(string(quoted)), `\u003b$1`)
}
