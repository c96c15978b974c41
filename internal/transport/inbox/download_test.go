package inbox_test

import (
	"encoding/csv"
	"encoding/xml"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
)

// table is a header, and then rows.
type table [][]string

func (v visitor) table(path string) table {
	rows, err := csv.NewReader(strings.NewReader(strings.TrimPrefix(v.get(path).is(http.StatusOK).raw, "\uFEFF"))).ReadAll()
	require.NoError(v.t, err)
	return rows
}

func (t table) column(name string) (cells []string) {
	for _, row := range t[1:] {
		cells = append(cells, spreadsheet.Unmarked(row[slices.Index(t[0], name)]))
	}
	return cells
}

func sum(t testing.TB, amounts []string) string {
	var total events.Amount
	for _, text := range amounts {
		digits, negative := strings.CutPrefix(text, "-")
		amount, err := events.Currency("EUR").Parse(digits)
		require.NoError(t, err)
		if negative {
			amount = -amount
		}
		total += amount
	}
	return events.Currency("EUR").Format(total)
}

func (s *shop) adjust(order client.Order, amount, evidence string) {
	_, err := s.lucy.Adjust(s.t.Context(), order.ID, client.AdjustRequest{Amount: amount, Evidence: evidence})
	require.NoError(s.t, err)
}

func TestEachAdjustmentIsARowInThePeriodOfItsOrder(t *testing.T) {
	s := openDesk(t, yearPolicy, time.Date(2027, 3, 31, 12, 0, 0, 0, time.UTC))
	march := s.paid(s.agent, payment("refund", 1, 8000))
	s.Clock.Advance(24 * time.Hour)
	s.paid(s.agent, payment("refund", 2, 500))
	s.propose(payment("refund", 3, 700))
	s.adjust(march, "0.00", "Returned")
	s.adjust(march, "4.50", "Postage")
	v := s.signIn("lucy")

	rows := v.table("/history.csv?settled=true&until=2027-03-31")
	assert.Equal(t, []string{"order", "adjustment", "adjustment"}, rows.column("kind"))
	assert.Equal(t, []string{"80.00", "-80.00", "4.50"}, rows.column("spent"))
	assert.Equal(t, slices.Repeat([]string{"2027-03-31"}, 3), rows.column("settled_on"))
	assert.Equal(t, []string{"", "Returned", "Postage"}, rows.column("evidence"))
	assert.Equal(t, slices.Repeat([]string{"cus_1"}, 3), rows.column("label:customer"))
	assert.Regexp(t, "^2027-04-01 14:00:", rows.column("adjusted_at")[1])

	all, budget := v.table("/history.csv"), s.budget()
	assert.Equal(t, []string{"9.50", "7.00"}, []string{budget.Spent, budget.Reserved})
	assert.Equal(t, []string{budget.Spent, budget.Reserved}, []string{sum(t, all.column("spent")), sum(t, all.column("reserved"))})
}

// requireEachSumMatches downloads what each sum on the budget page links to.
func requireEachSumMatches(t testing.TB, v visitor, path string, least int) {
	page := v.get(path).is(http.StatusOK)
	const between = `">(?:(?:<bdi>[^<]*</bdi>|All agents)</a><span class="amount">)?`
	queries := page.all(`href="/history([^"]*)` + between + `[\d,.]+ (?:spent|<small>)`)
	amounts := page.all(`href="/history[^"]*` + between + `([\d,.]+) (?:spent|<small>)`)
	require.GreaterOrEqual(t, len(queries), least)
	for i, query := range queries {
		require.Equal(t, strings.ReplaceAll(amounts[i], ",", ""), sum(t, v.table("/history.csv"+query).column("spent")), query)
	}
}

func TestEverySumOnTheBudgetPageIsThatOfItsDownload(t *testing.T) {
	s := openDesk(t, yearPolicy, time.Date(2026, 12, 20, 22, 30, 0, 0, time.UTC))
	agents := []*client.Client{s.agent, s.Enrol("desk", events.Agent)}
	for n := range 60 {
		order := s.paid(agents[n%2], payment("refund", n%3+5000*n, 100+n))
		if s.Clock.Advance(19 * time.Hour); n%7 == 0 {
			s.adjust(order, "0.33", "A refund")
		}
	}
	v := s.signIn("lucy")
	for _, period := range []string{"", "month", "last-month", "year", "last-year", "all"} {
		requireEachSumMatches(t, v, "/budget?period="+period, 8)
	}
	v.get("/budget?period=never").is(http.StatusBadRequest)
}

// calcCell is a cell as LibreOffice has understood it.
type calcCell struct {
	Type     string `xml:"urn:oasis:names:tc:opendocument:xmlns:office:1.0 value-type,attr"`
	Value    string `xml:"value,attr"`
	Formula  string `xml:"formula,attr"`
	Repeated int    `xml:"number-columns-repeated,attr"`
	Text     string `xml:"p"`
}

// openInCalc reads a file as UTF-8 with commas and semicolons between cells, running formulas and detecting dates.
func openInCalc(t testing.TB, file string) (rows [][]calcCell) {
	office, err := exec.LookPath("soffice")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("LibreOffice Calc is not installed")
	}
	require.NoError(t, err)
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "orders.csv"), []byte(file), 0o600))
	convert := exec.CommandContext(t.Context(), office, "-env:UserInstallation=file://"+dir+"/profile", "--headless",
		"--infilter=CSV:44/59,34,76,1,,1033,false,true,,,,,true", "--convert-to", "fods", "orders.csv")
	convert.Dir = dir
	said, err := convert.CombinedOutput()
	require.NoError(t, err, "%s", said)
	saved, err := os.ReadFile(filepath.Join(dir, "orders.fods"))
	require.NoError(t, err, "%s", said)
	var document struct {
		Rows []struct {
			Cells []calcCell `xml:"table-cell"`
		} `xml:"body>spreadsheet>table>table-row"`
	}
	require.NoError(t, xml.Unmarshal(saved, &document))
	for _, row := range document.Rows {
		var cells []calcCell
		for _, cell := range row.Cells {
			cells = append(cells, slices.Repeat([]calcCell{cell}, max(1, cell.Repeated))...)
		}
		rows = append(rows, cells)
	}
	return rows
}

func TestAYearsDownloadOpensInLibreOfficeAndSumsToTheBudget(t *testing.T) {
	const orders = 520 // more than are read at once
	y := liveYear(t, orders)
	written := []string{`=1+1`, `+1-2`, `@SUM(A1)`, `-3`, `007`, `1e5`, `3/4`, `Mar 3`, `TRUE`, `12%`, `＝2`, `a;=1+1`, `","=1+1`, `東京 Zoë`}
	for n, text := range written {
		arguments, err := json.Marshal(map[string]any{"cents": 1 + n, "customer": text, "name": text + "\n=2+2", "ticket": text})
		require.NoError(t, err)
		y.adjust(y.paid(y.agent, client.Intent{Work: text, Tool: "refund", Arguments: events.JSON(arguments)}), "0.00", text)
	}
	v := y.signIn("lucy")
	download := v.get("/history.csv?settled=true").is(http.StatusOK)
	assert.Regexp(t, `^attachment; filename="orders-[\d-]{10}\.csv"$`, download.header.Get("Content-Disposition"))

	rows := openInCalc(t, download.raw)
	require.Len(t, rows, 1+orders+1+(orders+96)/97+2*len(written))
	require.Equal(t, "kind", rows[0][0].Text)
	types := map[string]string{"spent": "float", "reserved": "float", "proposed_amount": "float", "settled_on": "date", "settled_at": "date", "proposed_at": "date", "adjusted_at": "date"}
	columns := map[string][]string{}
	for _, row := range rows[1:] {
		require.Len(t, row, len(rows[0]))
		for i, cell := range row {
			name, value := rows[0][i].Text, spreadsheet.Unmarked(cell.Text)
			require.Empty(t, cell.Formula)
			if want, typed := types[name]; typed && cell.Text != "" {
				require.Equal(t, want, cell.Type, "%s: %+v", name, cell)
				value = cell.Value
			} else if cell.Text != "" {
				require.Equal(t, "string", cell.Type, "%s: %+v", name, cell)
			}
			columns[name] = append(columns[name], strings.ReplaceAll(value, ";'", ";"))
		}
	}
	assert.Equal(t, y.budget().Spent, sum(t, columns["spent"]))
	for _, name := range []string{"work", "label:customer", "evidence"} {
		assert.Subset(t, columns[name], written, name)
	}
}
