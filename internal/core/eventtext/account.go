package eventtext

import (
	"cmp"
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

// keyHolder acts where an event names nobody.
const keyHolder = "The holder of the signing key"

func ofAccount(event events.Event) string {
	switch e := event.(type) {
	case events.Opened:
		return "The account was opened."
	case events.FormatMoved:
		return fmt.Sprintf("The log moved from format %d to format %d.", e.From, e.To)
	case events.KeyRotated:
		return keyHolder + " replaced it with " + base64.StdEncoding.EncodeToString(e.PublicKey) + "."
	case events.Undelivered:
		return fmt.Sprintf("Notifications were not getting through to %s: %s.", e.Channel, e.Reason)
	case events.AlarmAcknowledged:
		return fmt.Sprintf("%s acknowledged the alarm %s (%s).", e.By, e.Alarm, e.Kind)
	case events.AccountCreated:
		return fmt.Sprintf("%s made the account %s.", e.By, e.Name)
	case events.PolicySet:
		return policySet(e)
	case events.RecordSet:
		return fmt.Sprintf("%s set the record %s/%s.", e.By, e.Kind, e.Name)
	case events.RecordDeleted:
		return fmt.Sprintf("%s deleted the record %s/%s.", e.By, e.Kind, e.Name)
	case events.RecordFetched:
		if e.Value == "" {
			return fmt.Sprintf("The record %s/%s was asked for, and its destination has none.", e.Kind, e.Name)
		}
		return fmt.Sprintf("The record %s/%s was read from its destination: %s.", e.Kind, e.Name, e.Value)
	case events.RecordForgotten:
		return fmt.Sprintf("The record %s/%s was dropped from memory.", e.Kind, e.Name)
	case events.Paused:
		return e.By + " paused the account."
	case events.Restored:
		if e.BackupAt.IsZero() {
			return "The log may have lost its end, so it counts as restored."
		}
		return "The log was restored from the backup of " + Moment(e.BackupAt) + "."
	case events.Reconciled:
		return e.By + " recorded that the account is reconciled."
	case events.Resumed:
		return e.By + " resumed the account."
	case events.TokenIssued:
		return tokenIssued(e)
	case events.TokenRevoked:
		return fmt.Sprintf("%s revoked the token %s.", cmp.Or(e.By, keyHolder), e.ID)
	case events.TicketSpent:
		return fmt.Sprintf("A sign-in link of the token %s was used, or one of its sessions signed out.", e.Credential)
	case events.WorkLeased:
		return fmt.Sprintf("%s leased %s's work %s until %s (generation %d).", e.Worker, e.Agent, e.Work, Moment(e.ExpiresAt), e.Generation)
	case events.WorkCancelled:
		return fmt.Sprintf("%s cancelled %s's work %s.", e.By, e.Agent, e.Work)
	case events.TrustReset:
		return fmt.Sprintf("%s reset %s's track record for %s.", e.By, e.Agent, e.Tool)
	}
	return ""
}

func policySet(e events.PolicySet) string {
	sentence := fmt.Sprintf("%s installed policy version %d", cmp.Or(e.By, keyHolder), e.Version)
	if len(e.Raised) > 0 {
		sentence += ", which " + strings.Join(e.Raised, " and ")
	}
	return sentence + "."
}

func tokenIssued(e events.TokenIssued) string {
	if e.Passkey != nil {
		return fmt.Sprintf("%s enrolled the passkey %s, with the fingerprint %s.", e.Name, e.ID, e.Passkey.Fingerprint())
	}
	if e.Identity.Provider == events.InvitationProvider {
		return fmt.Sprintf("%s invited %s, with the role %s, by the invitation %s, until %s.", e.By, e.Name, e.Role, e.ID, Moment(e.ExpiresAt))
	}
	sentence := fmt.Sprintf("%s gave %s the token %s, with the role %s", cmp.Or(e.By, keyHolder), e.Name, e.ID, e.Role)
	if identity := e.OutsideIdentity().String(); identity != "" {
		sentence += ", as " + identity
	}
	if e.Replaces != "" {
		sentence += ", in place of " + e.Replaces
	}
	if !e.ExpiresAt.IsZero() {
		sentence += ", until " + Moment(e.ExpiresAt)
	}
	return sentence + "."
}
