package service

import (
	"net/mail"
	"regexp"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var slackMember = regexp.MustCompile(`^[UW][A-Z0-9]+$`)

// checkReachable refuses an identity at which no notification could reach one person.
func checkReachable(identity events.Identity) error {
	switch identity.Provider {
	case events.SlackProvider:
		if !slackMember.MatchString(identity.Subject) {
			return refusal.New(refusal.InvalidRequest, "A Slack identity is one person's member ID, such as slack:U0123ABCD, from \"Copy member ID\" in their profile. A @name will not do, nor a channel's id.")
		}
	case events.EmailProvider:
		if address, err := mail.ParseAddress(identity.Subject); err != nil || address.Address != identity.Subject {
			return refusal.New(refusal.InvalidRequest, "An email identity is one bare address, such as email:lucy@shop.example.")
		}
	}
	return nil
}
