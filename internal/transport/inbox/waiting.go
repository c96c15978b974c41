package inbox

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

// maxListed is the most orders that the script lets one page gather.
const maxListed = 100

// listing is a page of open orders.
type listing struct {
	service.Waiting
	Query service.WaitingQuery
	Cards []row
}

func waitingQuery(asked url.Values) service.WaitingQuery {
	query := service.WaitingQuery{Agent: asked.Get("agent"), Tool: asked.Get("tool"), Label: strings.TrimSpace(asked.Get("label"))}
	query.Page, _ = strconv.Atoi(asked.Get("page")) // anything else means the first
	if show := asked.Get("show"); show == service.ShowToDecide || show == service.ShowStuck {
		query.Show = show
	}
	return query
}

func queryValues(query service.WaitingQuery) url.Values {
	values := url.Values{"show": {query.Show}, "agent": {query.Agent}, "tool": {query.Tool}, "label": {query.Label}}
	maps.DeleteFunc(values, func(_ string, value []string) bool { return value[0] == "" })
	if query.Page > 1 {
		values.Set("page", strconv.Itoa(query.Page))
	}
	return values
}

func withQuery(path string, values url.Values) string {
	return (&url.URL{Path: path, RawQuery: values.Encode()}).String()
}

// Address is that of a page of one part of Waiting, with the same filter.
func (l listing) Address(show string, page int) string {
	l.Query.Show, l.Query.Page = show, page
	return withQuery("/", queryValues(l.Query))
}

// Review is the address of the same orders in batch review.
func (l listing) Review() string { return batchAddress("/review", l.Query, nil) }

// option is one choice of a select.
type option struct {
	Value, Shown string
	Chosen       bool
}

func (l listing) Agents() []option { return filterOptions(l.Offered.Agents, l.Query.Agent) }

func (l listing) Tools() []option { return filterOptions(l.Offered.Tools, l.Query.Tool) }

// Labels leaves out any that an input could not show as it is.
func (l listing) Labels() []string {
	return slices.DeleteFunc(slices.Clone(l.Offered.Labels), func(label string) bool { return safetext.Text(label) != label })
}

func filterOptions(offered []string, chosen string) (options []option) {
	if chosen != "" && !slices.Contains(offered, chosen) {
		offered = append([]string{chosen}, offered...)
	}
	for _, name := range offered {
		options = append(options, option{Value: name, Shown: safetext.Text(name), Chosen: name == chosen})
	}
	return options
}

func (v *visit) findWaiting(query service.WaitingQuery) (listing, error) {
	waiting, err := v.session.Waiting(v.ctx(), v.me, query)
	list := v.listing(waiting)
	list.Query, list.Query.Page = query, waiting.Page
	return list, err
}

func (v *visit) waiting() error {
	list, err := v.findWaiting(waitingQuery(v.r.URL.Query()))
	if err != nil {
		return err
	}
	return v.show("waiting", page{Title: "Waiting", Section: "/", Live: "list", Data: list})
}

// next leads to the next thing that this person can decide or, with none, back to the list.
func (v *visit) next() error {
	query := waitingQuery(v.r.URL.Query())
	id, mandate, err := v.session.NextWaiting(v.ctx(), v.me, query, v.query("after"))
	switch {
	case err != nil:
		return err
	case id == "":
		return v.redirect(withQuery("/", queryValues(query)))
	case mandate:
		return v.redirect(mandatePath(id))
	}
	return v.redirect(orderPath(id))
}
