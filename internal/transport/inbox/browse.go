package inbox

import (
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/service"
)

const pageSize = 50

type historyPage struct {
	Filter client.OrderFilter
	Cards  []card
	Older  string
}

func (historyPage) Statuses() []string { return service.Statuses }

func (v *visit) history() error {
	data := historyPage{Filter: client.OrderFilter{
		Search: strings.TrimSpace(v.query("q")), Status: v.query("status"), Agent: v.query("agent"), Tool: v.query("tool"), Work: v.query("work"),
		Label: strings.TrimSpace(v.query("label")), Since: v.query("since"), Until: v.query("until"),
		Mandate: v.query("mandate"), Cursor: v.query("cursor"), Limit: pageSize,
	}}
	found, err := v.session.Orders(v.ctx(), data.Filter)
	if err != nil {
		return err
	}
	for _, order := range found.Orders {
		data.Cards = append(data.Cards, v.card(order))
	}
	data.Older = v.atCursor(found.Next)
	return v.show("history", page{Title: "History", Section: "/history", Live: "offer", Data: data})
}

// atCursor is this page's address with another cursor, or nothing without one.
func (v *visit) atCursor(cursor string) string {
	if cursor == "" {
		return ""
	}
	query := v.r.URL.Query()
	query.Set("cursor", cursor)
	return v.r.URL.Path + "?" + query.Encode()
}
