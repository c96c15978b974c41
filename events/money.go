package events

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bojanz/currency"
	"github.com/cockroachdb/apd/v3"
)

// Amount is a sum of money in whole minor units of a currency, such as cents.
type Amount int64

// MaxAmount bounds every amount and total, so that each is exact in any JSON
// reader and adding a few of them cannot overflow.
const MaxAmount Amount = 1<<53 - 1

// Currency is an ISO 4217 code in upper case.
type Currency string

// ParseCurrency reads a currency code in either case.
func ParseCurrency(code string) (Currency, error) {
	upper := strings.ToUpper(strings.TrimSpace(code))
	if _, known := currency.GetDigits(upper); !known {
		return "", fmt.Errorf("%q is not a currency; use an ISO 4217 code such as USD or EUR", code)
	}
	return Currency(upper), nil
}

// Digits is the number of decimal places in the currency's minor unit.
func (c Currency) Digits() int {
	digits, _ := currency.GetDigits(string(c))
	return int(digits)
}

var plainDecimal = regexp.MustCompile(`^[0-9]{1,40}(\.[0-9]{1,40})?$`)

// Parse reads a decimal such as "12.50". It never rounds: an amount that is
// negative, too large, or finer than the minor unit is an error.
func (c Currency) Parse(text string) (Amount, error) {
	if strings.HasPrefix(text, "-") && plainDecimal.MatchString(text[1:]) {
		return 0, fmt.Errorf("%s is negative; an amount is zero or more", text)
	}
	if !plainDecimal.MatchString(text) {
		return 0, fmt.Errorf("%.50q is not an amount; write digits with no sign, symbol or separators, as in %s", text, c.Format(123450))
	}
	value, _, err := apd.NewFromString(text)
	if err != nil {
		return 0, fmt.Errorf("%q is not an amount: %w", text, err)
	}
	value.Exponent += int32(c.Digits())
	var whole, fraction apd.Decimal
	value.Modf(&whole, &fraction)
	if !fraction.IsZero() {
		return 0, fmt.Errorf("%s is finer than %s allows; use at most %d decimal places", text, c, c.Digits())
	}
	minor, err := whole.Int64()
	if err != nil || Amount(minor) > MaxAmount {
		return 0, fmt.Errorf("%s is too large; the most is %s %s", text, c.Format(MaxAmount), c)
	}
	return Amount(minor), nil
}

// Format writes an amount as a decimal with all of the currency's digits.
func (c Currency) Format(a Amount) string {
	var buffer [32]byte
	text, digits, start := strconv.AppendInt(buffer[:0], int64(a), 10), c.Digits(), 0
	if a < 0 {
		start = 1
	}
	for len(text)-start <= digits {
		text = slices.Insert(text, start, '0')
	}
	if digits > 0 {
		text = slices.Insert(text, len(text)-digits, '.')
	}
	return string(text)
}
