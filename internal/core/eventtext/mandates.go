package eventtext

import (
	"fmt"

	"github.com/countersign-ledger/countersign/events"
)

func ofMandate(event events.Event) string {
	switch e := event.(type) {
	case events.MandateProposed:
		return mandateProposed(e)
	case events.MandateApproved:
		return fmt.Sprintf("%s approved mandate %s%s.", e.By, e.Mandate, signedWith(e.Assertion))
	case events.MandateDeclined:
		return because(e.By+" declined mandate "+e.Mandate, e.Reason)
	case events.MandateRevoked:
		return because(e.By+" revoked mandate "+e.Mandate, e.Reason)
	case events.MandateFinished:
		return "Its holder finished mandate " + e.Mandate + "."
	}
	return ""
}

func mandateProposed(e events.MandateProposed) string {
	switch total := Money(e.Terms.Total, e.Terms.Currency); {
	case e.Terms.Parent != "":
		return fmt.Sprintf("%s handed %s mandate %s, for up to %s of mandate %s.", e.By, e.Terms.Agent, e.Mandate, total, e.Terms.Parent)
	case e.Supersedes != "":
		return fmt.Sprintf("%s edited mandate %s into mandate %s, for up to %s.", e.By, e.Supersedes, e.Mandate, total)
	case e.ByOperator:
		return fmt.Sprintf("%s made mandate %s for %s, for up to %s.", e.By, e.Mandate, e.Terms.Agent, total)
	default:
		return fmt.Sprintf("%s asked for mandate %s, for up to %s.", e.By, e.Mandate, total)
	}
}
