package decide_test

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

var readingVerbs = map[string]verb{
	"show":     show,     // NAME PATH...: fields of an order
	"hold":     hold,     // NAME
	"read":     read,     // NAME [by=]: an order's status, if the reader may see it
	"may":      may,      // NAME [by=]: what an order wants of a reader, what they may do, and how many must approve
	"lasts":    lasts,    // NAME: how long the approvals that stand have left
	"record":   record,   // NAME [kind=]
	"money":    money,    // the account's totals
	"budget":   budget,   // NAME: what the first budget has counted for an order's subject
	"supplier": supplier, // the order of each admission so far
	"events":   lastEvents,
	"why":      why, // the latest refusal's sentence
}

// show writes orders by their names, and times as a distance from now.
func show(w *world, s step) (string, error) {
	encoded, err := json.Marshal(w.order(s.word(0)))
	w.must(err)
	var order any
	w.must(json.Unmarshal(encoded, &order))
	var values []string
	for _, path := range s.words[1:] {
		text := fmt.Sprint(valueAt(order, path))
		if at, err := time.Parse(time.RFC3339Nano, text); err == nil {
			text = at.Sub(w.state.Now).String()
		}
		values = append(values, cmp.Or(w.names[text], text))
	}
	return strings.Join(values, ", "), nil
}

func valueAt(value any, path string) any {
	for name := range strings.SplitSeq(path, ".") {
		object, _ := value.(map[string]any)
		list, _ := value.([]any)
		value = object[name]
		if i, err := strconv.Atoi(name); err == nil && i < len(list) {
			value = list[i]
		}
	}
	if value == nil {
		return "none"
	}
	return value
}

func hold(w *world, s step) (string, error) {
	return cmp.Or(string(decide.HoldOf(w.state, w.order(s.word(0))).Code), "none"), nil
}

func may(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	options := decide.OptionsOf(w.state, w.state.Credential(string(s.by("lucy"))), order, decide.HoldOf(w.state, order))
	text := cmp.Or(string(options.Wants), "nothing") + ":"
	for _, choice := range options.May {
		text += " " + strings.TrimSuffix(choice.Action+"/"+choice.Effect, "/")
	}
	if order.Status == events.StatusDraft {
		text += fmt.Sprintf(" (%d in all)", decide.StandingOf(w.state, order).Needed)
	}
	return text, nil
}

func lasts(w *world, s step) (string, error) {
	ends := decide.StandingOf(w.state, w.order(s.word(0))).Ends
	if ends.IsZero() {
		return "no approval", nil
	}
	return ends.Sub(w.state.Now).String(), nil
}

func read(w *world, s step) (string, error) {
	reader, err := decide.Authorize(w.state, s.by("buyer"), decide.ToReadOrders)
	if err != nil {
		return "", err
	}
	order, err := decide.Find(w.state, reader, w.order(s.word(0)).ID)
	if err != nil {
		return "", err
	}
	return string(order.Status), nil
}

func record(w *world, s step) (string, error) {
	value, err := decide.FindRecord(w.state, s.text("kind", "products"), s.word(0))
	return string(value), err
}

func money(w *world, _ step) (string, error) {
	currency, totals := w.state.Policy.Limits.Currency, w.state.Totals
	return fmt.Sprintf("%s reserved, %s spent", currency.Format(totals.Reserved), currency.Format(totals.Spent)), nil
}

func budget(w *world, s step) (string, error) {
	tally, format := w.state.Tallies()[0], w.state.Policy.Limits.Currency.Format
	subject, _ := tally.SubjectOf(w.order(s.word(0)).Proposed)
	totals := tally.Totals(subject, w.state.Now)
	return fmt.Sprintf("%s reserved, %s spent, resets %s", format(totals.Reserved), format(totals.Spent), tally.ResetsAt(w.state.Now).Format(time.RFC3339)), nil
}

func supplier(w *world, _ step) (string, error) {
	var names []string
	for _, admission := range w.admissions {
		names = append(names, w.names[admission.Order])
	}
	return cmp.Or(strings.Join(names, " "), "nothing"), nil
}

func lastEvents(w *world, _ step) (string, error) {
	var types []string
	for _, event := range w.committed {
		types = append(types, event.Type())
	}
	return cmp.Or(strings.Join(types, " "), "none"), nil
}

func why(w *world, _ step) (string, error) { return refusalOf(w.refusal).Detail, nil }
