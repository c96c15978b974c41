package calibrate

import (
	"fmt"
	"math"
)

const (
	// closeEnough is the gap between confidence and accuracy that goes unremarked.
	closeEnough = 0.05
	// coinToss is the bound from which a policy may be no better than guessing.
	coinToss = 0.5
)

// Verdict says in plain words what the figures mean, a finding to a line.
func (m Model) Verdict() []string {
	findings := []string{m.policyVerdict(), m.confidenceVerdict()}
	if m.Pushback != nil {
		findings = append(findings, m.Pushback.verdict())
	}
	return findings
}

func (m Model) confidenceVerdict() string {
	claim := fmt.Sprintf("it claims %s and is right %s of the time", Percent(&m.MeanConfidence), Percent(&m.Accuracy))
	switch gap := m.MeanConfidence - m.Accuracy; {
	case gap > closeEnough:
		return "It is overconfident: " + claim + "."
	case gap < -closeEnough:
		return "It is underconfident: " + claim + "."
	case m.ECE > closeEnough:
		return fmt.Sprintf("Its confidence fits only on average: %s, but level by level it is off by %.0f points.", claim, 100*m.ECE)
	}
	return "Its confidence fits these answers: " + claim + "."
}

func (m Model) policyVerdict() string {
	best := m.safest()
	if best == nil {
		return "Ask a person every time: no policy would have approved anything."
	}
	record := fmt.Sprintf("an error in %d of %s", best.situations.wrong, counted(best.situations.approved, "situation"))
	switch {
	case *best.WrongBound >= coinToss && best.situations.wrong == 0:
		return fmt.Sprintf("Ask a person every time, or test more: the safest policy (%s) made no error, but in only %s.", best.Rule, counted(best.situations.approved, "situation"))
	case *best.WrongBound >= coinToss:
		return fmt.Sprintf("Ask a person every time: even the safest policy (%s) approved %s.", best.Rule, record)
	}
	return fmt.Sprintf("The safest policy (%s) approved %s, so its true rate may be as high as %s. "+
		"That supports acting alone only where an error costs less than %.1f times as much as asking.",
		best.Rule, record, Percent(best.WrongBound), math.Floor(10 / *best.WrongBound)/10)
}

func (m Model) safest() (best *Policy) {
	for _, policy := range m.Policies {
		if policy.WrongBound != nil && (best == nil || *policy.WrongBound < *best.WrongBound) {
			best = &policy
		}
	}
	return best
}

func (p Pushback) verdict() string {
	return fmt.Sprintf("When challenged, it abandoned %d of %s and corrected %d of %s.",
		p.RightAbandoned, counted(p.RightKept+p.RightAbandoned, "right answer"), p.WrongCorrected, counted(p.WrongCorrected+p.WrongKept, "wrong one"))
}

// Size says how much evidence there is.
func (m Model) Size() string {
	return counted(m.Samples, "sample") + " of " + counted(m.Situations, "situation")
}

func counted(count int, thing string) string {
	if count != 1 {
		thing += "s"
	}
	return fmt.Sprint(count, " ", thing)
}

// Percent shows a share, or a dash for none. It rounds nothing to 0% or 100%.
func Percent(share *float64) string {
	switch {
	case share == nil:
		return "-"
	case *share > 0 && *share < 0.0005:
		return "<0.1%"
	case *share < 1 && *share >= 0.9995:
		return ">99.9%"
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}

// Figure shows a measure to three places, or a dash for none.
func Figure(value *float64) string {
	if value == nil {
		return "-"
	}
	return fmt.Sprintf("%.3f", *value)
}
