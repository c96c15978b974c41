package inbox

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestAmountsAreGrouped(t *testing.T) {
	for plain, want := range map[string]string{
		"0": "0", "999.00": "999.00", "1000": "1,000", "48541820": "48,541,820", "-123456.7890": "-123,456.7890", "": "", "every call": "every call",
	} {
		require.Equal(t, want, grouped(plain))
	}
}

func TestASentenceShowsItsTimesInTheZoneAndItsAmountsGrouped(t *testing.T) {
	tokyo, err := time.LoadLocation("Asia/Tokyo")
	require.NoError(t, err)
	for said, want := range map[string]string{
		"lucy approved it, until 31 Dec 2026 15:04:05 UTC.":                                                                        "lucy approved it, until 1 Jan 2027, 00:04 JST.",
		"48541820 JPY would take the account to 58541820, past the 50000000 of the budget y2027. Wait until 2027-01-31T15:00:00Z.": "48,541,820 JPY would take the account to 58,541,820, past the 50,000,000 of the budget y2027. Wait until 1 Feb 2027, 00:00 JST.",
		"lucy adjusted its cost from 1200.00 to 1000.50 USD: invoice 20271234":                                                     "lucy adjusted its cost from 1,200.00 to 1,000.50 USD: invoice 20271234",
		"Order 12345678 is one of 20000 <b>":                                                                                       "Order 12345678 is one of 20,000 &lt;b&gt;",
		"60000 is over the automatic limit of 50000.":                                                                              "60,000 is over the automatic limit of 50,000.",
		"Mandate 1234abcd has used 1000 of its total of 2000.":                                                                     "Mandate 1234abcd has used 1,000 of its total of 2,000.",
		"It was sent to 1234abcd on 2027-13-41T00:00:00Z":                                                                          "It was sent to 1234abcd on 2027-13-41T00:00:00Z",
		"lucy declined it: a copy of 20271234":                                                                                     "lucy declined it: a copy of 20271234",
	} {
		require.EqualValues(t, "<bdi>"+want+"</bdi>", figures{tokyo}.sentence(said))
	}
	dubai, err := time.LoadLocation("Asia/Dubai")
	require.NoError(t, err)
	require.Equal(t, "1 Jan 1970, 04:00 UTC+04", figures{dubai}.moment(time.Unix(0, 0)))
}
