package inbox

import (
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strconv"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// tick is one order of a batch. Ticks travel in the page's address, so that
// they outlast a reload, the Back button and a restart, with no script.
type tick struct {
	order string
	// earlier stands for the approval that the person had already given, if any.
	earlier string
	// mark is a seal on what the page showed or, in the address of the results, what came of approving.
	mark string
}

var tickForm = regexp.MustCompile(`^(.+)\.([-0-9a-z]*)\.([0-9a-z_]+)$`)

func (t tick) String() string { return t.order + "." + t.earlier + "." + t.mark }

// readTicks takes each order once. It allows for a full batch and a full page, so that one too many can be unticked.
func readTicks(written []string) (ticks []tick, err error) {
	if len(written) > 2*maxListed {
		return nil, errBatchTooLarge
	}
	seen := map[string]bool{}
	for _, one := range written {
		parts := tickForm.FindStringSubmatch(one)
		if parts == nil {
			return nil, refusal.New(refusal.InvalidRequest, "A tick could not be read, so nothing was done. Open batch review, and tick the orders again.")
		}
		if !seen[parts[1]] {
			seen[parts[1]], ticks = true, append(ticks, tick{parts[1], parts[2], parts[3]})
		}
	}
	return ticks, nil
}

var errBatchTooLarge = refusal.New(refusal.TooLarge, "A batch is %d orders at most, so nothing was approved. Untick some, and approve again.", maxListed)

// tickFor seals all that approving an order would mean. The seal is this
// sign-in's own, so nobody else can make a link that comes with ticks.
func (v *visit) tickFor(order client.Order) (t tick) {
	c := v.card(order)
	if !c.CanBatch() {
		return t
	}
	t.order, t.earlier = order.ID, v.ownApproval(order)
	seal := hmac.New(sha256.New, []byte(v.session.FormToken))
	// A pause changes only when the order would go, so it costs no tick.
	completes := c.Approval().Effect != "counts"
	_, _ = fmt.Fprintln(seal, order.ID, order.Digest, order.Status, completes, t.earlier) // a hash takes every write
	t.mark = fmt.Sprintf("%.6x", seal.Sum(nil))
	return t
}

// ownApproval tells one of the person's approvals of an order from another. It is empty if they gave none.
func (v *visit) ownApproval(order client.Order) string {
	for _, approval := range order.Approvals {
		if approval.By == v.me.Name {
			return strconv.FormatInt(approval.At.UnixMilli(), 36)
		}
	}
	return ""
}

// tally is how many orders there are, and what they cost together.
type tally struct {
	Count    int
	sum      events.Amount
	Currency string
}

func (t *tally) add(order client.Order) {
	amount, _ := events.Currency(order.Currency).Parse(order.Amount) // the service wrote it
	if t.Count++; t.sum == 0 {                                       // only a free order can be in an earlier currency
		t.Currency = order.Currency
	}
	t.sum += amount
}

func (t tally) Sum() string { return events.Currency(t.Currency).Format(t.sum) }
