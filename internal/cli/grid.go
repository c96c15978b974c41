package cli

import (
	"strings"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const gutter = "  "

// grid is rows of cells that are safe to show, and the width of each column.
type grid struct {
	rows   [][]string
	widths []int
}

func newGrid(rows [][]string) (g grid) {
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			if cells[i] = safetext.Text(cell); i == len(g.widths) {
				g.widths = append(g.widths, 0)
			}
			g.widths[i] = max(g.widths[i], safetext.Width(cells[i]))
		}
		g.rows = append(g.rows, cells)
	}
	return g
}

func (g grid) width() int {
	total := -len(gutter)
	for _, width := range g.widths {
		total += width + len(gutter)
	}
	return total
}

// padded returns a row's cells, each cut or filled to its column's width.
func (g grid) padded(row int) []string {
	cells := make([]string, len(g.rows[row]))
	for i, cell := range g.rows[row] {
		if cells[i] = safetext.Cut(cell, g.widths[i]); i < len(cells)-1 {
			cells[i] += strings.Repeat(" ", max(g.widths[i]-safetext.Width(cells[i]), 0))
		}
	}
	return cells
}

func (g grid) text() text {
	var out strings.Builder
	for row := range g.rows {
		out.WriteString(strings.Join(g.padded(row), gutter) + "\n")
	}
	return text(out.String())
}
