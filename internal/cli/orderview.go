package cli

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const shortIDLength = 12 // 48 bits: unlikely to be shared even among a million orders

// shortID leaves whole an imported id, whose start may tell nothing.
func shortID(id string) string {
	if len(id) != orderIDLength || !hexDigits.MatchString(id) {
		return id
	}
	return id[:shortIDLength]
}

func orderDetails(order client.Order) text {
	var f fields
	f.add("Order", order.ID)
	f.add("Status", status(order))
	f.addHold(order)
	f.addEffect(order)
	f.addOrigin(order)
	f.addAuthority(order)
	f.addOutcome(order)
	for _, choice := range order.May {
		f.add("You may "+choice.Action, choice.Detail)
	}
	if order.May.Find("sign") != nil {
		f.add("Sign at", order.URL)
	}
	if order.Note != "" {
		f.add("Agent's note", "(untrusted) "+order.Note)
	}
	return aligned(f)
}

func status(order client.Order) string {
	if order.Revoked && order.Status != events.StatusRevoked {
		return string(order.Status) + ", revoked after it was admitted"
	}
	return string(order.Status)
}

func (f *fields) addHold(order client.Order) {
	if order.Hold != "" {
		f.add("Hold", order.Hold+": "+order.HoldDetail)
	}
	f.add("Past a budget", order.Beyond)
	if order.AgentRevoked {
		f.add("Warning", "The token that proposed this order has been revoked. An approval given now lets it go all the same.")
	}
}

func (f *fields) addEffect(order client.Order) {
	f.add("Description", order.Description)
	f.add("Amount", money(order.Amount, order.Currency))
	f.add("Tool", order.Tool)
	f.add("Arguments", string(order.Arguments))
	for i, c := range order.Commands {
		f.add(fmt.Sprintf("Command %d (%s)", i+1, c.Effect), fmt.Sprintf("%q  %s", c.Text, c.Detail))
	}
	for _, name := range slices.Sorted(maps.Keys(order.Labels)) {
		f.add("Label", name+":"+order.Labels[name])
	}
	f.add("Links", strings.Join(order.Links, "; "))
	f.add("Tool changed", strings.Join(order.ToolChanges, "; "))
	f.add("Private", strings.Join(order.Private, ", "))
	f.add("Destination", order.Destination)
	f.add("Request", order.Request)
	if pin := order.Pin; pin != nil {
		f.add("Pinned to", pin.Kind+"/"+pin.Name+", version "+pin.Version)
		f.add("Pinned record", string(pin.Record))
	}
}

func (f *fields) addOrigin(order client.Order) {
	f.add("Digest", order.Digest)
	f.add("Agent", order.Agent)
	f.add("Work", order.Work)
	f.add("Call", order.Call)
	f.add("Proposed", moment(order.CreatedAt))
	f.add("Edited by", order.EditedBy)
	f.add("Supersedes", order.Supersedes)
	f.add("May duplicate", order.Earlier)
}

func (f *fields) addAuthority(order client.Order) {
	f.add("Rule", order.Rule)
	f.addRecord(order)
	f.add("Rule errors", strings.Join(order.RuleErrors, "; "))
	if order.Status == events.StatusDraft {
		f.add("Waiting because", order.WhyElse())
		f.add("Answer by", moment(order.QuestionExpiresAt))
	}
	if order.ApprovalsNeeded > 1 {
		f.add("Approvals", fmt.Sprintf("%d given, %d needed", len(order.Approvals), order.ApprovalsNeeded))
	}
	f.add("Basis", string(order.Basis))
	f.add("Observed", order.WouldDetail)
	f.add("Mandate", order.Mandate)
	for _, approval := range order.Approvals {
		f.add(givenBy(approval), approval.By+", until "+moment(approval.ExpiresAt))
		f.add("Comment", approval.Comment)
	}
	if order.Status.Reserves() && (order.Basis == events.BasisAutomatic || order.Basis == events.BasisMandate || order.Basis == events.BasisObserved) {
		f.add("Approved until", moment(order.ApprovalExpiresAt))
	}
	if order.Status.Reserves() {
		f.add("Reserved since", moment(order.ReservedAt))
	}
}

func givenBy(approval client.Approval) string {
	if approval.Signed {
		return "Signed by"
	}
	return "Approved by"
}

func (f *fields) addOutcome(order client.Order) {
	f.add("Decided by", order.DecidedBy)
	f.add("Reason", order.Reason)
	f.add("Superseded by", order.SupersededBy)
	f.add("Last send", order.Failure)
	f.add("Settled", moment(order.SettledAt))
	f.add("Cost", money(order.Cost, order.Currency))
	f.add("Reference", order.Reference)
	f.add("Evidence", order.Evidence)
	f.add("Receipt", string(order.Receipt))
	if order.Result != nil && order.Result.String() != string(order.Receipt) {
		f.add("Result", order.Result.String())
	}
}
