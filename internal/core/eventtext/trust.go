package eventtext

import (
	"fmt"

	"github.com/countersign-ledger/countersign/events"
)

func trust(event events.Event) string {
	switch e := event.(type) {
	case events.Flagged:
		return because(e.By+" flagged it as wrong", e.Reason)
	case events.TrustReset:
		return fmt.Sprintf("%s reset %s's track record for %s.", e.By, e.Agent, e.Tool)
	}
	return ""
}
