package inbox

import (
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// maxListedBytes keeps a list short enough to read. A longer order is approved on its own page.
const maxListedBytes = 1200

// card is an order as this person sees it now.
type card struct {
	client.Order
	Now       time.Time
	Sequence  uint64
	FormToken string
	// Question is set in place of the order, for a mandate among those that wait.
	Question *mandateCard
	Leading  policy.Leading
}

func (v *visit) card(order client.Order) card {
	return card{Order: order, Now: v.me.Now, Sequence: v.me.Sequence, FormToken: v.session.FormToken, Leading: v.session.LeadingOf(order.Tool)}
}

// Whole reports whether a list can show every field. It shows no private values, and no changes to a tool.
func (c card) Whole() bool {
	return len(c.Private)+len(c.ToolChanges) == 0 && len(c.Arguments) <= maxListedBytes
}

// Approval is the person's choice to approve, unless that would bring the order no nearer to going.
func (c card) Approval() *client.Choice { return usefulApproval(c.May) }

func usefulApproval(may client.Choices) *client.Choice {
	if choice := may.Find("approve"); choice != nil && choice.Effect != "none" {
		return choice
	}
	return nil
}

// CanBatch leaves out what needs a decision of its own.
func (c card) CanBatch() bool {
	return c.Approval() != nil && c.Whole() && !c.AgentRevoked && !c.Restored && c.Beyond == "" && c.Status != events.StatusUnknown
}

// State differs whenever the order has moved in a way that matters to a decision.
func (c card) State() string {
	effect := ""
	if approval := c.Approval(); approval != nil {
		effect = approval.Effect
	}
	return fmt.Sprint(c.Status, "/", effect, "/", c.Cost, "/", c.Hold, "/", c.Revoked, "/", c.AgentRevoked, "/", c.Beyond != "", "/", len(c.Approvals), "/", c.ApprovalExpiresAt.Unix())
}

// Standing is the status in a word or two.
func (c card) Standing() string {
	switch {
	case c.SupersededBy != "":
		return "Replaced"
	case c.Status == events.StatusDraft && c.AgentRevoked:
		return "Draft, its token revoked"
	case c.Status == events.StatusDraft && c.ApprovalsNeeded > 1:
		return fmt.Sprintf("Draft, %d of %d approvals", len(c.Approvals), c.ApprovalsNeeded)
	case c.Hold == "pending":
		return "Pending at the receiver"
	case c.Hold != "" && c.Status != events.StatusUnknown:
		return sentenceCase(c.Status) + ", held"
	}
	return sentenceCase(c.Status)
}

// Answer is the order's result, in the form of a receipt.
func (c card) Answer() events.JSON { return events.JSON(c.Result.String()) }

// Tone names the colour of the order's badge.
func (c card) Tone() string {
	switch {
	case c.Hold == "pending":
		return "info"
	case c.Status == events.StatusUnknown || c.Status == events.StatusRejected:
		return "bad"
	case c.Hold != "":
		return "warn"
	case c.Status == events.StatusDraft:
		return "info"
	case c.Status.Open() || c.Status == events.StatusConfirmed:
		return "good"
	}
	return "plain"
}

// Needs says what the order wants of this person.
func (c card) Needs() string {
	if c.Status == events.StatusUnknown && c.Wants != "others" {
		return "Outcome unknown"
	}
	switch c.Wants {
	case "approve":
		return "Needs approval"
	case "reapprove":
		return "Needs approval again"
	case "review":
		if c.Hold == "" {
			return "Not getting through"
		}
		return "Held"
	}
	return "Waiting for others"
}
