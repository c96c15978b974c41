package simulation

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// tool is one kind of purchase. Its destination, if it has one, has its name.
type tool struct {
	name, protocol string
	// keysLast is how long its receiver knows a resend. Without it, each request buys.
	keysLast time.Duration
	// keyed says that a new order for a product revises the work's last.
	keyed bool
	// pinned ties an order to the version of the job that its product names.
	pinned bool
	// private gives it an address, which most policies keep out of the log.
	private bool
	// attaches says that its callers retry under new names.
	attaches bool
	// live has it check an allowance that is read from a vendor.
	live bool
	// lookupBy is "order" or "reference", for a receiver of the http protocol that can be asked.
	lookupBy string
}

var tools = []tool{
	{name: "stock", protocol: events.ProtocolReceipt, keysLast: time.Hour, keyed: true},
	{name: "freight", protocol: events.ProtocolReceipt},
	{name: "refund", protocol: events.ProtocolHTTP, keysLast: 20 * time.Second, lookupBy: "order"},
	{name: "booking", protocol: events.ProtocolHTTP, keyed: true, lookupBy: "reference"},
	{name: "local", keyed: true},
	{name: "inspect", protocol: events.ProtocolReceipt, keysLast: time.Hour, pinned: true},
	{name: "visit", pinned: true, private: true},
	{name: "letter", protocol: events.ProtocolReceipt, keysLast: time.Hour, keyed: true, private: true},
	{name: "credit", protocol: events.ProtocolReceipt, keysLast: time.Hour, live: true},
	{name: "voucher", live: true},
	{name: terminal},
	{name: "script", attaches: true},
	{name: "parcel", protocol: events.ProtocolReceipt, keysLast: time.Hour, attaches: true},
}

func toolNamed(name string) tool {
	return tools[slices.IndexFunc(tools, func(t tool) bool { return t.name == name })]
}

var (
	products = []string{"vanilla", "chocolate", "strawberry", "lemon", "mint", "coffee"}
	agents   = []string{"buyer", "planner", "helper"}
	people   = []string{"first", "second", "third"}
)

const (
	sendTimeout = 2 * time.Second
	questionTTL = 40 * time.Second
	secret      = "12 Hidden Lane"
)

func dollars(amount events.Amount) string { return events.Currency("USD").Format(amount) }

// terms is a policy as the model reads it. The ledger reads its text.
type terms struct {
	ceiling, perAgent, perDay events.Amount
	automaticLimit, twoOver   events.Amount
	operators                 []string
	windows                   windows
	mandatesUpTo              events.Amount
	observing                 observing
	// eachTime is a tool that no rule or mandate approves.
	eachTime string
	// denied is a product, and moved a tool that is at its second address.
	denied, moved string
	// idempotent is whether the receivers that keep keys are declared to.
	idempotent, releaseExpired bool
	// signed wants the two approvals of a large order signed.
	signed bool
	// exposed makes no argument private.
	exposed     bool
	approvalTTL time.Duration
}

func (t terms) url(tool tool) string {
	switch {
	case tool.protocol == "":
		return ""
	case tool.name == t.moved:
		return "https://second.example/" + tool.name + "/{order}"
	}
	return "https://first.example/" + tool.name + "/{order}"
}

func (t terms) hides(tool tool) bool { return tool.private && !t.exposed }

func (t terms) text() string {
	text := fmt.Sprintf(`currency: USD
ceiling: %s
automatic_limit: %s
operators: [%s]
approval_ttl: %s
question_ttl: %s
release_expired: %t
budgets:
  - {name: each, per: agent, limit: %s}
  - {name: daily, per: account, period: day, limit: %s}
%srules:
  - {name: usual, effect: allow, tool: [%s]}
  - {name: large, effect: ask, tool: "*", over: %s, approvers: 2, signed: %t}
  - {name: banned, effect: deny, tool: "*", when: 'args.sku == "%s"'}
`, dollars(t.ceiling), dollars(t.automaticLimit), strings.Join(t.operators, ", "), t.approvalTTL, questionTTL,
		t.releaseExpired, dollars(t.perAgent), dollars(t.perDay), t.windows.text(), toolsWithNoLine(), dollars(t.twoOver), t.signed, t.denied)
	destinations, declared := "destinations:\n"+liveDestinationText, liveRecordsText+"tools:\n"
	for _, tool := range tools {
		destinations += t.destinationText(tool)
		declared += tool.text(t.hides(tool)) + t.windows.labelText()
	}
	return text + shellRulesText + t.mandatesText() + t.observing.text() + destinations + declared
}

// readingText says how the answers of the http protocol are read.
const readingText = `, confirmed_when: 'response.body.status == "done"', rejected_when: 'response.body.status == "failed"', pending_for: 30s,
    pending_when: 'response.body.status == "pending"', retry_when: 'response.body.status == "retry"', reference: response.body.id`

func (t terms) destinationText(tool tool) string {
	if tool.protocol == "" {
		return ""
	}
	keys := ""
	if t.idempotent && tool.keysLast > 0 {
		keys = fmt.Sprintf(", idempotent: true, idempotent_for: %s", tool.keysLast)
	}
	if tool.protocol == events.ProtocolHTTP {
		keys += readingText
	}
	return fmt.Sprintf("  %s: {protocol: %s, url: %q, timeout: %s%s}\n", tool.name, tool.protocol, t.url(tool), sendTimeout, keys)
}

func (t tool) text(hidden bool) string {
	text := "  " + t.name + `:
    cost: {price_minor: 'record("products", args.sku).price', quantity: args.quantity}
`
	if t.keyed {
		text += "    key: args.sku\n"
	}
	if t.name == terminal {
		text += "    shell: command\n"
	}
	if t.live {
		text += "    check: 'args.quantity <= record(\"allowances\", args.sku).left'\n"
	}
	if t.pinned {
		text += "    pin: {kind: jobs, name: args.sku}\n"
	}
	if t.lookupBy != "" {
		text += "    lookup: {path: '/{" + t.lookupBy + "}'}\n"
	}
	if hidden {
		text += "    private: [address]\n"
	}
	if t.protocol == "" {
		return text + "    timeout: 10s\n"
	}
	return text + "    destination: " + t.name + "\n"
}
