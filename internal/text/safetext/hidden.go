package safetext

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	nonJoiner  = '\u200c'
	joiner     = '\u200d'
	textStyle  = '\ufe0e'
	emojiStyle = '\ufe0f'
	keycap     = '\u20e3'

	maxMarks = 8 // more than any script stacks on a letter; a taller pile covers other lines
)

// taggedFlags are the flags of England, Scotland and Wales. Any other run of
// tag characters is text that cannot be seen.
var taggedFlags = []string{
	"🏴\U000e0067\U000e0062\U000e0065\U000e006e\U000e0067\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f",
	"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f",
}

// joiningScripts are those whose spelling uses the joiner and the non-joiner.
var joiningScripts = []*unicode.RangeTable{
	unicode.Arabic, unicode.Syriac, unicode.Nko, unicode.Mongolian, unicode.Devanagari, unicode.Bengali,
	unicode.Gurmukhi, unicode.Gujarati, unicode.Oriya, unicode.Tamil, unicode.Telugu, unicode.Kannada,
	unicode.Malayalam, unicode.Sinhala, unicode.Myanmar, unicode.Khmer, unicode.Tibetan,
}

// next returns the character at an offset, and whether a reader would miss it there.
func next(s string, at int) (char string, hidden bool) {
	if s[at] < utf8.RuneSelf {
		return s[at : at+1], unicode.IsControl(rune(s[at]))
	}
	for _, flag := range taggedFlags {
		if strings.HasPrefix(s[at:], flag) {
			return flag, false
		}
	}
	r, size := utf8.DecodeRuneInString(s[at:])
	return s[at : at+size], size == 1 || !seen(s[:at], r, s[at+size:])
}

// seen reports whether r shows, or shapes what shows, between its neighbours.
func seen(before string, r rune, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	following, _ := utf8.DecodeRuneInString(after)
	switch {
	case r == joiner && endsInEmoji(before) && isEmoji(following):
		return true
	case r == joiner || r == nonJoiner:
		return joins(previous, following)
	case unicode.Is(unicode.Variation_Selector, r):
		return selects(previous, r, following)
	case r == '\u00a0' || r == '\u202f' || r == '\u3000': // the spaces of French and East Asian prose
		return !endsWith(before, 2, unicode.IsSpace)
	case isBlank(r):
		return false
	case unicode.IsMark(r):
		return !endsWith(before, maxMarks, unicode.IsMark)
	}
	return unicode.IsPrint(r) || isEmoji(r) || unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// joins allows a joiner within a word of a joining script, or at its end.
func joins(previous, following rune) bool {
	return unicode.IsPrint(previous) && !unicode.Is(unicode.Variation_Selector, previous) &&
		following != joiner && following != nonJoiner && unicode.In(previous, joiningScripts...)
}

// selects reports whether a variation selector follows what it can vary.
func selects(base, selector, following rune) bool {
	switch {
	case selector == textStyle || selector == emojiStyle:
		return isEmoji(base) || following == keycap && strings.ContainsRune("0123456789#*", base)
	case unicode.Is(unicode.Mongolian, selector):
		return unicode.Is(unicode.Mongolian, base) && unicode.IsLetter(base)
	}
	return unicode.Is(unicode.Han, base)
}

// isBlank picks out the letters, marks and symbols that are drawn as nothing.
func isBlank(r rune) bool {
	return unicode.Is(unicode.Other_Default_Ignorable_Code_Point, r) ||
		slices.Contains([]rune{'\u2800', '\ufffc', '\U0001d159', '\U00016fe4'}, r)
}

// isEmoji goes by block, so that it holds for emoji newer than Go's tables.
func isEmoji(r rune) bool {
	return r >= 0x1f300 && r <= 0x1f6ff || r >= 0x1f900 && r <= 0x1faff ||
		r >= 0x2190 && r <= 0x1f7ff && r != utf8.RuneError && unicode.Is(unicode.So, r) && !isBlank(r) ||
		strings.ContainsRune("©®‼⁉™ℹ↔◻◼◽◾⤴⤵〰〽", r)
}

func endsInEmoji(s string) bool {
	return endsWith(strings.TrimSuffix(s, string(emojiStyle)), 1, isEmoji)
}

// endsWith reports whether the last count characters of s are all of a class.
func endsWith(s string, count int, class func(rune) bool) bool {
	for range count {
		r, size := utf8.DecodeLastRuneInString(s)
		if size == 0 || !class(r) {
			return false
		}
		s = s[:len(s)-size]
	}
	return true
}
