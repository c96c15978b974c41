package cli

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
)

func mandateList(page client.MandatePage) text {
	if len(page.Mandates) == 0 {
		return line("No mandates.")
	}
	rows := [][]string{{"ID", "AGE", "STATUS", "TOTAL", "LEFT", "ORDERS", "AGENT", "TOOLS"}}
	for _, m := range page.Mandates {
		rows = append(rows, []string{shortID(m.ID), age(time.Since(m.CreatedAt)), string(m.Status), money(m.Total, m.Currency),
			left(m), strconv.Itoa(m.Used), m.Agent, strings.Join(m.Tools, ", ")})
	}
	return aligned(rows) + nextPage(page.Next)
}

// left is what a mandate has for new orders, if it can have any.
func left(m client.Mandate) string {
	if !m.Status.Open() {
		return "-"
	}
	return money(m.Available, m.Currency)
}

func mandateDetails(m client.Mandate) text {
	var f fields
	f.add("Mandate", m.ID)
	f.add("Status", string(m.Status))
	f.add("Detail", m.Detail)
	f.add("Warning", m.Widens)
	f.addTerms(m)
	f.addStanding(m)
	for _, order := range m.WouldTake {
		f.add("Would take", shortID(order.ID)+", "+money(order.Amount, m.Currency)+": "+order.Description)
	}
	for _, choice := range m.May {
		f.add("You may "+choice.Action, choice.Detail)
	}
	if m.May.Find("sign") != nil {
		f.add("Sign at", m.URL)
	}
	if m.Purpose != "" {
		f.add("Purpose", "(untrusted) "+m.Purpose)
	}
	return aligned(f) + mandateTree(m)
}

func (f *fields) addTerms(m client.Mandate) {
	label := "Terms"
	for _, sentence := range m.Sentences {
		f.add(label, sentence)
		label = ""
	}
	f.add("At most", m.UpTo())
	for _, tool := range m.Covers {
		if tool.Destination == "" {
			f.add("Covers", tool.Tool+", run by the agent")
		} else {
			f.add("Covers", tool.Tool+", sent to "+tool.Destination)
		}
	}
	f.add("Digest", m.Digest)
}

func (f *fields) addStanding(m client.Mandate) {
	f.add("Proposed", moment(m.CreatedAt)+", by "+m.By)
	f.add("Part of", m.Parent)
	f.add("Supersedes", m.Supersedes)
	f.add("Answer by", moment(m.QuestionExpiresAt))
	for _, approval := range m.Approvals {
		f.add(givenBy(approval), approval.By+", at "+moment(approval.At))
	}
	if !m.ExpiresAt.IsZero() {
		f.add("Expires", moment(m.ExpiresAt))
		f.add("Used", fmt.Sprintf("%s spent, %s reserved", m.Spent, m.Reserved))
		f.add("Left", left(m))
		f.add("Orders", strconv.Itoa(m.Used))
	}
	f.add("Decided by", m.DecidedBy)
	f.add("Reason", m.Reason)
	f.add("Superseded by", m.SupersededBy)
}

// mandateTree is empty for a mandate of which nothing was handed on.
func mandateTree(m client.Mandate) text {
	if len(m.Tree) < 2 {
		return ""
	}
	rows := [][]string{{"HOLDER", "ID", "STATUS", "TOTAL", "SPENT", "RESERVED", "ORDERS"}}
	for _, part := range m.Tree {
		rows = append(rows, []string{strings.Repeat(gutter, part.Depth) + part.Agent, shortID(part.ID), string(part.Status),
			part.Total, part.Spent, part.Reserved, strconv.Itoa(part.Used)})
	}
	return "\n" + aligned(rows)
}
