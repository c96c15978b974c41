package calibrate

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/countersign-ledger/countersign/internal/text/table"
)

// Numbers are kept as the exact decimals that package table gives, as in -12.5,
// with no zero to spare. No float decides a bin, a threshold or a cap.

var plainNumber = regexp.MustCompile(`^[-+]?(\d{1,30}(\.\d{1,30})?|\.\d{1,30})$`)

// ParseNumber reads digits with an optional sign and decimal point.
func ParseNumber(text string) (number string, ok bool) {
	if !plainNumber.MatchString(text) {
		return "", false
	}
	return byPoint(text), true
}

// ParseConfidence reads 0.9, 90 or 90% as 0.9. It does not take a bare number
// over 1 and up to 10, which may be a mark out of five or ten.
func ParseConfidence(text string) (fraction string, ok bool) {
	text, percent := strings.CutSuffix(text, "%")
	fraction, ok = ParseNumber(strings.TrimSpace(text))
	if ok && (percent || compare(fraction, highestMark) > 0) {
		fraction = hundredth(fraction)
	}
	if !ok || !isFraction(fraction) {
		return "", false
	}
	return fraction, true
}

func byPoint(text string) string {
	return table.Numbers{}.Read(table.Cell{Text: text, Kind: table.Literal})
}

func hundredth(number string) string { return byPoint(number + "%") }

func isFraction(number string) bool { return number == "1" || number[0] == '0' }

func compare(a, b string) int {
	switch negativeA, negativeB := a[0] == '-', b[0] == '-'; {
	case negativeA && negativeB:
		return compare(b[1:], a[1:])
	case negativeA:
		return -1
	case negativeB:
		return 1
	}
	wholeA, _, _ := strings.Cut(a, ".")
	wholeB, _, _ := strings.Cut(b, ".")
	return cmp.Or(cmp.Compare(len(wholeA), len(wholeB)), strings.Compare(a, b))
}

// binOf is the whole part of fraction × bins, by long multiplication, with 1 in the last bin.
func binOf(fraction string, bins int) (carry int) {
	if fraction == "1" {
		return bins - 1
	}
	for i := len(fraction) - 1; i >= len("0."); i-- {
		carry = (int(fraction[i]-'0')*bins + carry) / 10
	}
	return carry
}
