package decide

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

type receipt struct {
	Operation string      `json:"operation"`
	Proposal  events.JSON `json:"proposal"`
	Status    string      `json:"status"`
}

var receiptStatuses = map[string]events.Status{"ACCEPTED": events.StatusConfirmed, "REJECTED": events.StatusRejected}

// readReceipt accepts only a receipt that names this operation and this exact
// proposal. Otherwise it says what is wrong.
func readReceipt(exchange Exchange, answer Answer) (events.Outcome, string) {
	var got receipt
	switch {
	case answer.Status != statusOK:
		return events.Outcome{}, answer.because("")
	case answer.TooLarge:
		return events.Outcome{}, answer.because(remarkTooLarge)
	case json.Unmarshal(answer.Body, &got) != nil || receiptStatuses[got.Status] == "":
		return events.Outcome{}, "The receiver's answer is not a receipt."
	case got.Operation != exchange.Order.ID:
		return events.Outcome{}, "The receipt names another operation."
	}
	if !sameValue(got.Proposal, exchange.Arguments) {
		return events.Outcome{}, "The receipt names another proposal."
	}
	return events.Outcome{Status: receiptStatuses[got.Status], Receipt: keptReceipt(exchange.Order, answer, got.Status)}, ""
}

func sameValue(given, canonical events.JSON) bool {
	if given != canonical {
		given, _ = events.Canonical([]byte(given)) // it is empty if it has no such form
	}
	return given != "" && given == canonical
}

// keptReceipt leaves out the receiver's own fields where they may hold a private
// value, do hold a secret, are too large, or cannot be kept exactly.
func keptReceipt(order *projections.Order, answer Answer, status string) events.JSON {
	whole, err := events.Canonical(answer.Body)
	if err == nil && order.Private.IsZero() && len(whole) <= len(order.Arguments)+maxKeptBytes && answer.redact(string(whole)) == string(whole) {
		return whole
	}
	return events.JSON(fmt.Sprintf(`{"operation":"%s","proposal":%s,"status":"%s"}`, order.ID, order.Arguments, status))
}
