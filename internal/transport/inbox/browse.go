package inbox

import (
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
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

type policyPage struct {
	client.PolicyVersion
	Lines []string
}

func (v *visit) policy() error {
	source, version, err := v.session.Policy(v.ctx())
	if err != nil {
		return err
	}
	lines := strings.Split(strings.TrimRight(strings.ReplaceAll(safetext.Lines(source), "\r\n", "\n"), "\n"), "\n")
	return v.show("policy", page{Title: "Policy", Section: "/policy", Live: "offer", Data: policyPage{version, lines}})
}

type recordsPage struct {
	Kinds      []string
	Kind, More string
	Records    []client.Record
}

func (v *visit) records() error {
	kinds, err := v.session.RecordKinds(v.ctx())
	if err != nil {
		return err
	}
	data := recordsPage{Kinds: kinds, Kind: v.query("kind")}
	if data.Kind == "" && len(kinds) > 0 {
		data.Kind = kinds[0]
	}
	if data.Kind != "" {
		found, err := v.session.Records(v.ctx(), data.Kind, v.query("cursor"), pageSize)
		if err != nil {
			return err
		}
		data.Records, data.More = found.Records, v.atCursor(found.Next)
	}
	return v.show("records", page{Title: "Records", Section: "/records", Live: "offer", Data: data})
}
