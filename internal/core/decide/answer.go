package decide

import (
	"cmp"
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

// Exchange is the request that an answer belongs to.
type Exchange struct {
	Order *projections.Order
	// Arguments is the order's, with any private values in place.
	Arguments events.JSON
	Source    events.Source
	// Rules is the policy that admitted the send. A lookup needs none.
	Rules *policy.Policy
	// First says that no earlier send of the order can have arrived.
	First bool
}

// Answer is what came of one request to a destination, with no judgement.
type Answer struct {
	// Status is the HTTP status, or 0 if no whole answer came.
	Status int
	Header map[string][]string
	Body   []byte
	// TooLarge says that the body was more than may be read, and is left out.
	TooLarge   bool
	RetryAfter time.Duration
	// Redact takes the request's secrets out of a text. It may be nil.
	Redact func(string) string
	// Failure says why no whole answer came.
	Failure string
	// NeverLeft says that no byte of the request can have reached the receiver.
	NeverLeft bool
}

// Finding is what an answer proves.
type Finding struct {
	// Outcome has no Status unless the answer settles the order.
	Outcome events.Outcome
	// DidNothing says that this request provably had no effect.
	DidNothing bool
	// NotFound says that a lookup reached the receiver, which does not know the order.
	NotFound bool
	// Final says that a resend would only get the same answer.
	Final bool
	// Reason says why there is no outcome.
	Reason     string
	RetryAfter time.Duration
}

const (
	statusOK              = 200
	statusAccepted        = 202
	statusNotFound        = 404
	statusRequestTimeout  = 408
	statusTooManyRequests = 429
	statusServerError     = 500
)

// HasLookup reports whether an order's receiver can be asked what became of it.
func HasLookup(order *projections.Order) bool { return order.Target.Protocol == events.ProtocolReceipt }

// ReadAnswer judges the answer to a send or a lookup of an order. The finding
// holds no secret and no private value.
func ReadAnswer(exchange Exchange, answer Answer) Finding {
	finding := Finding{DidNothing: answer.NeverLeft || answer.Status == statusTooManyRequests, RetryAfter: answer.RetryAfter}
	switch {
	case answer.Status == 0 || finding.DidNothing:
		finding.Reason = cmp.Or(answer.Failure, answer.because(""))
	case exchange.Order.Target.Protocol == events.ProtocolHTTP:
		finding.Outcome, finding.Reason, finding.Final = judgeResponse(exchange, answer)
	default:
		finding.Outcome, finding.Reason = readReceipt(exchange, answer)
	}
	if finding.Outcome.Status == "" && !finding.DidNothing && answer.asksForNoResend() {
		finding.Final, finding.Reason = true, finding.Reason+" It says that a resend would get the same answer."
	}
	finding.Outcome.Source = exchange.Source
	finding.NotFound = exchange.Source == events.FromLookup && answer.Status == statusNotFound
	return finding
}

// because makes a sentence of the status and a remark on it.
func (a Answer) because(remark string) string {
	if remark != "" {
		remark = ", " + remark
	}
	return fmt.Sprintf("The receiver answered with status %d%s.", a.Status, remark)
}

const remarkTooLarge = "but with too large a body to judge"

func (a Answer) redact(text string) string {
	if a.Redact == nil {
		return text
	}
	return a.Redact(text)
}
