package notify

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

// quoteMark begins every line that holds anything but our own words.
const quoteMark = "│ "

// What a card may be about.
const anOrder, aMandate = "Order", "Mandate"

// card is a message, before it is fitted to a channel.
type card struct {
	// title and link are ours alone.
	title, link string
	// summary and details are quoted lines, which a channel must keep inert.
	summary, details []string
	// id and digest are set on a question.
	id, digest string
	// subject is what the link leads to.
	subject string
	private bool
	// approves and declines offer the reader those choices.
	approves, declines bool
	// effect is what the question says that approving would bring about.
	effect string
	// warned marks a question that says that the proposing token is revoked.
	warned bool
	// restored marks one that says that the order may have been sent already.
	restored bool
	// beyond marks one that says that the order passes a budget.
	beyond bool
}

func (c card) fingerprint() string { return fingerprint(fmt.Sprint(c)) }

func orderCard(notice service.OrderNotice, zone *time.Location) card {
	o := notice.Order
	c := card{title: fmt.Sprintf("%s: %s %s", o.Status, o.Amount, o.Currency), link: o.URL, subject: anOrder, private: len(o.Private) > 0, warned: o.AgentRevoked, restored: o.Restored}
	c.beyond = o.Beyond != ""
	c.summary = quote("Warning", warning(o), "Past a budget", o.Beyond, "What", o.Description, "Agent", o.Agent, "Approved by", approvers(o.Approvals), "Held", o.HoldDetail)
	switch {
	case notice.Renews:
		c.title, c.id, c.digest = fmt.Sprintf("Approve %s %s again? It is %s, and held.", o.Amount, o.Currency, o.Status), o.ID, o.Digest
	case o.Status == events.StatusDraft:
		c.title, c.id, c.digest = fmt.Sprintf("Approve %s %s?", o.Amount, o.Currency), o.ID, o.Digest
		c.summary = append(c.summary, quote("Why you are asked", o.WhyElse(), "May repeat order", o.Earlier,
			"Replaces order", o.Supersedes, "Answer by", moment(o.QuestionExpiresAt, zone))...)
	default:
		c.summary = append(c.summary, quote("Decided by", o.DecidedBy, "Reason", o.Reason, "Replaced by order", o.SupersededBy)...)
	}
	c.details = slices.Concat(quote("Tool", o.Tool, "Work", o.Work, "Destination", o.Destination, "Request", o.Request), commandLines(o), argumentLines(o.Arguments))
	for _, name := range slices.Sorted(maps.Keys(o.Labels)) {
		c.details = append(c.details, quote("Label", name+":"+o.Labels[name])...)
	}
	if o.Pin != nil {
		c.details = append(c.details, quote("Record", o.Pin.Kind+"/"+o.Pin.Name, "Record's values", string(o.Pin.Record))...)
	}
	c.details = append(c.details, quote("Agent's note, unchecked", o.Note)...)
	c.details = append(c.details, clipped(quote("Approver's comment", o.Comment), shortLineChars)...)
	c.offer(o.May)
	return c
}

// offer gives a card the reader's choices. What can be signed is approved only on its page.
func (c *card) offer(may client.Choices) {
	signature := may.Find("sign")
	if approval := cmp.Or(signature, may.Find("approve")); c.digest != "" && approval != nil && approval.Effect != "none" {
		c.approves, c.details = signature == nil, append(c.details, quote("Effect", approval.Detail)...)
		c.effect = approval.Effect
		if signature != nil {
			c.summary = append(c.summary, quote("To approve", "Sign it with your passkey, on its page.")...)
		}
	}
	c.declines = may.Find("decline") != nil
}

func warning(o client.Order) string {
	if !o.AgentRevoked || o.Hold == "agent_revoked" {
		return ""
	}
	return "The token that proposed this order has been revoked. An approval given now lets it go all the same."
}

func approvers(approvals []client.Approval) string {
	var names []string
	for _, approval := range approvals {
		names = append(names, approval.By)
	}
	return strings.Join(names, ", ")
}

func unknownCard(o client.Order) card {
	return card{
		title: fmt.Sprintf("UNKNOWN: an order for %s %s may or may not have gone through, and needs you.", o.Amount, o.Currency), link: o.URL, subject: anOrder,
		summary: quote("What", o.Description, "Agent", o.Agent, "What happened", o.Failure, "Held", o.HoldDetail),
	}
}

func stalledCard(o client.Order, why string) card {
	return card{
		title: fmt.Sprintf("%s: an order for %s %s is not getting through to its receiver. It is still being tried.", o.Status, o.Amount, o.Currency), link: o.URL, subject: anOrder,
		summary: quote("What", o.Description, "Agent", o.Agent, "What happened", why),
	}
}

func alarmCard(alarm client.Alarm, link string) card {
	c := card{title: "ALARM: " + alarm.Kind, summary: quote("Detail", alarm.Detail)}
	if alarm.Order != "" {
		c.link, c.subject = link, anOrder
	}
	return c
}

func moment(at time.Time, zone *time.Location) string {
	return at.In(zone).Format(time.DateTime + " MST")
}

// quote makes a line of each pair of a label and a value, unless the value is empty.
func quote(pairs ...string) (lines []string) {
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			lines = append(lines, quoteMark+pair[0]+": "+inert(pair[1]))
		}
	}
	return lines
}

// bars are box drawing, blocks, and the other uprights that could pass for
// quoteMark where a long line wraps.
var bars = regexp.MustCompile(`[\x{2500}-\x{259f}\x{2223}\x{239c}-\x{23ae}\x{23b8}\x{23b9}\x{23d0}\x{2758}-\x{275a}\x{ffe8}]`)

func inert(text string) string {
	return bars.ReplaceAllStringFunc(safetext.Text(text), func(bar string) string { return fmt.Sprintf(`\u%04x`, []rune(bar)[0]) })
}

// argumentLines keeps names and values as JSON, so that none can pass for a label.
func argumentLines(arguments events.JSON) []string {
	var fields map[string]jsontext.Value
	if json.Unmarshal([]byte(arguments), &fields) != nil || len(fields) == 0 {
		return quote("Arguments", string(arguments))
	}
	lines := []string{quoteMark + "Arguments:"}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		quoted, _ := jsontext.AppendQuote(nil, name) // it was just read from JSON
		lines = append(lines, quoteMark+"  "+inert(string(quoted)+": "+string(fields[name])))
	}
	return lines
}

// clipped shortens each line to some characters, and says where it did.
func clipped(lines []string, most int) []string {
	lines = slices.Clone(lines)
	for i, line := range lines {
		if chars := []rune(line); len(chars) > most {
			lines[i] = fmt.Sprintf("%s… [%d more characters]", string(chars[:most]), len(chars)-most)
		}
	}
	return lines
}
