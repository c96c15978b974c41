package calibrate

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"math"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

//go:embed page.html
var page string

const side = 240.0 // of a diagram's square, as page.html draws it

// WriteHTML writes the report as one page that loads nothing else.
func (r Report) WriteHTML(w io.Writer) error {
	layout, err := template.New("page").Funcs(template.FuncMap{
		"visible": safetext.Text, "percent": Percent, "figure": Figure, "diagrams": Model.diagrams,
		"known": func(value float64) *float64 { return &value },
	}).Parse(page)
	if err != nil {
		return err
	}
	return layout.Execute(w, r)
}

// diagram is a reliability diagram: accuracy against confidence, a bar to a bin.
type diagram struct {
	Title, Axis string
	Bars        []bar
}

// bar is in the diagram's units, measured up from its foot.
type bar struct {
	X, Width       float64
	Right, Claimed float64
	Gap, GapFrom   float64
	Share          float64 // of the fullest bin
	Label          string
}

func (m Model) diagrams() []diagram {
	all := []diagram{{"Stated confidence", "Confidence", m.stated.bars("sample")}}
	if m.agreement != nil {
		all = append(all, diagram{"Agreement between samples", "Share that agree", m.agreement.bars("situation")})
	}
	return all
}

func (bs bins) bars(unit string) (bars []bar) {
	const stripHeight = 28
	fullest, width := 0, side/float64(len(bs))
	for _, b := range bs {
		fullest = max(fullest, b.count)
	}
	for i, b := range bs {
		if b.count == 0 {
			continue
		}
		right, claimed := side*b.accuracy(), side*b.meanConfidence()
		bars = append(bars, bar{
			X: width * (float64(i) + 0.06), Width: width * 0.88,
			Right: right, Claimed: claimed, Gap: math.Abs(right - claimed), GapFrom: min(right, claimed),
			Share: max(stripHeight**share(b.count, fullest), 1),
			Label: fmt.Sprintf("%s at about %s: %s right", counted(b.count, unit), Percent(new(b.meanConfidence())), Percent(new(b.accuracy()))),
		})
	}
	return bars
}
