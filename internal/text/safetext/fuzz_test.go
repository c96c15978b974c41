package safetext

import (
	"encoding/json"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzText(f *testing.F) {
	for _, seed := range []string{"plain", "a\u202eb", "\x1b[2J", "\xff\xc3", strings.Repeat(" ", 40), "👩\u200d👧", "a\r\nb\u2028", "\U000e0041"} {
		f.Add(seed)
	}
	steers := func(r rune) bool {
		return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) || r >= 0x202a && r <= 0x202e
	}
	f.Fuzz(func(t *testing.T, text string) {
		shown := Text(text)
		require.True(t, utf8.ValidString(shown) && utf8.ValidString(Lines(text)))
		require.False(t, strings.ContainsFunc(shown, steers), "%q", shown)
		document, err := json.Marshal(text)
		require.NoError(t, err)
		require.JSONEq(t, string(document), JSON(string(document)))
	})
}
