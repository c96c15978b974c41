// Package linediff compares two lists of lines, and leaves none of either out.
package linediff

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Op says which side has a line. Its value is the sign that a diff gives it.
type Op byte

// The ops.
const (
	Kept    Op = ' '
	Removed Op = '-'
	Added   Op = '+'
)

// Line is one line of either side, or of both.
type Line struct {
	Op   Op
	Text string
}

// Compare merges two lists. Without its added lines the result is the old list,
// and without its removed lines the new. It takes O(n log n) time.
func Compare(old, next []string) []Line {
	merged := make([]Line, 0, max(len(old), len(next)))
	i, j := 0, 0
	keepUntil := func(end int) {
		for ; i < end; i, j = i+1, j+1 {
			merged = append(merged, Line{Kept, old[i]})
		}
	}
	numbers := map[string]int{}
	_, hunks, _ := strings.Cut(string(diff.Diff("old", numbered(old, numbers), "new", numbered(next, numbers))), "+++ new\n")
	for line := range strings.Lines(hunks) {
		switch Op(line[0]) {
		case Kept:
			keepUntil(i + 1)
		case Removed:
			merged, i = append(merged, Line{Removed, old[i]}), i+1
		case Added:
			merged, j = append(merged, Line{Added, next[j]}), j+1
		default:
			var first int
			_, _ = fmt.Sscanf(line, "@@ -%d", &first) // the only other line that the library writes
			keepUntil(first - 1)
		}
	}
	keepUntil(len(old))
	return merged
}

// numbered gives equal lines the same number, so that no line's text can pass for part of a diff.
func numbered(lines []string, numbers map[string]int) (text []byte) {
	for _, line := range lines {
		if numbers[line] == 0 {
			numbers[line] = len(numbers) + 1
		}
		text = append(strconv.AppendInt(text, int64(numbers[line]), 10), '\n')
	}
	return text
}
