package inbox

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// mandatesOffered is how many of the latest the filter offers. Each mandate's own page links to its orders.
const mandatesOffered = 30

type historyPage struct {
	Filter   client.OrderFilter
	Cards    []card
	Older    string
	Mandates []client.Mandate
}

func (v *visit) history() error {
	data := historyPage{Filter: v.orderFilter()}
	data.Filter.Cursor, data.Filter.Limit = v.query("cursor"), pageSize
	shown := page{Title: "History", Section: "/history", Live: "offer", Data: &data}
	found, err := v.session.Orders(v.ctx(), data.Filter)
	if refusal.CodeOf(err) == refusal.InvalidRequest {
		shown.Refusal = v.explain(err) // beside the form, which keeps what was typed
	} else if err != nil {
		return err
	}
	for _, order := range found.Orders {
		data.Cards = append(data.Cards, v.card(order))
	}
	data.Older = v.atCursor(found.Next)
	if v.me.Mandates {
		latest, err := v.session.Mandates(v.ctx(), client.MandateFilter{Limit: mandatesOffered})
		if err != nil {
			return err
		}
		data.Mandates = latest.Mandates
	}
	return v.show("history", shown)
}

// orderFilter is the inverse of [filterQuery].
func (v *visit) orderFilter() client.OrderFilter {
	typed := func(name string) string { return strings.TrimSpace(v.query(name)) }
	return client.OrderFilter{
		Search: typed("q"), Status: strings.ToUpper(typed("status")), Agent: typed("agent"), Tool: typed("tool"), Work: v.query("work"), Label: typed("label"),
		Mandate: typed("mandate"), Since: typed("since"), Until: typed("until"), Settled: typed("settled") == "true", Flagged: typed("flagged") == "true",
	}
}

// filterQuery is the end of an address that shows what a filter selects.
func filterQuery(f client.OrderFilter) string {
	flag := map[bool]string{true: "true"}
	query := url.Values{}
	for name, value := range map[string]string{
		"q": f.Search, "status": f.Status, "agent": f.Agent, "tool": f.Tool, "work": f.Work, "label": f.Label,
		"mandate": f.Mandate, "since": f.Since, "until": f.Until, "settled": flag[f.Settled], "flagged": flag[f.Flagged],
	} {
		if value != "" {
			query.Set(name, value)
		}
	}
	if len(query) == 0 {
		return ""
	}
	return "?" + query.Encode()
}

func historyOf(f client.OrderFilter) string { return "/history" + filterQuery(f) }

func downloadOf(f client.OrderFilter) string { return "/history.csv" + filterQuery(f) }

// Statuses offers the filter's own too, since a link may name several.
func (p historyPage) Statuses() []string {
	if p.Filter.Status == "" || slices.Contains(service.Statuses, p.Filter.Status) {
		return service.Statuses
	}
	return append([]string{p.Filter.Status}, service.Statuses...)
}

// OlderMandate reports whether the filter's mandate is not among those offered.
func (p historyPage) OlderMandate() bool {
	return p.Filter.Mandate != "" && !slices.ContainsFunc(p.Mandates, func(m client.Mandate) bool { return m.ID == p.Filter.Mandate })
}

// Narrowed reports whether any filter is set besides the search and the dates.
func (p historyPage) Narrowed() bool {
	f := p.Filter
	return f.Flagged || f.Status+f.Agent+f.Tool+f.Work+f.Label+f.Mandate != ""
}

// Filtered reports whether any filter is set.
func (p historyPage) Filtered() bool { return filterQuery(p.Filter) != "" }

// InputFor is the type of input that can hold a bound. One for a date would drop a time.
func (historyPage) InputFor(bound string) string {
	if _, err := time.Parse(time.DateOnly, bound); bound != "" && err != nil {
		return "text"
	}
	return "date"
}
