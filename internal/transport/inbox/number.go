package inbox

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var (
	spacing = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ", "−", "-")
	// Each has the whole part and then the decimals.
	numberForms = []*regexp.Regexp{
		regexp.MustCompile(`^(\d*)(?:[.,](\d+(?:[eE][-+]?\d+)?))?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?: \d{3})+)(?:[.,](\d+))?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:,\d{3})+)(?:\.(\d+))?$`),
		regexp.MustCompile(`^([1-9]\d{0,2}(?:\.\d{3})+)(?:,(\d+))?$`),
	}
	withExponent = regexp.MustCompile(`^[1-9]\d*[eE][-+]?\d+$`)
	// Pages write decimals after a point, so 1.234 is a decimal. They never write a last zero there.
	twoReadings = regexp.MustCompile(`^([1-9]\d{0,2})(?:,(\d{3})|\.(\d\d0))$`)
	oneGroup    = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	notDigit    = regexp.MustCompile(`\D`)
)

// readNumber turns a number as people write it, such as 6,50 or 1 200.50, into JSON's form.
// If it cannot, it says what to do.
func readNumber(typed string) (number, advice string) {
	digits, negative := strings.CutPrefix(strings.TrimSpace(spacing.Replace(typed)), "-")
	sign := "-"
	if !negative {
		sign, digits = "", strings.TrimPrefix(digits, "+")
	}
	if parts := twoReadings.FindStringSubmatch(digits); parts != nil {
		whole, rest := sign+parts[1], parts[2]+parts[3]
		decimal := strings.TrimSuffix(strings.TrimRight(whole+"."+rest, "0"), ".")
		return "", fmt.Sprintf("%s%s could mean %s%s or %s. Write the one that you mean.", sign, digits, whole, rest, decimal)
	}
	if withExponent.MatchString(digits) {
		return sign + digits, ""
	}
	for _, form := range numberForms {
		if parts := form.FindStringSubmatch(digits); parts != nil && digits != "" {
			whole := strings.TrimLeft(notDigit.ReplaceAllString(parts[1], ""), "0")
			if whole == "" {
				whole = "0"
			}
			return sign + strings.TrimSuffix(whole+"."+parts[2], "."), ""
		}
	}
	return "", "Enter a number, such as 6 or 6.50, with no unit or symbol."
}

// typedAmount is [readNumber] for money. A currency with no decimals, or with three, may leave only one reading.
// An empty amount stays empty.
func typedAmount(field, typed, currency string) (string, error) {
	typed = strings.TrimSpace(typed)
	parts, digits := twoReadings.FindStringSubmatch(typed), events.Currency(currency).Digits()
	switch {
	case typed == "", parts != nil && parts[3] != "" && digits == 3:
		return typed, nil
	case digits == 0 && oneGroup.MatchString(typed):
		return notDigit.ReplaceAllString(typed, ""), nil
	}
	number, advice := readNumber(typed)
	if advice != "" {
		return "", refusal.New(refusal.InvalidRequest, "%s", advice).In(field)
	}
	return number, nil
}
