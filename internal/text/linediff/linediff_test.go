package linediff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/internal/text/linediff"
)

func without(op linediff.Op, merged []linediff.Line) (lines []string) {
	for _, line := range merged {
		if line.Op != op {
			lines = append(lines, line.Text)
		}
	}
	return lines
}

func TestBothSidesAreThereWhole(t *testing.T) {
	line := rapid.OneOf(rapid.SampledFrom([]string{"", "a", "+a", "@@ -1,1 +1,1 @@", "+++ new", "a\r"}), rapid.Map(rapid.IntRange(0, 999), strconv.Itoa))
	rapid.Check(t, func(t *rapid.T) {
		var old, next []string
		for range rapid.IntRange(0, 6).Draw(t, "stretches") {
			both := rapid.SliceOfN(line, rapid.IntRange(0, 9).Draw(t, "least"), 20).Draw(t, "both")
			old = slices.Concat(old, both, rapid.SliceOfN(line, 0, 3).Draw(t, "removed"))
			next = slices.Concat(next, both, rapid.SliceOfN(line, 0, 3).Draw(t, "added"))
		}
		merged := linediff.Compare(old, next)
		require.True(t, slices.Equal(old, without(linediff.Added, merged)))
		require.True(t, slices.Equal(next, without(linediff.Removed, merged)))
	})
}

func TestOnlyWhatChangedIsMarked(t *testing.T) {
	require.Equal(t, []linediff.Line{{Op: ' ', Text: "a"}, {Op: '-', Text: "b"}, {Op: '+', Text: "B"}, {Op: ' ', Text: "c"}},
		linediff.Compare([]string{"a", "b", "c"}, []string{"a", "B", "c"}))
}

func BenchmarkShuffled(b *testing.B) {
	for _, size := range []int{10_000, 100_000} {
		old := make([]string, size)
		for i := range old {
			old[i] = strconv.Itoa(i)
		}
		next := slices.Clone(old)
		rand.Shuffle(size, func(i, j int) { next[i], next[j] = next[j], next[i] })
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				linediff.Compare(old, next)
			}
		})
	}
}
