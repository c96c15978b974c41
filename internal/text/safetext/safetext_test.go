package safetext_test

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

func TestOrdinaryTextIsUntouched(t *testing.T) {
	for _, text := range []string{
		"", `Order 7 × SKU-VANILLA, C:\tubs`, "cre\u0300me brûlée\u202f!", "Tiếng Việt", "שלום עולם", "น้ำแข็ง",
		"می\u200cخواهم", "क्\u200dष", "ശ്രീധരന്\u200d ", "日本語\u3000葛\U000e0100", "ᠠ\u180b", "\u0600١٢",
		"👩🏽\u200d💻", "❤\ufe0f\u200d🔥", "🏳\ufe0f\u200d⚧\ufe0f", "🙂\u200d↔\ufe0f", "1\ufe0f\u20e3", "🇬🇧", "\U0001fae9",
		"🏴\U000e0067\U000e0062\U000e0077\U000e006c\U000e0073\U000e007f", "a        b",
	} {
		assert.Equal(t, text, safetext.Text(text))
	}
}

func TestHiddenTextShows(t *testing.T) {
	for text, want := range map[string]string{
		"a\x1b[2Kb\r\n\t\x7f\u009b":              `a\u001b[2Kb\r\n\t\u007f\u009b`,
		"pay\u202e001\u2066\u200f":               `pay\u202e001\u2066\u200f`,
		"a\u200bb\u200dc\u200c\ufeff":            `a\u200bb\u200dc\u200c\ufeff`,
		"\u3164\u2800\u00ad\u034f\u2028\u2009":   `\u3164\u2800\u00ad\u034f\u2028\u2009`,
		"a\ufe0f 1\ufe0f":                        `a\ufe0f 1\ufe0f`,
		"🙂\ufe0f\ufe0f\U000e0100":                "🙂\ufe0f" + `\ufe0f\U000e0100`,
		"🙂\u200d":                                `🙂\u200d`,
		"م\u200c\u200cم":                         `م\u200c\u200cم`,
		"🏴\U000e0068\U000e007f":                  `🏴\U000e0068\U000e007f`,
		"a\xff\xe2\xe2\x82\xac":                  `a\xff\xe2€`,
		"ls" + strings.Repeat(" ", 300) + "; rm": "ls[300 spaces]; rm",
		"ls" + strings.Repeat("\n", 40) + "rm":   `ls[40 × \n]rm`,
		"a" + strings.Repeat("\u3000", 40):       "a\u3000\u3000" + `[38 × \u3000]`,
		"a" + strings.Repeat("\u0301", 40):       "a" + strings.Repeat("\u0301", 8) + `[32 × \u0301]`,
	} {
		assert.Equal(t, want, safetext.Text(text))
	}
}

func TestNoInvisibleCharacterPassesBetweenLatinLetters(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		invisible := unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
		if invisible && !unicode.Is(unicode.Prepended_Concatenation_Mark, r) {
			require.NotContains(t, safetext.Text("a"+string(r)+"b"), string(r), "%U", r)
		}
	}
}

func TestLinesKeepsLayout(t *testing.T) {
	layout := "a:\r\n\tb" + strings.Repeat(" ", 30) + "# c\n"
	assert.Equal(t, layout+`\rd\u202e`, safetext.Lines(layout+"\rd\u202e"))
}

func TestAnyBytesGiveOneValidLine(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shown := safetext.Text(string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		require.True(t, utf8.ValidString(shown))
		require.False(t, strings.ContainsFunc(shown, unicode.IsControl))
	})
}

func TestJSONKeepsItsValue(t *testing.T) {
	escaped := safetext.JSON("[\n\t\"é\u202e\U000e0041\x7f\"]")
	assert.Equal(t, []string{"[", `"é\u202e\udb40\udc41\u007f"]`}, strings.Split(escaped, "\n\t"))
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.String().Draw(t, "text")
		document, err := json.Marshal(text)
		require.NoError(t, err)
		var got string
		require.NoError(t, json.Unmarshal([]byte(safetext.JSON(string(document))), &got))
		require.Equal(t, text, got)
	})
}
