package decide

import (
	"cmp"
	"maps"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

func (e *ImportEntry) repeated(s *State) *projections.Order {
	return newestOf(e.Intent.forms(new(e.Intent.draft(""))), s.Repeated)
}

// madeBefore finds the order that this very row made, whatever has replaced it since.
func (e *ImportEntry) madeBefore(s *State) *projections.Order {
	order := cmp.Or(s.Order(sentPrefix+e.row.ID), s.Order(e.row.ID))
	if e.row.ID == "" {
		order = e.repeated(s)
	}
	for order != nil && order.Imported.Row != e.print && order.SentEarlier.Row != e.print {
		order = s.Order(order.Supersedes)
	}
	return order
}

// repeatsNothing refuses a row whose order is here in another form. Word that
// it was sent is still taken once that order has closed with nothing bought.
func (e *ImportEntry) repeatsNothing(s *State, replaces *projections.Order) error {
	if holder := s.Order(e.row.ID); holder != nil && !e.sent {
		return conflict(holder, "id")
	}
	if earlier := e.repeated(s); earlier != nil && earlier != replaces && (!e.sent || inTheWay(earlier)) {
		return conflict(earlier, sameIntent)
	}
	return nil
}

// displacesNothing refuses where a proposal would supersede, since a file must
// not withdraw what an agent asked for or a person approved, unless it says that this was sent.
func displacesNothing(s *State, draft *events.Proposed, replaces *projections.Order) error {
	sent := draft.Imported.Sent
	if sent && !draft.Imported.KeptID && draft.Target.Protocol == events.ProtocolReceipt && draft.Call == "" {
		return badRow("It was sent and has no id, so no lookup could find it. Give the id that the receiver knows, or give a call and resolve it by hand.")
	}
	if holder := s.Order(draft.Order); holder != nil {
		return conflict(holder, "id")
	}
	if holder := s.KeyHolder(draft); draft.Key != "" && holder != nil && holder != replaces && inTheWay(holder) {
		return conflict(holder, sameKey)
	}
	if other := s.LastAdmitted(draft.Pin); sent && other != nil && other.Status.InFlight() {
		return badRow("Order %s pins the same record and is %s. Import this row once that has an outcome.", other.ID, other.Status)
	}
	return nil
}

func inTheWay(order *projections.Order) bool {
	return order.Status.Open() || order.Status == events.StatusConfirmed
}

const (
	sameIntent = "agent, work, call, tool and arguments"
	sameKey    = "agent, work, tool and key"
)

func conflict(holder *projections.Order, shared string) error {
	if from := holder.Imported.Source; from != "" {
		return badRow("Order %s was imported from %s with the same %s, and this row differs from what was imported. Put the row back as it was, or leave it out.", holder.ID, from, shared)
	}
	return badRow("Order %s has the same %s, and is %s. Leave the row out, unless it is another purchase, which needs its own id and work.", holder.ID, shared, holder.Status)
}

// mark refuses a row that shares with an earlier one what only one order may have.
func (run *importing) mark(e *ImportEntry, order *events.Proposed, takenOver *projections.Order) (ImportResult, error) {
	marks := map[string]string{
		sameIntent: markOf("intent", order.Agent, order.Work, order.Call, order.Tool, e.Intent.hash),
		"id":       markOf("id", order.Order),
	}
	if order.Key != "" {
		marks[sameKey] = markOf("key", order.Agent, order.Work, order.Tool, string(order.Key))
	}
	if e.sent && order.Pin != (events.Pin{}) && (takenOver != nil || run.Order(order.Order) == nil) {
		marks["pinned record"] = markOf("pin", order.Pin.Kind, order.Pin.Name)
	}
	result := ImportResult{Order: order.Order, Amount: order.Amount, Marks: marks}
	if takenOver != nil {
		marks["order to take over"], result.TakesOver = markOf("taken over", takenOver.ID), takenOver.ID
		if takenOver.Status.Reserves() {
			result.Reserved = takenOver.Amount
		}
	}
	for _, shared := range slices.Sorted(maps.Keys(marks)) {
		if row, taken := run.marked[marks[shared]]; taken {
			return ImportResult{}, badRow("Row %d has the same %s. Keep one of them, or tell them apart.", row, shared)
		}
	}
	for _, mark := range marks {
		run.marked[mark] = e.row.Number
	}
	return result, nil
}
