package safetext

import (
	"strings"

	"github.com/rivo/uniseg"
)

// Width counts the columns that a line from [Text] takes on a terminal.
func Width(line string) int { return uniseg.StringWidth(line) }

// Cut shortens a line from [Text] to a width, and marks the cut with an ellipsis.
func Cut(line string, width int) string {
	if Width(line) <= width {
		return line
	}
	return line[:fitting(line, width-1)] + "…"
}

// Wrap breaks a line from [Text] into lines of a width, at spaces where it
// can. Joined, they are the line again.
func Wrap(line string, width int) (lines []string) {
	for {
		end := fitting(line, max(width, widestCharacter))
		if end == len(line) {
			return append(lines, line)
		}
		if space := strings.LastIndexByte(line[:end], ' '); space > 0 {
			end = space + 1
		}
		lines, line = append(lines, line[:end]), line[end:]
	}
}

const widestCharacter = 4 // the three-em dash

// fitting returns the length of the whole characters that fit a width. One
// that is wider than any character should be counts as the widest.
func fitting(line string, width int) (length int) {
	for characters := uniseg.NewGraphemes(line); characters.Next(); {
		if width -= min(characters.Width(), widestCharacter); width < 0 {
			break
		}
		length += len(characters.Str())
	}
	return length
}
