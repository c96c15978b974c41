package eventtext

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

// Told is who refused a change that names nobody.
const Told = "Someone who was told of it"

func ofChange(event events.Event) string {
	switch e := event.(type) {
	case events.ChangeProposed:
		return fmt.Sprintf("Change %d began to wait. %s", e.Change, Change(e))
	case events.ChangeSigned:
		return fmt.Sprintf("%s signed for change %d.", e.By, e.Change)
	case events.ChangeRefused:
		return because(fmt.Sprintf("%s refused change %d", cmp.Or(e.By, Told), e.Change), e.Reason)
	case events.ChangeAccepted:
		return fmt.Sprintf("Change %d took effect.", e.Change)
	case events.ChangeDropped:
		return because(fmt.Sprintf("Change %d was dropped", e.Change), e.Reason)
	}
	return ""
}

// Change says what a change would do.
func Change(e events.ChangeProposed) string {
	switch e.Kind {
	case events.ChangeOfPasskey:
		return fmt.Sprintf("A new passkey would sign as %s. It was enrolled with a credential in that name, which an admin can make, so ask %[1]s whether it is theirs.", e.By)
	case events.ChangeOfPolicy:
		return fmt.Sprintf("A policy from %s may weaken a signed rule: it %s.", e.By, strings.Join(e.Weakens, ", and "))
	case events.ChangeOfRecords:
	}
	return "Records that decide which orders need signatures have been written. Until they are accepted, an order needs signatures if it would by the old records or by the new."
}

func signedWith(assertion *events.Assertion) string {
	if assertion == nil {
		return ""
	}
	return " with a passkey's signature"
}
