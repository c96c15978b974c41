// Package eventtext tells each event of a log as a sentence for people. Sentences
// quote what agents, operators and receivers wrote, unescaped: whoever shows
// one must make it safe for the page, chat or terminal.
package eventtext

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Tell says what an event did. Amounts are in the account's currency. The
// sentence for an order's event calls the order "it".
func Tell(event events.Event, currency events.Currency) string {
	return cmp.Or(ofOrder(event, currency), ofMandate(event), ofAccount(event), ofChange(event), fmt.Sprintf("An event of the type %s was logged.", event.Type()))
}

// Money writes an amount with its currency.
func Money(amount events.Amount, currency events.Currency) string {
	return currency.Format(amount) + " " + string(currency)
}

// Moment writes a time in UTC, to the second.
func Moment(t time.Time) string { return t.UTC().Format("2 Jan 2006 15:04:05 UTC") }

// because ends a sentence, with somebody's reason if there is one.
func because(sentence, reason string) string {
	switch {
	case reason == "":
		return sentence + "."
	case strings.HasSuffix(reason, "."), strings.HasSuffix(reason, "!"), strings.HasSuffix(reason, "?"):
		return sentence + ": " + reason
	}
	return sentence + ": " + reason + "."
}
