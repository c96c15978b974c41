package service

import (
	"slices"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// maxTreeShown bounds the mandates in one answer's tree. The newest children are the ones shown.
const maxTreeShown = 200

// presentMandate gives a mandate as it stands now for a reader, without its URL, tree or waiting orders.
func presentMandate(s *decide.State, reader projections.Credential, m *state.Mandate) client.Mandate {
	m = decide.MandateNow(s, m)
	chain, money, options := s.Chain(m), m.Currency.Format, decide.MandateOptionsOf(s, reader, m)
	bounds := decide.BoundsOf(chain)
	shown := client.Mandate{
		ID: m.ID, Digest: m.Digest, Status: m.Status, Next: client.Next(decide.NextOfMandate(m)), Wants: string(options.Wants),
		MandateRequest: presentTerms(decide.StatedAs(*m.Terms)), Currency: string(m.Currency),
		Description: decide.DescribeMandate(chain), Sentences: decide.MandateSentences(chain), Most: money(bounds.Most), Widens: decide.Widening(s, m),
		Reserved: money(m.Tree.Reserved), Spent: money(m.Tree.Spent), Available: money(bounds.Available), Used: m.Tree.Count,
		By: m.By, ByOperator: m.ByOperator, CreatedAt: m.CreatedAt, ClosedAt: m.ClosedAt, Ended: string(m.Ended), Detail: decide.WhyClosed(m),
		DecidedBy: m.DecidedBy, Reason: m.Reason, Supersedes: m.Supersedes, SupersededBy: m.SupersededBy, Approvals: []client.Approval{},
	}
	root := chain[len(chain)-1]
	if m.Parent != "" {
		shown.Root = root.ID
	}
	if m.Status == events.MandateStatusDraft {
		shown.QuestionExpiresAt = m.ExpiresAt
	} else if !m.ActiveAt.IsZero() {
		shown.ExpiresAt = m.ExpiresAt
	}
	for _, choice := range options.May {
		shown.May = append(shown.May, client.Choice(choice))
	}
	for _, entry := range m.Covers {
		shown.Covers = append(shown.Covers, client.CoveredTool{Tool: entry.Tool, Destination: entry.Destination})
	}
	for _, a := range decide.MandateApprovers(s, root) {
		shown.Approvals = append(shown.Approvals, client.Approval{By: a.By, At: a.At, ExpiresAt: root.ExpiresAt, Signed: a.Assertion != nil})
	}
	return shown
}

func (c *Caller) presentMandate(s *decide.State, m *state.Mandate) client.Mandate {
	shown := presentMandate(s, c.credential, m)
	shown.URL = c.service.PublicURL + "/mandates/" + m.ID
	return shown
}

// presentWholeMandate adds what is shown only when one mandate is read.
func (c *Caller) presentWholeMandate(s *decide.State, m *state.Mandate) client.Mandate {
	m = decide.MandateNow(s, m)
	shown := c.presentMandate(s, m)
	for _, order := range decide.WouldTake(s, c.credential, m) {
		shown.WouldTake = append(shown.WouldTake, client.WaitingOrder{ID: order.ID, Description: order.Description, Amount: order.Currency.Format(order.Amount)})
	}
	room := maxTreeShown - 1
	shown.Tree = appendTree(nil, s, m, 0, &room)
	return shown
}

// appendTree adds a mandate and as many of its descendants as there is room for.
func appendTree(tree []client.MandateShare, s *decide.State, m *state.Mandate, depth int, room *int) []client.MandateShare {
	money := m.Currency.Format
	tree = append(tree, client.MandateShare{
		ID: m.ID, Parent: m.Parent, Depth: depth, Agent: m.Agent, Status: m.At(s.Now).Status,
		Total: money(m.Total), Reserved: money(m.Own.Reserved), Spent: money(m.Own.Spent), Used: m.Own.Count,
	})
	var children []*state.Mandate
	for child := s.Mandate(m.LastChild); child != nil && *room > 0; child = s.Mandate(child.Sibling) {
		children, *room = append(children, child), *room-1
	}
	for _, child := range slices.Backward(children) {
		tree = appendTree(tree, s, child, depth+1, room)
	}
	return tree
}
