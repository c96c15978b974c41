package table_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/countersign-ledger/countersign/internal/text/table"
)

// prices reads a list as a caller would, into "name=price" lines.
func prices(file string, options table.Options) (list []string, err error) {
	options.Required = []string{"sku", "unit_price"}
	t, err := table.Read(strings.NewReader(file), options)
	if err != nil {
		return nil, err
	}
	sku, price := t.Column("sku"), t.Column("unit_price")
	if err := t.CheckNames(sku); err != nil {
		return nil, err
	}
	numbers, err := t.Numbers(price, table.Signs{Percent: true, Currency: true})
	if err != nil {
		return nil, err
	}
	for row, err := range t.Rows() {
		if err != nil {
			return nil, err
		}
		list = append(list, row.Cells[sku].Text+"="+numbers.Read(row.Cells[price]))
	}
	return list, nil
}

func TestAListReadsTheSameHoweverItWasSaved(t *testing.T) {
	const clean = "sku,unit_price\n007,2.50\ncafé,1234\n"
	wide := func(order unicode.Endianness, mark unicode.BOMPolicy) string {
		file, err := unicode.UTF16(order, mark).NewEncoder().String(clean)
		require.NoError(t, err)
		return file
	}
	for name, file := range map[string]string{
		"clean":         clean,
		"BOM":           "\ufeff" + clean,
		"UTF-16":        wide(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":     wide(unicode.BigEndian, unicode.UseBOM),
		"old Mac":       strings.ReplaceAll(clean, "\n", "\r"),
		"German Excel":  "[Draft] Prices, May;;;\r\n;;;\r\n;SKU;Unit Price;\r\n;007;2,50 €;\r\n;;;\r\n;café;1.234 €;\r\n",
		"tabs":          "\"Best\" prices\nSKU\nSKU\tUNIT-PRICE\n007\t$2.50\ncafé\t$1,234",
		"sep":           "sep=;\nsku;unitPrice\n=\"007\";2,5\n\"=\"\"café\"\"\";1\u00a0234\n",
		"spaces":        "sku , unit_price\n007, 2.5 ,\ncafé, \"1,234.00\" ,\n",
		"JSON":          `[{"sku":"007","unit_price":2.5},{"Unit Price":1.234e3,"sku":"caf\u00e9","more":[1]}]`,
		"JSON by name":  `{"007":{"unit_price":2.5},"café":{"sku":"café","unit_price":1234}}`,
		"JSON by lines": "{\"sku\":\"007\",\"unit_price\":\"2.50\"}\r\n\r\n{\"sku\":\"café\",\"unit_price\":1234}\r\n",
	} {
		list, err := prices(file, table.Options{})
		assert.NoError(t, err, name)
		assert.Equal(t, []string{"007=2.5", "café=1234"}, list, name)
	}
}

func TestNumbersAreExact(t *testing.T) {
	for cell, want := range map[string]string{
		"9007199254740993.10": "9007199254740993.1", "0,125": "0.125", "1.234.567": "1234567", "12,34,567.5": "1234567.5",
		"1'234.5": "1234.5", "(€1,50)": "-1.5", "−3": "-3", "-$.5": "-0.5", "7.5%": "0.075", "1.5E-3": "0.0015",
		"USD 12": "12", "￥２．５０": "2.5", "-0.00": "0", "1234,567": "1234.567", "": "",
	} {
		list, err := prices("sku;unit_price\nA;"+cell, table.Options{})
		assert.NoError(t, err, cell)
		assert.Equal(t, []string{"A=" + want}, list, cell)
	}
	for _, cell := range []string{"1.2.3", "2030-05-06", "12 34", "USD-100", "5 kg", "1e999999999", "NaN", "--1", "1,234 567"} {
		_, err := prices("sku;unit_price\nA;"+cell, table.Options{})
		assert.ErrorIs(t, err, table.ErrNotNumber, cell)
	}
}

func TestWhatIsAmbiguousIsRefusedWithItsPlace(t *testing.T) {
	const head = "Prices\n\nsku;unit_price\n\"A\";1\n"
	for file, want := range map[string]string{
		head + "B;1,234":            `row 5, column B (unit_price): "1,234" could be read in two ways; give --decimal point for 1234, or --decimal comma for 1.234`,
		head + "B;1,5\nC;2.5":       `row 6, column B (unit_price): "2.5" has another decimal mark than "1,5" in row 5`,
		head + "B;$1\nC;€1":         `row 6, column B (unit_price): "€1" has another unit`,
		head + "B;5%":               `row 5, column B (unit_price): "5%" has another unit`,
		head + "B":                  "row 5, column B (unit_price): the row ends",
		head + "B;1;2":              `row 5, column C: "2" is under no header`,
		head + "B;1;":               "row 5, column C: the row has 3 cells",
		head + "A;2":                `row 5, column A (sku): "A" is also in row 4`,
		head + "Total:;1":           "row 5, column A (sku): this looks like a row of totals",
		head + ";1":                 "row 5, column A (sku): the name is missing",
		head + "1.2E+11;1":          "row 5, column A (sku): 1.2E+11 is a long name",
		head + "SKU;unit_price":     "row 5, column A (sku): the header is repeated",
		head + "B;\"1\nC;2":         "row 5, column B: a quoted cell",
		head + "é;1\n\xe9;2":        "--encoding",
		head + "\xcc\xff\xf2\xe0;2": "--encoding",

		"sku,unit_price,n\nA,1,\"x\ny\"\nA,1,":        "row 3, column A",
		"sku,unit_price,Unit Price\n":                 "row 1, column C (Unit Price): column B has the same header",
		"code,unit_price\n":                           `no header has the column "sku"; row 1 begins "code", "unit_price"`,
		"PK\x03\x04":                                  "save the sheet as CSV",
		"\n":                                          "no rows",
		`{"A":{},"A":{}}`:                             `line 1: "A" is given twice`,
		`[{"sku":"A","unit_price":1}`:                 "not valid JSON",
		`[{"sku":"A","unit_price":1},2]`:              "object 2: a row must be an object",
		"{\"sku\":1,\"unit_price\":1}\n\n{\"sku\":1}": `line 3, member "sku": "1" is also in line 1`,
	} {
		_, err := prices(file, table.Options{})
		assert.ErrorContains(t, err, want, file)
	}
}

func TestOptionsSettleWhatTheFileLeavesOpen(t *testing.T) {
	list, err := prices("sku|unit_price\n\xcc\xff\xf2\xe0|1.234", table.Options{Encoding: "windows-1251", Decimal: "comma", Delimiter: "pipe"})
	require.NoError(t, err)
	assert.Equal(t, []string{"Мята=1234"}, list)
	_, err = prices("sku,unit_price\nA,2.5", table.Options{Decimal: "comma"})
	assert.ErrorContains(t, err, "against --decimal comma")
}

func TestNoEncodingIsGuessed(t *testing.T) {
	for _, word := range []string{"Mas\xb3o", "\xa3\xf3d\x9f", "M\xb9ka", "Ry\xbf", "caf\xe9", "a\x00b\x00"} {
		_, err := prices("sku;unit_price\n"+word+";2", table.Options{})
		assert.ErrorContains(t, err, "line 2: this line is not text in the file's encoding; save the file as UTF-8, or name its encoding", word)
	}
	list, err := prices("sku;unit_price\nMas\xb3o;2", table.Options{Encoding: "windows-1250"})
	require.NoError(t, err)
	assert.Equal(t, []string{"Masło=2"}, list)
	list, err = prices("sku;unit_price\n\xbfQu\xe9 cm\xb3?;\xa32", table.Options{Encoding: "windows-1252"})
	require.NoError(t, err)
	assert.Equal(t, []string{"¿Qué cm³?=2"}, list)
}

func FuzzNoFileCausesAPanic(f *testing.F) {
	f.Add("sku;unit_price\n=\"1\";(1.234,5e2 €)\n")
	f.Add(`{"A":{"unit_price":1.5}}`)
	f.Fuzz(func(t *testing.T, file string) {
		list, _ := prices(file, table.Options{})
		for _, line := range list {
			require.Regexp(t, `=(-?\d+(\.\d+)?)?$`, line)
		}
	})
}

func BenchmarkAMillionRows(b *testing.B) {
	for name, format := range map[string][2]string{
		"CSV":        {"sku,unit_price,label\n", "%07d,0.%d,\"approved\"\n"},
		"JSON Lines": {"", `{"sku":"%07d","unit_price":0.%d,"label":"approved"}` + "\n"},
	} {
		file := []byte(format[0])
		for i := range 1_000_000 {
			file = fmt.Appendf(file, format[1], i, i)
		}
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				t, err := table.Read(strings.NewReader(string(file)), table.Options{Required: []string{"unit_price"}})
				require.NoError(b, err)
				numbers, err := t.Numbers(1, table.Signs{})
				require.NoError(b, err)
				for row, err := range t.Rows() {
					if err != nil {
						b.Fatal(err)
					}
					numbers.Read(row.Cells[1])
				}
			}
		})
	}
}
