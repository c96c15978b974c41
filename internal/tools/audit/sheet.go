package audit

import (
	"bufio"
	"io"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
)

// MarshalJSON gives amounts as decimal strings, and the API's names where it has them.
func (o *Order) MarshalJSON() ([]byte, error) {
	type fields Order // without this method
	return json.Marshal((*fields)(o), json.WithMarshalers(json.MarshalFunc(func(amount events.Amount) ([]byte, error) {
		return json.Marshal(o.Currency.Format(amount))
	})))
}

// WriteJSON writes {"orders": […]}, an order at a time.
func WriteJSON(w io.Writer, orders []*Order) error {
	out := bufio.NewWriter(w) // keeps its first error for Flush
	_, _ = out.WriteString(`{"orders":[`)
	for i, order := range orders {
		document, err := order.MarshalJSON()
		if err != nil {
			return err
		}
		if i > 0 {
			_ = out.WriteByte(',')
		}
		_, _ = out.WriteString(safetext.JSON(string(document)))
	}
	_, _ = out.WriteString("]}\n")
	return out.Flush()
}

// WriteCSV writes orders for a spreadsheet, where amounts are numbers and all
// else is text.
func WriteCSV(w io.Writer, orders []*Order) error {
	out := spreadsheet.NewWriter(w)
	out.Write([]string{
		"id", "amount", "cost", "created_at", "sent_at", "closed_at", "status", "currency", "agent", "work", "tool", "destination",
		"rule", "basis", "approved_by", "reference", "reason", "superseded_by", "description", "note", "arguments", "labels", "mandate",
	})
	for _, order := range orders {
		out.Write(order.cells())
	}
	return out.Flush()
}

func (o *Order) cells() []string {
	cells := []string{spreadsheet.Text(o.ID), o.Currency.Format(o.Amount), o.Currency.Format(o.Cost), timeCell(o.CreatedAt), timeCell(o.SentAt), timeCell(o.ClosedAt)}
	for _, text := range []string{
		string(o.Status), string(o.Currency), o.Agent, o.Work, o.Tool, o.Destination, o.Rule, string(o.Basis), strings.Join(o.ApprovedBy, ", "),
		o.Reference, o.Reason, o.SupersededBy, o.Description, o.Note, string(o.Arguments), labelsText(o.Labels), o.Mandate,
	} {
		cells = append(cells, spreadsheet.Text(text))
	}
	return cells
}

// labelsText is JSON, since a value may hold any separator.
func labelsText(labels map[string]string) string {
	if len(labels) == 0 {
		return ""
	}
	text, _ := json.Marshal(labels, json.Deterministic(true)) // they were read from JSON
	return string(text)
}

func timeCell(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}
