package projector

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func FuzzCursor(f *testing.F) {
	for _, seed := range []string{cursorAfter(1), cursorAfter(1 << 62), cursorAfter(-5), "cA", "!", cursorAfter(9) + "\n"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, cursor string) {
		before, err := parseCursor(cursor)
		if err != nil {
			require.Equal(t, refusal.InvalidRequest, refusal.CodeOf(err))
		} else if require.Positive(t, before); cursor != "" {
			require.Equal(t, cursor, cursorAfter(before))
		}
	})
}
