package fold_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/text/fold"
)

func TestWhatPeopleTakeForTheSameTextMeets(t *testing.T) {
	for one, other := range map[string]string{
		"Søren MÜLLER": "soren muller", "Mu\u0308ller": "müller", "STRAẞE": "strasse", "İstanbul ırmak": "istanbul irmak", "ΟΔΌΣ": "οδος",
		"Łódź": "lodz", "Nguyễn Đức": "nguyen duc", "ＡＢＣ１２": "abc12", "ｶﾞｲﾄﾞ": "ガイド", "\u1112\u1161\u11ab": "한", "O’Brien": "o'brien", "𝐀": "a", "\xff": "\ufffd",
	} {
		require.Equal(t, fold.String(other), fold.String(one))
	}
	require.Equal(t, "zoe 100%", fold.String("Zoë 100%"))
	require.NotEqual(t, fold.String("कुल"), fold.String("कल"))
}

func TestASCIIIsOnlyLowered(t *testing.T) {
	var all []byte
	for c := range byte(128) {
		all = append(all, c)
	}
	for start := range 8 {
		require.Equal(t, strings.ToLower(string(all[start:])), fold.String(string(all[start:])))
	}
}
