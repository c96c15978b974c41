package cli

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

// screen is what output goes to. The zero value is a pipe or a file.
type screen struct {
	width  int
	colour bool
}

func screenOf(output io.Writer) screen {
	file, ok := output.(*os.File)
	if !ok {
		return screen{}
	}
	width, _, err := term.GetSize(int(file.Fd()))
	if err != nil {
		return screen{}
	}
	return screen{width, os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// ink is one of the terminal's own styles, so that it suits a light or a dark theme.
type ink string

const (
	bold   ink = "1"
	faint  ink = "2"
	red    ink = "31"
	green  ink = "32"
	yellow ink = "33"
	cyan   ink = "36"
)

func (s screen) paint(with ink, shown string) string {
	if !s.colour || with == "" {
		return shown
	}
	return "\x1b[" + string(with) + "m" + shown + "\x1b[0m"
}

// hanging sets prose after a label. It indents what runs over, since text that
// the terminal wrapped could pass for a line of its own.
func (s screen) hanging(label, prose string, with ink) text {
	const leastRoom = 30
	label, prose = safetext.Text(label)+"  ", safetext.Text(prose)
	if s.width == 0 {
		return text(label + prose + "\n")
	}
	indent, out := safetext.Width(label), s.paint(faint, label)
	if s.width-indent < leastRoom {
		indent, out = 2, out+"\n  "
	}
	lines := safetext.Wrap(prose, s.width-indent)
	return text(out + s.paint(with, strings.Join(lines, "\n"+strings.Repeat(" ", indent))) + "\n")
}
