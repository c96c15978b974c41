package compat_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var record = flag.Bool("record", false, "add what is new to the lists of what is released")

// keepsPromises requires every line of a list to hold still, and every present
// line to be listed. Recording only ever adds, so it cannot hide a break.
func keepsPromises(t *testing.T, list string, present []string) {
	text, err := os.ReadFile(list)
	require.NoError(t, err)
	released := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	assert.Empty(t, without(released, present), "these were released, and programs rely on them")
	if *record {
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(released, present))))
		require.NoError(t, os.WriteFile(list, []byte(strings.Join(all, "\n")+"\n"), 0o644))
		return
	}
	assert.Empty(t, without(present, released), "if these are meant to stay for good, run: go test ./internal/dev/compat -record")
}

func without(lines, others []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
}
