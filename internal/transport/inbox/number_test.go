package inbox

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestANumberIsReadAsPeopleWriteItOrItsTwoReadingsAreNamed(t *testing.T) {
	for typed, want := range map[string]string{
		"6": "6", " 6,50 ": "6.50", "6.50": "6.50", ",5": "0.5", "007": "7", "+3": "3", "−2,5": "-2.5", "0,125": "0.125", "1234,567": "1234.567",
		"1.234": "1.234", "1,234.50": "1234.50", "1.234,50": "1234.50", "1\u202f234,5": "1234.5", "1'234.50": "1234.50", "1 200": "1200",
		"1,234,567": "1234567", "1.234.567": "1234567", "1e+21": "1e+21", "1.5e-7": "1.5e-7", "9007199254740991": "9007199254740991",
	} {
		number, advice := readNumber(typed)
		assert.Equal(t, want, number+advice, typed)
	}
	for typed, want := range map[string]string{
		"1,200": "1,200 could mean 1200 or 1.2.", "10.000": "10.000 could mean 10000 or 10.", "-1,234": "could mean -1234 or -1.234.",
		"": "Enter a number", "-": "Enter a number", "$6": "Enter a number", "6,5,0": "Enter a number", "12 34": "Enter a number", `4, "more": 1`: "Enter a number",
	} {
		number, advice := readNumber(typed)
		assert.Empty(t, number, typed)
		assert.Contains(t, advice, want)
	}
}

func TestACurrencyMayLeaveAnAmountOneReading(t *testing.T) {
	for typed, want := range map[[2]string]string{
		{"6,50", "USD"}: "6.50", {"1,200", "USD"}: "", {"1.200", "EUR"}: "", {"1,200", "JPY"}: "1200", {"1.234", "JPY"}: "1234", {"1.200", "KWD"}: "1.200", {"1,200", "KWD"}: "",
	} {
		amount, err := typedAmount("amount", typed[0], typed[1])
		assert.Equal(t, want, amount, typed)
		assert.Equal(t, want == "", err != nil, typed)
	}
}
