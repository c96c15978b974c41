package replay

import (
	"errors"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

var receiptWords = map[events.Status]string{events.StatusConfirmed: "ACCEPTED", events.StatusRejected: "REJECTED"}

// checkAnswer wants a kept answer to bear out the outcome. A closed order no
// longer has the target and arguments to compare one with.
func checkAnswer(order *projections.Order, outcome events.Outcome) error {
	switch protocol := order.Target.Protocol; {
	case outcome.Receipt == "" || state.Trimmed(order):
		return nil
	case protocol == events.ProtocolReceipt:
		return checkReceipt(order, outcome)
	case protocol == events.ProtocolHTTP && outcome.Source == events.FromAnswer:
		return nil
	}
	return fmt.Errorf("the source %q cannot settle this order", outcome.Source)
}

func checkReceipt(order *projections.Order, outcome events.Outcome) error {
	var receipt struct {
		Operation string      `json:"operation"`
		Proposal  events.JSON `json:"proposal"`
		Status    string      `json:"status"`
	}
	switch err := json.Unmarshal([]byte(outcome.Receipt), &receipt); {
	case err != nil || receipt.Operation != order.ID:
		return errors.New("its receipt does not name this order")
	case receipt.Proposal != order.Arguments:
		return errors.New("its receipt names another proposal")
	case receipt.Status != receiptWords[outcome.Status]:
		return fmt.Errorf("its receipt says %q, and it settles the order as %s", receipt.Status, outcome.Status)
	}
	return nil
}
