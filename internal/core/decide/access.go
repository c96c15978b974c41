package decide

import (
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Actor is the id of the verified credential behind a command. Its name and
// role are looked up as the command is decided, so revoking it acts at once.
type Actor string

// A Right is something that only some roles may do.
type Right struct {
	action string
	roles  []events.Role
}

// The rights.
var (
	ToAct          = Right{"propose or lease work", []events.Role{events.Agent}}
	ToReadOrders   = Right{"read orders or the budget", []events.Role{events.Agent, events.Operator, events.Auditor, events.Admin}}
	ToReadAll      = Right{"read this", []events.Role{events.Operator, events.Auditor, events.Admin}}
	ToSignIn       = Right{"sign in to the inbox", []events.Role{events.Operator, events.Auditor, events.Admin}}
	ToReadRecords  = Right{"read records", []events.Role{events.Feed, events.Operator, events.Auditor, events.Admin}}
	ToWriteRecords = Right{"change records", []events.Role{events.Feed, events.Admin}}
	ToDecide       = Right{"decide on orders, pause or resume", []events.Role{events.Operator, events.Admin}}
	ToManage       = Right{"manage the policy or tokens", []events.Role{events.Admin}}
)

// ErrUnauthenticated answers a token that is malformed, unknown or ended,
// without saying which.
var ErrUnauthenticated = refusal.New(refusal.Unauthenticated,
	"The token is missing, unknown, expired, replaced or revoked. Send a live one as \"Authorization: Bearer TOKEN\"; an admin can make one with `countersign token create`.")

// Allows reports whether a role has the right.
func (r Right) Allows(role events.Role) bool { return slices.Contains(r.roles, role) }

// Check refuses a role that lacks the right.
func (r Right) Check(role events.Role) error {
	if r.Allows(role) {
		return nil
	}
	names := make([]string, len(r.roles))
	for i, role := range r.roles {
		names[i] = string(role)
	}
	return refusal.New(refusal.Forbidden, "A token with the role %s cannot %s. Use one with the role %s.", role, r.action, strings.Join(names, " or "))
}

// Authorize returns the actor's credential, if it is usable and has the right.
func Authorize(s *State, actor Actor, right Right) (projections.Credential, error) {
	credential := s.Credential(string(actor))
	if !credential.UsableAt(s.Now) {
		return credential, ErrUnauthenticated
	}
	return credential, right.Check(credential.Role)
}

// operator authorizes a person whom today's policy names.
func operator(s *State, actor Actor) (projections.Credential, error) {
	person, err := Authorize(s, actor, ToDecide)
	if err == nil && !slices.Contains(s.Policy.Limits.Operators, person.Name) {
		err = refusal.New(refusal.Forbidden, "%s is not among the policy's operators. Ask one of them, or have an admin add the name.", person.Name)
	}
	return person, err
}

// Sees reports whether a credential that may read orders may read an agent's.
func Sees(reader projections.Credential, agent string) bool {
	return reader.Role != events.Agent || reader.Name == agent
}

// Find returns an order that the reader may see. Another agent's order is
// refused as if it did not exist.
func Find(s *State, reader projections.Credential, id string) (*projections.Order, error) {
	order := s.Order(id)
	if order == nil || !Sees(reader, order.Agent) {
		return nil, refusal.New(refusal.NotFound, "There is no order %.64q. Give the whole id, as `countersign orders --json` shows it.", id)
	}
	return order, nil
}

// decidable returns the operator behind a command and the order that it names.
func decidable(s *State, actor Actor, id string) (projections.Credential, *projections.Order, error) {
	person, err := operator(s, actor)
	if err != nil {
		return person, nil, err
	}
	order, err := Find(s, person, id)
	return person, order, err
}

// Editable returns an order whose arguments the actor may edit.
func Editable(s *State, actor Actor, id string) (*projections.Order, error) {
	_, order, err := decidable(s, actor, id)
	return order, err
}

// AgentsOf lists the agents that may see an event: that of its order, or the
// holders of its mandate and of that one's ancestors. Every other role sees all.
func AgentsOf(s *State, event events.Event) []string {
	switch e := event.(type) {
	case events.OrderEvent:
		if order := s.Order(e.OrderID()); order != nil {
			return []string{order.Agent}
		}
	case events.MandateEvent:
		return HoldersOf(s, s.Mandate(e.MandateID()))
	}
	return nil
}

// SeesPrivate reports whether an order has private values that the reader may
// see: its agent and the policy's operators may, and only while it is open.
func SeesPrivate(s *State, reader projections.Credential, order *projections.Order) bool {
	return !order.Private.IsZero() && order.Active() && Sees(reader, order.Agent) &&
		(reader.Role == events.Agent || Decides(s, reader))
}
