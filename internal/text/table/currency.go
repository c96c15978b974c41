package table

import (
	"fmt"
	"strings"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

// IsCurrency reports whether a text is a currency's sign, or its code in capitals.
func IsCurrency(text string) bool { return isCurrencyCode(text) || isCurrencySign(text) }

// CanMean reports whether a currency as someone wrote it may be the one with an
// ISO code. "usd", "US$" and "$" can all mean USD, and so can nothing at all.
func CanMean(written, code string) bool {
	written = strings.TrimSuffix(width.Narrow.String(written), ".")
	if written == "" || strings.EqualFold(written, code) {
		return true
	}
	unit, err := currency.ParseISO(code)
	if err != nil {
		return false
	}
	country, signed := strings.CutSuffix(written, fmt.Sprint(currency.NarrowSymbol(unit)))
	return signed && strings.HasPrefix(code, country) || written == fmt.Sprint(currency.Symbol(unit))
}
