package stats_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/core/stats"
)

func TestKnownBounds(t *testing.T) {
	assert.InDelta(t, 0.101, stats.UpperBound(0, 28), 0.0005)
	assert.InDelta(t, 0.072, stats.UpperBound(0, 40), 0.0005)
	assert.InDelta(t, 1, stats.UpperBound(0, 0), 0)
	assert.InDelta(t, 1, stats.UpperBound(7, 7), 0)
}

// At the bound, so few errors have a chance of exactly 5%.
func TestBoundMeetsItsDefinition(t *testing.T) {
	for _, trials := range []int{1, 2, 10, 89, 500, 20000} {
		for _, wrong := range []int{0, min(1, trials-1), trials / 10, trials / 2, trials - 1} {
			assert.InDelta(t, 0.05, chanceOfAtMost(wrong, trials, stats.UpperBound(wrong, trials)), 1e-8, "%d in %d", wrong, trials)
		}
	}
}

func chanceOfAtMost(wrong, trials int, rate float64) (chance float64) {
	logFactorial := func(n int) float64 { value, _ := math.Lgamma(float64(n + 1)); return value }
	for k := range wrong + 1 {
		ways := logFactorial(trials) - logFactorial(k) - logFactorial(trials-k)
		chance += math.Exp(ways + float64(k)*math.Log(rate) + float64(trials-k)*math.Log1p(-rate))
	}
	return chance
}

func TestCleanTrials(t *testing.T) {
	assert.Equal(t, 89, stats.CleanTrials(0, 0, 0.50/15))
	assert.Equal(t, 49, stats.CleanTrials(0, 40, 0.50/15))
	assert.Equal(t, 0, stats.CleanTrials(0, 89, 0.50/15))
	assert.Equal(t, 0, stats.CleanTrials(0, 0, 2))
	assert.Equal(t, 1, stats.CleanTrials(3, 3, 1))
	for _, wrong := range []int{0, 3} {
		assert.Equal(t, stats.Never, stats.CleanTrials(wrong, 10, 0))
		assert.Equal(t, stats.Never, stats.CleanTrials(wrong, 10, math.NaN()))
	}
}

func TestCleanTrialsAreTheFewest(t *testing.T) {
	for wrong := range 20 {
		more := stats.CleanTrials(wrong, 20, 0.01)
		assert.Less(t, stats.UpperBound(wrong, 20+more), 0.01)
		assert.GreaterOrEqual(t, stats.UpperBound(wrong, 20+more-1), 0.01)
	}
}
