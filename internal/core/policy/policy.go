// Package policy reads an account's policy file and applies it: it prepares an
// agent's intent into an exact, priced proposal, and judges that proposal by
// the rules. It is pure. Records and the time arrive as arguments, and the
// same inputs give the same result in every process.
package policy

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// MaxApprovalTTL is the longest that any approval may last.
const MaxApprovalTTL = 24 * time.Hour

const (
	defaultCurrency    = "USD"
	defaultQuestionTTL = 24 * time.Hour
	defaultApprovalTTL = time.Hour
)

// Policy is a compiled policy file. It is immutable and safe for concurrent use.
type Policy struct {
	// Source is the file as UTF-8 text. Parsing it again gives the same policy.
	Source      string
	Limits      events.Limits
	QuestionTTL time.Duration
	ApprovalTTL time.Duration
	// ReleaseExpired has the service revoke an order whose approval has expired.
	ReleaseExpired bool
	// Notify lists where notifications go.
	Notify    []Channel
	Reminders Reminders
	// Warnings describes what is valid but probably not meant.
	Warnings []string
	// ReadsClock reports whether a check or rule uses now, so that time alone
	// can change what Prepare or Judge returns.
	ReadsClock bool
	// Earns reports whether some rule has to be earned.
	Earns bool
	// LabelsOptional leaves out a label that cannot be worked out. No file can set
	// it: it is for describing orders that were sent before the policy applied.
	LabelsOptional bool

	zone         *time.Location
	destinations map[string]destination
	sources      map[string]*Source // by kind
	tools        toolbox
	rules        []rule
	records      recordCache
	untilLine    int
	// flaws holds the first flaw of each tool that has any, and flaw the first of all.
	flaws map[*tool]error
	flaw  error
}

// ParseNew is [Parse] for a file that is not in a log yet, and so must also be
// [Policy.Installable].
func ParseNew(file []byte) (*Policy, error) {
	p, err := Parse(file)
	if err == nil {
		err = p.Installable()
	}
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Parse compiles a policy file, in YAML or JSON. It refuses a bad one as
// invalid_policy, with the line at fault and the likely fix. It must go on
// accepting every policy that any release has put in a log.
func Parse(file []byte) (*Policy, error) {
	source, err := decodeText(file)
	if err != nil {
		return nil, err
	}
	root, err := parseTree(source)
	if err != nil {
		return nil, err
	}
	r := reader{compiled: map[expressionText]*expression{}, policy: &Policy{
		Source:       source,
		Limits:       events.Limits{Currency: defaultCurrency, Operators: []string{}},
		QuestionTTL:  defaultQuestionTTL,
		ApprovalTTL:  defaultApprovalTTL,
		destinations: map[string]destination{},
		flaws:        map[*tool]error{},
	}}
	r.file(root)
	r.findFlaws(root)
	if r.err != nil {
		return nil, r.err
	}
	return r.policy, nil
}

// Summary counts what the policy holds, in one line.
func (p *Policy) Summary() string {
	return strings.Join([]string{
		count(len(p.Limits.Operators), "operator"),
		count(len(p.tools.patterns()), "tool"),
		count(len(p.destinations), "destination"),
		count(len(p.rules), "rule"),
		count(len(p.Limits.Budgets), "budget"),
	}, ", ")
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (r *reader) file(root *node) {
	p := r.policy
	r.fields(root, "the policy", fields{
		{"currency", func(n *node) { p.Limits.Currency = r.currency(n) }},
		{"zone", func(n *node) { p.zone = r.zone(n) }},
		{"ceiling", func(n *node) { p.Limits.Ceiling = r.ceiling(n) }},
		{"automatic_limit", func(n *node) { p.Limits.AutomaticLimit = r.automaticLimit(n) }},
		{"operators", func(n *node) { p.Limits.Operators = r.operators(n) }},
		{"question_ttl", func(n *node) { p.QuestionTTL = r.duration(n) }},
		{"approval_ttl", func(n *node) { p.ApprovalTTL = r.durationUpTo(n, MaxApprovalTTL) }},
		{"release_expired", func(n *node) { p.ReleaseExpired = r.boolean(n) }},
		{"mandates", func(n *node) { p.Limits.Mandates = r.mandates(n) }},
		{"destinations", r.destinations},
		{"records", r.sources},
		{"tools", r.tools},
		{"observe", func(n *node) { p.Limits.Observe = r.observe(n) }},
		{"budgets", r.budgets},
		{"rules", r.rules},
		{"notify", r.notify},
		{"remind_after", r.remindAfter},
		{"escalate", r.escalate},
	})
	r.noteSigned(root)
	r.requireLimit(root.child("tools"))
	if len(p.Limits.Operators) == 0 {
		r.warn(cmp.Or(root.child("operators"), root), "there are no operators, so nobody can approve an order; name some, as in operators: [lucy]")
	}
}

func (r *reader) currency(n *node) events.Currency {
	currency, err := events.ParseCurrency(r.text(n))
	r.failOn(n, err)
	return currency
}

func (r *reader) ceiling(n *node) events.Amount {
	ceiling := r.amount(n)
	if ceiling == 0 {
		r.fail(n, "ceiling must be more than zero; to stop all sending, pause the account")
	}
	return ceiling
}

func (r *reader) automaticLimit(n *node) events.Amount {
	limit, limits := r.amount(n), r.policy.Limits
	if limits.Ceiling > 0 && limit > limits.Ceiling {
		r.fail(n, "automatic_limit is above the ceiling; lower it to %s or less", limits.Currency.Format(limits.Ceiling))
	}
	return limit
}

func (r *reader) operators(n *node) []string {
	names, seen := []string{}, map[string]bool{}
	for _, item := range n.list() {
		name := r.name(item, r.text(item))
		if seen[name] {
			r.fail(item, "%q is named twice; name each operator once", name)
		}
		names, seen[name] = append(names, name), true
	}
	return names
}
