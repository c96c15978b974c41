package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const ordersListed = 20

// orderPlan is what importing a file would do.
type orderPlan struct {
	Approved  int          `json:"approved"`
	Sent      int          `json:"sent"`
	Unchanged int          `json:"unchanged"`
	TakesOver int          `json:"takes_over,omitzero"`
	Reserves  string       `json:"reserves"`
	Currency  string       `json:"currency"`
	Problems  []rowProblem `json:"problems"`
	Imported  int          `json:"imported"`
	// Strangers may be misspelt, and then bar no repeat by the agent that was meant.
	Strangers []string `json:"agents_without_token"`

	source    string
	available string
	listAll   bool
	total     events.Amount
	writes    []client.ImportRow
	listed    [][]string
	marked    map[string]int // the row that has each mark
	pending   map[string]int // new orders, by agent
}

type rowProblem struct {
	Row     int    `json:"row"`
	Problem string `json:"problem"`
}

func (s *session) planOrders(path string, options orderImportOptions) (*orderPlan, error) {
	budget, err := s.api.Budget(s.ctx)
	if err != nil {
		return nil, err
	}
	plan := &orderPlan{
		Currency: budget.Currency, available: budget.Available, listAll: options.dryRun,
		source: filepath.Base(path), marked: map[string]int{}, pending: map[string]int{},
	}
	if path == "-" {
		plan.source = "standard input"
	}
	source, err := s.open(path)
	if err != nil {
		return nil, err
	}
	defer source.Close()
	rules, err := s.installedPolicy()
	if err != nil {
		return nil, err
	}
	rows, err := plan.read(source, options, rules)
	if err != nil {
		return nil, refusal.New(codeInvalidFile, "%s: %v. Nothing was imported.", plan.source, err)
	}
	agents, err := s.agentNames()
	if err != nil {
		return nil, err
	}
	rows = plan.withoutMisspelt(rows, agents)
	err = s.inPieces(client.ImportRequest{Source: plan.source, Rows: rows, Pending: plan.pending}, s.api.CheckImport, plan.add)
	slices.SortFunc(plan.Problems, func(a, b rowProblem) int { return cmp.Compare(a.Row, b.Row) })
	plan.Reserves = events.Currency(plan.Currency).Format(plan.total)
	plan.Strangers = slices.DeleteFunc(slices.Sorted(maps.Keys(plan.pending)), func(agent string) bool { return agents[agent] })
	return plan, err
}

func (s *session) installedPolicy() (*policy.Policy, error) {
	source, _, err := s.api.Policy(s.ctx)
	if err != nil {
		return nil, err
	}
	return policy.Parse(source)
}

// agentNames gives the agents that have a token.
func (s *session) agentNames() (map[string]bool, error) {
	list, err := s.api.Tokens(s.ctx)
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
func (p *orderPlan) withoutMisspelt(rows []client.ImportRow, agents map[string]bool) []client.ImportRow {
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
func (p *orderPlan) read(source io.Reader, options orderImportOptions, rules *policy.Policy) (rows []client.ImportRow, err error) {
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

func (p *orderPlan) refuse(row int, problem string) {
	p.Problems = append(p.Problems, rowProblem{row, problem})
}

func (p *orderPlan) add(row client.ImportRow, result client.ImportResult) {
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
	p.total, p.writes = p.total+amount, append(p.writes, row)
	if result.TakesOver == "" {
		p.pending[row.Agent]++
	} else {
		reserved, _ := events.Currency(p.Currency).Parse(result.Reserved)
		p.total, p.TakesOver = p.total-min(amount, reserved), p.TakesOver+1
	}
	if p.listAll || len(p.listed) < ordersListed {
		p.listed = append(p.listed, []string{strconv.Itoa(row.Row), shortID(result.Order), string(status), result.Amount, row.Agent, row.Work, row.Tool})
	}
}

// clash compares a row with those of earlier pieces, which the server did not see beside it.
func (p *orderPlan) clash(result client.ImportResult) string {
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

func (p *orderPlan) details() (shown text) {
	if len(p.listed) > 0 {
		shown = aligned(append([][]string{{"ROW", "ORDER", "STATUS", "AMOUNT", "AGENT", "WORK", "TOOL"}}, p.listed...))
		if more := len(p.writes) - len(p.listed); more > 0 {
			shown += line("and %d more, which --dry-run lists", more)
		}
		shown += "\n"
	}
	var problems strings.Builder
	for _, problem := range p.Problems {
		problems.WriteString(string(line("Row %d: %s", problem.Row, problem.Problem)))
	}
	shown += text(problems.String())
	if len(p.Strangers) > 0 {
		shown += line("These agents have no token yet, so check their spelling: %s", strings.Join(p.Strangers, ", "))
	}
	shown += line("%d approved, %d already sent, %d imported before, %d with a problem", p.Approved, p.Sent, p.Unchanged, len(p.Problems))
	if p.TakesOver > 0 {
		shown += line("%d of the sent rows take over an order that is here and unsent, which will then never be sent.", p.TakesOver)
	}
	shown += line("The new orders reserve %s.", money(p.Reserves, p.Currency))
	if available, _ := events.Currency(p.Currency).Parse(p.available); p.available != "" && p.total > available {
		shown += line("Only %s is left under the ceiling. They reserve it all the same, and nothing that costs money is sent until there is room.", p.available)
	}
	return shown
}
