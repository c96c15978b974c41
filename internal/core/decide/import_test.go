package decide_test

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

func init() {
	// NAME TOOL [JSON, or ARGUMENT=VALUE...] [agent=] [work=] [call=] [id=] [amount=] [status=] [body=] [approved_by=] [by=]
	orderVerbs["import"] = importOrder
	readingVerbs["action"] = action // NAME [by=]: what the inbox asks of a person
}

func importOrder(w *world, s step) (string, error) {
	by, row := s.by("root"), decide.ImportRow{
		Number: 2, Agent: s.text("agent", "buyer"), Work: s.text("work", "restock"), Call: s.text("call", ""), Tool: s.word(1),
		ID: s.text("id", ""), Amount: s.text("amount", ""), Status: s.text("status", ""), ApprovedBy: s.text("approved_by", ""),
		Body: events.JSON(s.text("body", "")),
	}
	row.Arguments = events.JSON(arguments(s))
	piece, err := decide.ReadImport(w.state.Rules, keyedHash, "old.csv", []decide.ImportRow{row})
	w.must(err)
	piece.Rows[0].Intent.Claim = claimTokenOf(s.word(0))
	results, list, err := decide.ImportOrders(w.state, by, piece)
	if err != nil {
		return "", err
	}
	return w.name(s, results[0].Order, list, nil)
}

func action(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	return string(decide.OptionsOf(w.state, w.state.Credential(string(s.by("lucy"))), order, decide.HoldOf(w.state, order)).Wants), nil
}
