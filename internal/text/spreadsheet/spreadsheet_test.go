package spreadsheet_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
)

func TestOnlyWhatASpreadsheetWouldConvertIsMarked(t *testing.T) {
	for _, text := range []string{"=1+1", " @SUM(A1)", "＝1", "007", "1e5", "TRUE", "Mar 3", "$5", "'quoted"} {
		require.Equal(t, "'"+text, spreadsheet.Text(text))
		require.Equal(t, text, spreadsheet.Unmarked(spreadsheet.Text(text)))
	}
	for _, text := range []string{"", "Zoë", "March on", "0123456a89", `{"a":1}`} {
		require.Equal(t, text, spreadsheet.Text(text))
	}
	require.Equal(t, `a;'=1\n`, spreadsheet.Text("a;=1\n"))
}

func TestALongTextFitsInOneCell(t *testing.T) {
	cell := spreadsheet.Text(strings.Repeat("語", 40_000))
	require.True(t, utf8.ValidString(cell) && len(cell) < 32_767)
	require.True(t, strings.HasSuffix(cell, "語 [cut short]"))
}
