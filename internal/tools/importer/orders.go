package importer

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

// OrderOptions says how a table's rows become orders.
type OrderOptions struct {
	table.Options
	// Source names the file in the log.
	Source string
	// Text, Number and Literal settle the type of a column of arguments.
	Text, Number, Literal, Ignore []string
}

// OrderPlan is what importing a file would do.
type OrderPlan struct {
	Approved  int          `json:"approved"`
	Sent      int          `json:"sent"`
	Unchanged int          `json:"unchanged"`
	TakesOver int          `json:"takes_over,omitzero"`
	Reserves  string       `json:"reserves"`
	Currency  string       `json:"currency"`
	Problems  []RowProblem `json:"problems"`
	Imported  int          `json:"imported"`
	// WithoutToken may be misspelt, and then bar no repeat by the agent that was meant.
	WithoutToken []string `json:"agents_without_token"`

	// Writes are the rows that make or take over an order.
	Writes []PlannedOrder `json:"-"`
	// Available is what is left under the ceiling, if the orders reserve more than that.
	Available string `json:"-"`

	source  string
	total   events.Amount
	marked  map[string]int // the row that has each mark
	pending map[string]int // new orders, by agent
}

// PlannedOrder is a row, and the order that it would make.
type PlannedOrder struct {
	Row        client.ImportRow
	ID, Amount string
	Status     events.Status
}

type RowProblem struct {
	Row     int    `json:"row"`
	Problem string `json:"problem"`
}

// PlanOrders has the server check every row of a file, and changes nothing.
func PlanOrders(ctx context.Context, api *client.Client, source io.Reader, options OrderOptions) (*OrderPlan, error) {
	budget, err := api.Budget(ctx)
	if err != nil {
		return nil, err
	}
	plan := &OrderPlan{Currency: budget.Currency, source: options.Source, marked: map[string]int{}, pending: map[string]int{}}
	rules, err := installedPolicy(ctx, api)
	if err != nil {
		return nil, err
	}
	rows, err := plan.read(source, options, rules)
	if err != nil {
		return nil, FileError{err}
	}
	agents, err := agentNames(ctx, api)
	if err != nil {
		return nil, err
	}
	rows = plan.withoutMisspelt(rows, agents)
	err = inPieces(ctx, client.ImportRequest{Source: plan.source, Rows: rows, Pending: plan.pending}, api.CheckImport, plan.add)
	slices.SortFunc(plan.Problems, func(a, b RowProblem) int { return cmp.Compare(a.Row, b.Row) })
	plan.Reserves = events.Currency(plan.Currency).Format(plan.total)
	plan.WithoutToken = slices.DeleteFunc(slices.Sorted(maps.Keys(plan.pending)), func(agent string) bool { return agents[agent] })
	if available, _ := events.Currency(plan.Currency).Parse(budget.Available); plan.total > available {
		plan.Available = budget.Available
	}
	return plan, err
}

// Apply imports the orders, and counts them in Imported even if it fails.
func (p *OrderPlan) Apply(ctx context.Context, api *client.Client) error {
	whole := client.ImportRequest{Source: p.source}
	for _, order := range p.Writes {
		whole.Rows = append(whole.Rows, order.Row)
	}
	return inPieces(ctx, whole, api.Import, func(client.ImportRow, client.ImportResult) { p.Imported++ })
}

func installedPolicy(ctx context.Context, api *client.Client) (*policy.Policy, error) {
	source, _, err := api.Policy(ctx)
	if err != nil {
		return nil, err
	}
	return policy.Parse(source)
}

// agentNames gives the agents that have a token.
func agentNames(ctx context.Context, api *client.Client) (map[string]bool, error) {
	list, err := api.Tokens(ctx)
	names := map[string]bool{}
	for _, token := range list.Tokens {
		if token.Role == events.Agent {
			names[token.Name] = true
		}
	}
	return names, err
}

// withoutMisspelt refuses each row whose agent has no token, and differs from
// another only in case, punctuation or Unicode form. Names are matched exactly,
// so its order would bar no repeat by the agent that was meant.
func (p *OrderPlan) withoutMisspelt(rows []client.ImportRow, agents map[string]bool) []client.ImportRow {
	spelling := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(agents)) {
		spelling[lettersOf(name)] = name
	}
	return slices.DeleteFunc(rows, func(row client.ImportRow) bool {
		letters := lettersOf(row.Agent)
		spelling[letters] = cmp.Or(spelling[letters], row.Agent)
		misspelt := !agents[row.Agent] && spelling[letters] != row.Agent
		if misspelt {
			p.refuse(row.Row, fmt.Sprintf("The agent %q has no token, and is spelt nearly as %q. Correct it or, if it is another agent, make its token first.", row.Agent, spelling[letters]))
		}
		return misspelt
	})
}

func lettersOf(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsPunct(r) || unicode.IsSpace(r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFKC.String(name))
}

// read returns the rows that can be put to the server, and notes the problems of the rest.
func (p *OrderPlan) read(source io.Reader, options OrderOptions, rules *policy.Policy) (rows []client.ImportRow, err error) {
	file, err := readOrderFile(source, options, rules, p.Currency)
	if err != nil {
		return nil, err
	}
	for row, err := range file.Rows() {
		if err != nil {
			return nil, err
		}
		switch order, err := file.order(row); {
		case err != nil:
			p.refuse(row.Number, fmt.Sprintf("It cannot be read: %v.", err))
		case sizeOf(order) > maxPieceBytes:
			p.refuse(row.Number, "It is too large for a request. Shorten it.")
		default:
			rows = append(rows, order)
		}
	}
	return rows, nil
}

func (p *OrderPlan) refuse(row int, problem string) {
	p.Problems = append(p.Problems, RowProblem{row, problem})
}

func (p *OrderPlan) add(row client.ImportRow, result client.ImportResult) {
	if problem := cmp.Or(result.Problem, p.clash(result)); problem != "" {
		p.refuse(row.Row, problem)
		return
	}
	status := events.StatusApproved
	switch {
	case !result.New:
		p.Unchanged++
		return
	case result.Sent:
		p.Sent, status = p.Sent+1, events.StatusUnknown
	default:
		p.Approved++
	}
	amount, _ := events.Currency(p.Currency).Parse(result.Amount) // the server wrote it
	p.total, p.Writes = p.total+amount, append(p.Writes, PlannedOrder{row, result.Order, result.Amount, status})
	if result.TakesOver == "" {
		p.pending[row.Agent]++
	} else {
		reserved, _ := events.Currency(p.Currency).Parse(result.Reserved)
		p.total, p.TakesOver = p.total-min(amount, reserved), p.TakesOver+1
	}
}

// clash compares a row with those of earlier pieces, which the server did not see beside it.
func (p *OrderPlan) clash(result client.ImportResult) string {
	for _, shared := range slices.Sorted(maps.Keys(result.Marks)) {
		if row, taken := p.marked[result.Marks[shared]]; taken {
			return fmt.Sprintf("Row %d has the same %s. Keep one of them, or tell them apart.", row, shared)
		}
	}
	for _, mark := range result.Marks {
		p.marked[mark] = result.Row
	}
	return ""
}
