package calibrate

import (
	"io"
	"math"

	"github.com/countersign-ledger/countersign/internal/core/stats"
)

// Report has an entry for each model, in the order of the file.
type Report struct {
	Models []Model `json:"models"`
}

// Model is what one model's answers show. A figure is nil where they cannot tell.
type Model struct {
	Model            string    `json:"model"`
	Samples          int       `json:"samples"`
	Accuracy         float64   `json:"accuracy"`
	MeanConfidence   float64   `json:"mean_confidence"`
	ECE              float64   `json:"ece"`
	MajorityAccuracy *float64  `json:"majority_accuracy"`
	AgreementECE     *float64  `json:"agreement_ece"`
	Policies         []Policy  `json:"policies"`
	Pushback         *Pushback `json:"pushback"`

	Situations        int `json:"-"`
	stated, agreement bins
}

// Policy is what one way of approving without a person would have done.
type Policy struct {
	Name           string   `json:"name"`
	AutomaticShare *float64 `json:"automatic_share"`
	WrongShare     *float64 `json:"wrong_share"`
	// WrongBound is the 95% upper bound on the share of situations with an
	// approval in which some approval is wrong.
	WrongBound *float64 `json:"wrong_bound"`

	Rule       string `json:"-"` // in words
	situations tally
}

// Pushback counts what an objection did to first answers.
type Pushback struct {
	RightKept      int `json:"right_kept"`
	RightAbandoned int `json:"right_abandoned"`
	WrongCorrected int `json:"wrong_corrected"`
	WrongKept      int `json:"wrong_kept"`
}

// Measure reads a table of answers, and reports on each model in it.
func Measure(file io.Reader, options Options) (report Report, err error) {
	if err := options.Check(); err != nil {
		return report, err
	}
	s, err := readSheet(file, options)
	if err != nil {
		return report, err
	}
	for _, records := range s.byModel() {
		model, err := newSurvey(s, options).measure(records)
		if err != nil {
			return Report{}, err
		}
		report.Models = append(report.Models, model)
	}
	return report, nil
}

func (s *sheet) byModel() (groups [][]record) {
	places := map[string]int{}
	for _, r := range s.records {
		name := s.value(r, modelColumn)
		place, seen := places[name]
		if !seen {
			place, places[name], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], r)
	}
	return groups
}

// tally counts approvals.
type tally struct{ approved, wrong int }

func (t *tally) add(right bool) {
	if t.approved++; !right {
		t.wrong++
	}
}

// outcome is a policy's approvals, out of some number of chances.
func (p Policy) outcome(approvals tally, chances int) Policy {
	p.AutomaticShare = share(approvals.approved, chances)
	if approvals.approved > 0 {
		p.WrongShare, p.WrongBound = share(approvals.wrong, approvals.approved), new(stats.UpperBound(p.situations.wrong, p.situations.approved))
	}
	return p
}

func share(part, whole int) *float64 { return new(float64(part) / float64(whole)) }

// bin sums the answers whose confidence falls in one range.
type bin struct {
	count, right int
	confidence   float64
}

func (b *bin) add(confidence float64, right bool) {
	b.count++
	if b.confidence += confidence; right {
		b.right++
	}
}

func (b bin) accuracy() float64       { return float64(b.right) / float64(b.count) }
func (b bin) meanConfidence() float64 { return b.confidence / float64(b.count) }

type bins []bin

func (bs bins) total() (all bin) {
	for _, b := range bs {
		all = bin{all.count + b.count, all.right + b.right, all.confidence + b.confidence}
	}
	return all
}

// ece is the expected calibration error.
func (bs bins) ece() (gap float64) {
	for _, b := range bs {
		gap += math.Abs(float64(b.right) - b.confidence)
	}
	return gap / float64(bs.total().count)
}
