package eventtext

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

func ofOrder(event events.Event, currency events.Currency) string {
	switch e := event.(type) {
	case events.Proposed:
		return proposed(e)
	case events.Approved:
		switch e.Basis {
		case events.BasisUnknown:
			return "Its approval was carried over unchecked, and lets nothing be sent."
		case events.BasisAutomatic:
			return fmt.Sprintf("Policy version %d approved it automatically, until %s.", e.Policy, Moment(e.ExpiresAt))
		case events.BasisMandate:
			return fmt.Sprintf("Mandate %s approved it, until %s.", e.Mandate, Moment(e.ExpiresAt))
		case events.BasisObserved:
			return fmt.Sprintf("Policy version %d was observing, so it was approved with nobody asked, until %s. The rules would %s: %s", e.Policy, Moment(e.ExpiresAt), e.Would, e.Why)
		case events.BasisOperator:
			return because(fmt.Sprintf("%s approved it%s, until %s", e.By, signedWith(e.Assertion), Moment(e.ExpiresAt)), *cmp.Or(e.Comment, new("")))
		}
	case events.Declined:
		return because(cmp.Or(e.By, "The rule "+e.Rule)+" declined it", e.Reason)
	case events.Expired:
		return "Nobody answered in time, so it expired."
	case events.Revoked:
		if e.Withdrawn {
			return because("Its agent withdrew it", e.Reason)
		}
		return because(cmp.Or(e.By, "The service")+" revoked it", e.Reason)
	case events.SentEarlier:
		return sentEarlier(e)
	case events.Superseded:
		return fmt.Sprintf("Order %s replaced it.", e.Replacement)
	case events.Reserved:
		return Money(e.Amount, currency) + " was reserved."
	case events.Released:
		return "The reservation of " + Money(e.Amount, currency) + " was released."
	case events.Spent:
		return Money(e.Amount, currency) + " was spent."
	case events.Adjusted:
		return because(fmt.Sprintf("%s adjusted its cost from %s to %s", e.By, currency.Format(e.From), Money(e.To, currency)), e.Evidence)
	case events.Admitted:
		if e.Imported {
			return "The earlier system had already sent it, so it will not be sent from here."
		}
		if e.Attempt != "" {
			return e.Executor + " claimed it, to run it."
		}
		return fmt.Sprintf("It was cleared for sending (attempt %d).", e.Admission)
	case events.NothingSent:
		return because(fmt.Sprintf("Attempt %d sent nothing", e.Admission), e.Reason)
	case events.Uncertain:
		return because(fmt.Sprintf("Attempt %d ended with its outcome unknown", e.Admission), e.Reason)
	case events.Pending:
		return pending(e)
	case events.Settled:
		return because(outcome(e.Outcome), e.Evidence)
	case events.Requested:
		return "Its agent asked for it with the idempotency key " + e.Key + "."
	case events.Heard:
		return "Its agent heard the outcome."
	case events.Contradicted:
		return because(fmt.Sprintf("%s, though it stood as %s", outcome(e.Outcome), e.Stood), e.Evidence)
	case events.Flagged:
		return because(e.By+" flagged it as wrong", e.Reason)
	}
	return ""
}

func proposed(e events.Proposed) string {
	what := fmt.Sprintf("%s for %s", e.Tool, Money(e.Amount, e.Currency))
	if from := e.Imported; from != (events.Import{}) {
		return because(fmt.Sprintf("%s imported %s's %s from %s%s", from.By, e.Agent, what, from.Source, saidApprover(from)), e.Description)
	}
	if e.Editor != "" {
		return because(fmt.Sprintf("%s edited an order of %s's into %s", e.Editor, e.Agent, what), e.Description)
	}
	return because(e.Agent+" proposed "+what, e.Description)
}

func sentEarlier(e events.SentEarlier) string {
	switch {
	case e.Source != "":
		return fmt.Sprintf("%s imported it from %s as sent already.", e.By, e.Source)
	case e.By != "":
		return e.By + " found that it had been sent before the restore."
	}
	return "A lookup found that it had been sent before the restore."
}

func pending(e events.Pending) string {
	text := "The receiver answered that it is pending"
	if e.Source == events.FromLookup {
		text = "A lookup at the receiver showed it as pending"
	}
	if e.Reference != "" {
		text += " (reference " + e.Reference + ")"
	}
	return text + "."
}

func saidApprover(from events.Import) string {
	if from.ApprovedBy == "" {
		return ""
	}
	return ", which says that " + from.ApprovedBy + " approved it"
}

func outcome(o events.Outcome) string {
	status := strings.ToLower(string(o.Status))
	if o.Reference != "" {
		status += " (reference " + o.Reference + ")"
	}
	switch o.Source {
	case events.FromOperator:
		return o.By + " resolved it as " + status
	case events.FromClaimer:
		return "Its agent reported it as " + status
	case events.FromLookup:
		return "A lookup at the receiver showed it as " + status
	case events.FromAnswer:
	}
	return "The receiver answered that it is " + status
}
