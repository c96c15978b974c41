package table

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/currency"
	"golang.org/x/text/width"
)

const (
	digits        = "0123456789"
	fullWidthLead = "\xef" // the first byte of ２．５ and ￥, as East Asian keyboards type them
	maxExponent   = 400    // past the range of any float, and still short when written out
)

var (
	decimals = map[string]byte{"point": '.', ".": '.', "comma": ',', ",": ','}
	// Spaces and apostrophes group thousands under either decimal mark.
	groupMarks = strings.NewReplacer("\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "’", " ")
)

// figure is a number taken apart, before its decimal mark is known.
type figure struct {
	negative bool
	body     string // digits and marks
	exponent int
	unit     string // %, or a currency's sign or code
}

func parseFigure(text string) (f figure, ok bool) {
	if strings.Contains(text, fullWidthLead) {
		text = width.Narrow.String(text)
	}
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' { // as accountants write a loss
		text = "-" + text[1:len(text)-1]
	}
	start, end := strings.IndexAny(text, digits), strings.LastIndexAny(text, digits)+1
	if start < 0 {
		return f, false
	}
	if start > 0 && (text[start-1] == '.' || text[start-1] == ',') {
		start--
	}
	f.body = text[start:end]
	return f, f.takeAffixes(text[:start], text[end:]) && f.takeExponent()
}

func (f *figure) takeAffixes(before, after string) bool {
	if before == "" && after == "" {
		return true
	}
	before, after = strings.TrimSpace(strings.Replace(before, "−", "-", 1)), strings.TrimSpace(after)
	unsigned := strings.Trim(before, "+-")
	// USD-100 is a product's code, where $-100 is an amount.
	if len(before)-len(unsigned) > 1 || unsigned != "" && after != "" || isCurrencyCode(unsigned) && strings.HasSuffix(before, "-") {
		return false
	}
	f.negative, f.unit = strings.Contains(before, "-"), strings.TrimSpace(unsigned+after)
	return f.unit == "" || f.unit == "%" || isCurrencySign(f.unit) || isCurrencyCode(f.unit)
}

// isCurrencySign takes a sign alone or after a country's letters: €, R$, US$.
func isCurrencySign(unit string) bool {
	sign, size := utf8.DecodeLastRuneInString(unit)
	country := unit[:len(unit)-size]
	return unicode.Is(unicode.Sc, sign) && len(country) <= 2 && !strings.ContainsFunc(country, func(r rune) bool { return !unicode.IsUpper(r) })
}

func isCurrencyCode(unit string) bool {
	if len(unit) != 3 {
		return false
	}
	code, err := currency.ParseISO(unit)
	return err == nil && code.String() == unit
}

func (f *figure) takeExponent() bool {
	at := strings.IndexAny(f.body, "eE")
	if at < 0 {
		return true
	}
	exponent, err := strconv.Atoi(f.body[at+1:])
	f.body, f.exponent = f.body[:at], exponent
	return err == nil && exponent >= -maxExponent && exponent <= maxExponent
}

// split reads the body under a decimal mark.
func (f figure) split(mark byte) (whole, fraction string, ok bool) {
	whole = f.body
	if at := strings.IndexByte(whole, mark); at >= 0 {
		whole, fraction = whole[:at], whole[at+1:]
	}
	if !allDigits(fraction) {
		return "", "", false
	}
	if allDigits(whole) {
		return whole, fraction, true
	}
	whole, ok = ungroup(whole)
	return whole, fraction, ok
}

// ungroup takes groups of three, and India's 12,34,567.
func ungroup(whole string) (string, bool) {
	if first := strings.IndexAny(whole, ".,"); whole[0] == '0' || first > 3 {
		return "", false
	}
	whole = groupMarks.Replace(whole)
	separator := strings.TrimLeft(whole, digits)[:1]
	groups := strings.Split(whole, separator)
	last, size := len(groups)-1, 3
	if last > 1 && separator == "," && len(groups[1]) == 2 {
		size = 2
	}
	ok := strings.Contains("., ", separator) && groups[0] != "" && len(groups[0]) <= size && len(groups[last]) == 3
	for _, group := range groups[1:last] {
		ok = ok && len(group) == size
	}
	whole = strings.Join(groups, "")
	return whole, ok && allDigits(whole)
}

func allDigits(text string) bool {
	for i := range len(text) {
		if text[i] < '0' || text[i] > '9' {
			return false
		}
	}
	return true
}

// decimal writes the figure with no zero to spare, by moving digits alone.
func (f figure) decimal(mark byte) (string, bool) {
	whole, fraction, ok := f.split(mark)
	shift := f.exponent
	if f.unit == "%" {
		shift -= 2
	}
	if shift != 0 {
		padding := strings.Repeat("0", max(shift, -shift))
		all, point := padding+whole+fraction+padding, len(padding)+len(whole)+shift
		whole, fraction = all[:point], all[point:]
	}
	number := strings.TrimLeft(whole, "0")
	if number == "" {
		number = "0"
	}
	if fraction = strings.TrimRight(fraction, "0"); fraction != "" {
		number += "." + fraction
	}
	if f.negative && number != "0" {
		number = "-" + number
	}
	return number, ok
}
