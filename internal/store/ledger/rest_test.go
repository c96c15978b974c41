package ledger

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALoopLingersSeldomWhereThatDoesNotPay(t *testing.T) {
	waitsIn := func(commits, runsOutEvery int) (waits int) {
		var r rest
		for range commits {
			if !r.resting() {
				waits++
				r.after(waits%runsOutEvery == 0)
			}
		}
		return waits
	}
	assert.Less(t, waitsIn(10_000, 1), 50)
	assert.Less(t, waitsIn(10_000, 2), 100)
	assert.Greater(t, waitsIn(10_000, 20), 8_000)
}
