package inbox

import (
	"net/http"
	"time"

	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/text/spreadsheet"
)

const (
	ordersAtOnce = 500
	// downloadPatience is how long a browser may take over that many.
	downloadPatience = 2 * time.Minute
)

// download writes the filter's orders as CSV, holding only one page of them at a time.
func (v *visit) download() error {
	filter := v.orderFilter()
	filter.Limit = ordersAtOnce
	page, err := v.session.Statement(v.ctx(), filter)
	if err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	v.w.Header().Set("Content-Disposition", `attachment; filename="orders-`+v.me.Now.In(v.me.Zone).Format(time.DateOnly)+`.csv"`)
	if v.r.Method == http.MethodHead {
		return nil
	}
	table, control := statementTable{zone: v.me.Zone, labels: page.Labels}, http.NewResponseController(v.w)
	out := spreadsheet.NewWriter(v.w)
	out.Write(table.header())
	for err == nil {
		_ = control.SetWriteDeadline(time.Now().Add(downloadPatience))
		for _, entry := range page.Entries {
			out.Write(table.row(entry))
		}
		if out.Flush() != nil || page.Next == "" {
			return nil //nolint:nilerr // nobody is left to tell
		}
		filter.Cursor = page.Next
		page, err = v.session.Statement(v.ctx(), filter)
	}
	_ = v.explain(err)
	panic(http.ErrAbortHandler) // a broken connection keeps a browser from taking a part for the whole
}

type statementTable struct {
	zone   *time.Location
	labels []string
}

func (t statementTable) header() []string {
	names := []string{
		"kind", "settled_on", "spent", "reserved", "currency", "status", "description", "agent", "tool", "work", "reference", "order", "mandate",
		"proposed_amount", "proposed_at", "settled_at", "adjusted_at", "zone", "by", "reason", "evidence", "flagged_by", "arguments",
	}
	for _, label := range t.labels {
		names = append(names, spreadsheet.Text("label:"+label))
	}
	return names
}

func (t statementTable) row(e service.Entry) []string {
	o, text := e.Order, spreadsheet.Text
	kind, proposed := "order", o.Currency.Format(o.Amount)
	if !e.AdjustedAt.IsZero() {
		kind, proposed = "adjustment", ""
	}
	cells := []string{
		kind, t.time(e.SettledAt, time.DateOnly), o.Currency.Format(e.Spent), o.Currency.Format(e.Reserved), string(o.Currency), string(o.Status),
		text(o.Description), text(o.Agent), text(o.Tool), text(o.Work), text(o.Outcome.Reference), text(o.ID), text(o.Mandate),
		proposed, t.time(o.CreatedAt, time.DateTime), t.time(e.SettledAt, time.DateTime), t.time(e.AdjustedAt, time.DateTime), t.zone.String(),
		text(e.By), text(o.Reason), text(e.Evidence), text(o.FlaggedBy), text(string(o.Arguments)),
	}
	for _, label := range t.labels {
		cells = append(cells, text(o.Labels[label]))
	}
	return cells
}

func (t statementTable) time(at time.Time, layout string) string {
	if at.IsZero() {
		return ""
	}
	return at.In(t.zone).Format(layout)
}
