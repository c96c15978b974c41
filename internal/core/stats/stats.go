// Package stats says how much a record of trials proves about an error rate.
// It is pure, and assumes that the trials are independent and alike.
package stats

import (
	"math"
	"sort"

	"gonum.org/v1/gonum/mathext"
)

// risk is how often a bound may fall below the true rate.
const risk = 0.05

// Never is what [CleanTrials] returns for a rate that is out of reach.
const Never = math.MaxInt32

// UpperBound returns the exact one-sided 95% Clopper-Pearson bound on the error
// rate after wrong errors in trials. With no trials, or no success, it is 1.
func UpperBound(wrong, trials int) float64 {
	switch {
	case trials <= 0 || wrong >= trials:
		return 1
	case wrong <= 0:
		return -math.Expm1(math.Log(risk) / float64(trials))
	}
	return mathext.InvRegIncBeta(float64(wrong+1), float64(trials-wrong), 1-risk)
}

// CleanTrials returns how many more trials without an error bring [UpperBound]
// below rate: 0 if it is there already, and [Never] if a billion would not do,
// as for a rate of zero.
func CleanTrials(wrong, trials int, rate float64) int {
	enough := func(more int) bool { return UpperBound(wrong, trials+more) < rate }
	limit := 1
	for ; !enough(limit); limit *= 2 {
		if limit > Never/2 {
			return Never
		}
	}
	return sort.Search(limit, enough)
}
