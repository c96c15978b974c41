package service

import (
	"cmp"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/projections"
)

// orderView is an order with what only the live state can say of it. Taking one
// is all that happens in the loop; presenting it happens outside.
type orderView struct {
	order        *projections.Order
	hold         decide.Hold
	standing     decide.Standing
	options      decide.Options
	agentRevoked bool
	restored     bool
	beyond       string
	next         decide.Next
	unheard      bool
	seesResult   bool
}

func viewOf(s *decide.State, order *projections.Order) orderView {
	if !order.Active() {
		return viewWithoutHold(s, order)
	}
	hold := decide.HoldOf(s, order)
	return orderView{
		order: order, hold: hold, next: decide.NextOf(s, order, hold), standing: decide.StandingOf(s, order),
		agentRevoked: decide.AgentRevoked(s, order), restored: decide.MayHaveBeenSent(s, order), beyond: decide.Beyond(s, order, hold),
	}
}

// view adds what the caller may do.
func (c *Caller) view(s *decide.State, order *projections.Order) orderView {
	seen := viewOf(s, order)
	seen.options = decide.OptionsOf(s, c.credential, order, seen.hold)
	seen.seesResult = decide.SeesResult(s, c.credential, order)
	return seen
}

func viewWithoutHold(s *decide.State, order *projections.Order) orderView {
	return orderView{order: order, next: decide.NextOf(s, order, decide.Hold{}), unheard: decide.Unheard(s, order)}
}

// viewOfListed derives no hold or choice for an order that has moved on since it was
// listed, since today's state would misjudge it.
func (c *Caller) viewOfListed(s *decide.State, listed *projections.Order) orderView {
	if !listed.Active() {
		return c.view(s, listed)
	}
	if live := s.Order(listed.ID); live != nil && live.Status == listed.Status && live.Active() {
		return c.view(s, live)
	}
	return viewWithoutHold(s, listed)
}

// present gives a pointer, since an order is too large to copy through every frame of a request.
func (c *Caller) present(seen orderView) *client.Order {
	order := new(client.Order)
	presentOrder(order, seen)
	order.URL = c.service.PublicURL + "/orders/" + order.ID
	if c.credential.Role == events.Agent {
		order.Request = ""
	} else {
		order.Description = c.tenant.rules.Load().Title(seen.order.Proposed)
	}
	return order
}

func presentOrder(order *client.Order, seen orderView) {
	o := seen.order
	presentProposal(order, o.Proposed)
	presentOptions(order, seen.options)
	order.Status, order.Basis, order.Mandate, order.CreatedAt = o.Status, o.Basis, o.Mandate, o.CreatedAt
	order.Hold, order.HoldDetail, order.AgentRevoked = string(seen.hold.Code), seen.hold.Detail, seen.agentRevoked
	order.Restored, order.Next, order.Unheard, order.Routine = seen.restored, client.Next(seen.next), seen.unheard, decide.Routine(o)
	order.Approvals, order.ApprovalsNeeded, order.ApprovalExpiresAt = presentApprovals(o.Approvals), seen.standing.Needed, seen.standing.Ends
	order.Revoked, order.DecidedBy, order.Reason, order.SupersededBy = o.Revoked, o.DecidedBy, o.Reason, o.SupersededBy
	order.Failure, order.Receipt, order.Reference, order.Evidence = o.Failure, o.Outcome.Receipt, o.Outcome.Reference, o.Evidence
	order.Labels, order.Beyond = o.Labels, seen.beyond
	order.Would, order.WouldDetail = o.Would, decide.WouldHave(o)
	order.Earned, order.FlaggedBy = presentEarning(o.Earned), o.FlaggedBy
	if o.Status == events.StatusSending {
		order.LeaseEndsAt = o.Admission.LeaseEndsAt
	}
	switch {
	case o.Status == events.StatusDraft:
		order.Why, order.QuestionExpiresAt = strings.TrimSpace(decide.WhyAsked(o, seen.restored)+" "+seen.standing.Wanted), o.QuestionExpiresAt
		order.Approvals, order.Basis, order.DecidedBy = presentApprovals(seen.standing.Current), "", ""
	case o.Status.Reserves():
		order.ReservedAt = o.ReservedAt
	case o.Status == events.StatusConfirmed:
		order.SettledAt, order.Cost = o.ClosedAt, o.Currency.Format(o.Cost)
	case o.Status == events.StatusRejected:
		order.SettledAt = o.ClosedAt
	}
	order.Comment = joinComments(order.Approvals)
}

func presentOptions(order *client.Order, options decide.Options) {
	order.Wants, order.May = string(options.Wants), slices.Grow([]client.Choice(nil), len(options.May))
	for _, choice := range options.May {
		order.May = append(order.May, client.Choice(choice))
	}
}

func presentProposal(order *client.Order, p *events.Proposed) {
	order.ID, order.Digest, order.Agent, order.Work, order.Call, order.Tool = p.Order, p.Digest, p.Agent, p.Work, p.Call, p.Tool
	order.Destination, order.Intent, order.Arguments, order.Private = p.Target.Destination, p.Intent, p.Arguments, p.Private.Names
	order.Amount, order.Currency, order.Description, order.Note = p.Currency.Format(p.Amount), string(p.Currency), p.Description, p.Note
	order.Rule, order.RuleErrors, order.Earlier, order.EditedBy, order.Supersedes = p.Ruling.Rule, p.Ruling.Errors, p.Earlier, p.Editor, p.Supersedes
	order.Ignored, order.Commands, order.Links = p.Ignored.Names, presentCommands(p.Ruling), presentLinks(p.Machine)
	order.ToolChanges = presentToolChanges(p.Definition)
	if !p.RunByCaller() {
		order.Request = cmp.Or(p.Target.Method, "POST") + " " + strings.ReplaceAll(p.Target.URL, "{order}", p.Order)
	}
	if p.Pinned != "" {
		order.Pin = &client.Pin{Kind: p.Pin.Kind, Name: p.Pin.Name, Version: cmp.Or(p.Pin.Version, p.Pin.Hash), Record: p.Pinned}
	}
}

func presentApprovals(approvals []projections.Approval) []client.Approval {
	var list []client.Approval
	for _, a := range approvals {
		if a.Basis == events.BasisOperator {
			list = append(list, client.Approval{By: a.By, At: a.At, ExpiresAt: a.ExpiresAt, Comment: orEmpty(a.Comment), Signed: a.Assertion != nil})
		}
	}
	return list
}

func orEmpty(text *string) string {
	if text == nil {
		return ""
	}
	return *text
}

func joinComments(approvals []client.Approval) string {
	var comments []string
	for _, a := range approvals {
		if a.Comment != "" {
			comments = append(comments, a.Comment)
		}
	}
	return strings.Join(comments, "\n")
}
