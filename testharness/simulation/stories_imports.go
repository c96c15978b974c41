package simulation

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// importIt has the admin bring in the wish as an earlier system's order.
func (s *story) importIt() bool {
	sent := s.oneIn(2)
	var row decide.ImportRow
	if sent || s.oneIn(2) {
		row.ID = s.newName("old")
	}
	if sent {
		row.Status = "sent"
	}
	if sent && !s.tool.attaches && s.oneIn(3) && s.propose() && s.model.byID[s.order.ID].wish == s.wish && s.oneIn(2) {
		row.ID = s.order.ID
	}
	return s.importRow(row)
}

// importRow completes a row from the wish.
func (s *story) importRow(row decide.ImportRow) bool {
	row.Number, row.Agent, row.Work, row.Call, row.Tool, row.Arguments = 1, s.agent, s.work, s.wish.call, s.tool.name, s.arguments()
	s.model.ask(importing{s.wish, row.Status != ""})
	actor, piece := s.actor(admin), must(decide.ReadImport(s.staff.rules, keyedHash, "old.csv", []decide.ImportRow{row}))
	s.complete(&piece.Rows[0].Intent)
	return s.adopt(func(state *decide.State) (string, []events.Event, error) {
		results, list, err := decide.ImportOrders(state, actor, piece)
		if err != nil {
			return "", nil, err
		}
		return results[0].Order, list, nil
	})
}

// sentBefore gives the receivers the earlier system's requests, most of which arrived.
func (w *world) sentBefore(commit events.Commit) {
	for _, event := range commit.Events {
		if e, ok := event.(events.Admitted); ok && e.Imported && w.receivers.receipts[e.Order].at.IsZero() && !w.oneIn(5) {
			o := w.model.byID[e.Order]
			w.count("receiver: an earlier system's send")
			w.act(request{operation: o.id, url: o.url, tool: o.tool, arguments: o.arguments()})
		}
	}
}
