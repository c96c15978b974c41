package calibrate

import (
	"fmt"
	"math/big"

	"github.com/countersign-ledger/countersign/internal/core/stats"
)

// BreakEven is the point at which approving costs as much as asking.
type BreakEven struct {
	// Threshold is the chance of being right above which approving is cheaper.
	Threshold float64 `json:"threshold"`
	// CleanTrials is how many trials without an error show, with 95%
	// confidence, that the chance is above it. It is nil if no number would.
	CleanTrials *int `json:"clean_trials"`
}

// Threshold weighs the loss from one wrong approval against the cost of one question.
func Threshold(loss, ask string) (point BreakEven, err error) {
	lost, asked := exactAmount(loss), exactAmount(ask)
	switch {
	case lost == nil || lost.Sign() <= 0:
		return point, fmt.Errorf("--loss is an amount above zero, such as 15.00, not %q", loss)
	case asked == nil || asked.Sign() < 0:
		return point, fmt.Errorf("--ask is an amount such as 0.50, not %q", ask)
	}
	ratio := asked.Quo(asked, lost)
	rate, _ := ratio.Float64()
	threshold, _ := ratio.Sub(big.NewRat(1, 1), ratio).Float64()
	point.Threshold = max(threshold, 0)
	if trials := stats.CleanTrials(0, 0, rate); trials != stats.Never {
		point.CleanTrials = &trials
	}
	return point, nil
}

func exactAmount(text string) *big.Rat {
	number, _ := ParseNumber(text)
	amount, _ := new(big.Rat).SetString(number)
	return amount
}
