package eventtext_test

import (
	"os"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
)

var noon = time.Date(2030, 5, 6, 12, 0, 0, 0, time.UTC)

var told = map[string]events.Event{
	"Change 3 began to wait. A policy from max may weaken a signed rule: it adds the tool wire.": events.ChangeProposed{Change: 3, Kind: events.ChangeOfPolicy, By: "max", Weakens: []string{"adds the tool wire"}},

	"Its agent asked for it with the idempotency key k1.":                         events.Requested{Key: "k1"},
	"planner asked for mandate m1, for up to 300 JPY.":                            events.MandateProposed{Mandate: "m1", By: "planner", Terms: events.Terms{Total: 300, Currency: "JPY"}},
	"lucy approved mandate m1.":                                                   events.MandateApproved{Mandate: "m1", By: "lucy"},
	"lucy declined mandate m1: too much.":                                         events.MandateDeclined{Mandate: "m1", By: "lucy", Reason: "too much"},
	"lucy revoked mandate m1.":                                                    events.MandateRevoked{Mandate: "m1", By: "lucy"},
	"ana signed for change 3.":                                                    events.ChangeSigned{Change: 3, By: "ana"},
	"Someone who was told of it refused change 3: not mine.":                      events.ChangeRefused{Change: 3, Reason: "not mine"},
	"Change 3 took effect.":                                                       events.ChangeAccepted{Change: 3},
	"Change 3 was dropped: It was refused.":                                       events.ChangeDropped{Change: 3, Reason: "It was refused."},
	"Its holder finished mandate m1.":                                             events.MandateFinished{Mandate: "m1"},
	"lucy flagged it as wrong: too many.":                                         events.Flagged{By: "lucy", Reason: "too many"},
	"lucy acknowledged the alarm 0a1b (stray).":                                   events.AlarmAcknowledged{Alarm: "0a1b", Kind: "stray", By: "lucy"},
	"lucy reset buyer's track record for buy.":                                    events.TrustReset{By: "lucy", Agent: "buyer", Tool: "buy"},
	"The log moved from format 1 to format 2.":                                    events.FormatMoved{From: 1, To: 2},
	"Notifications were not getting through to slack ${URL}: no_service.":         events.Undelivered{Channel: "slack ${URL}", Reason: "no_service"},
	"The holder of the signing key replaced it with AQID.":                        events.KeyRotated{PublicKey: []byte{1, 2, 3}},
	"The account was opened.":                                                     events.Opened{},
	"lucy made the account cafe.":                                                 events.AccountCreated{By: "lucy", Name: "cafe"},
	"lucy installed policy version 2, which raises the ceiling.":                  events.PolicySet{By: "lucy", Version: 2, Raised: []string{"raises the ceiling"}},
	"till set the record products/7.":                                             events.RecordSet{By: "till", Kind: "products", Name: "7"},
	`The record charges/7 was read from its destination: {"left":5}.`:             events.RecordFetched{Kind: "charges", Name: "7", Value: `{"left":5}`},
	"The record charges/7 was dropped from memory.":                               events.RecordForgotten{Kind: "charges", Name: "7"},
	"till deleted the record products/7.":                                         events.RecordDeleted{By: "till", Kind: "products", Name: "7"},
	"The holder of the signing key gave omar the token t1, with the role admin.":  events.TokenIssued{ID: "t1", Name: "omar", Role: events.Admin},
	"lucy revoked the token t1.":                                                  events.TokenRevoked{ID: "t1", By: "lucy"},
	"A sign-in link of the token t1 was used, or one of its sessions signed out.": events.TicketSpent{Credential: "t1"},
	"The log was restored from the backup of 6 May 2030 12:00:00 UTC.":            events.Restored{BackupAt: noon},
	"lucy recorded that the account is reconciled.":                               events.Reconciled{By: "lucy"},
	"lucy imported it from paid.csv as sent already.":                             events.SentEarlier{By: "lucy", Source: "paid.csv"},
	"lucy paused the account.":                                                    events.Paused{By: "lucy"},
	"lucy resumed the account.":                                                   events.Resumed{By: "lucy"},
	"w1 leased buyer's work monday until 6 May 2030 12:00:00 UTC (generation 2).": events.WorkLeased{Worker: "w1", Agent: "buyer", Work: "monday", ExpiresAt: noon, Generation: 2},
	"lucy cancelled buyer's work monday.":                                         events.WorkCancelled{By: "lucy", Agent: "buyer", Work: "monday"},
	"buyer proposed buy for 300 JPY: <b>Tea</b>.":                                 events.Proposed{Agent: "buyer", Description: "<b>Tea</b>", Effect: events.Effect{Tool: "buy", Amount: 300, Currency: "JPY"}},
	"lucy approved it, until 6 May 2030 12:00:00 UTC.":                            events.Approved{Basis: events.BasisOperator, By: "lucy", ExpiresAt: noon},
	"Policy version 3 approved it automatically, until 6 May 2030 12:00:00 UTC.":  events.Approved{Basis: events.BasisAutomatic, Policy: 3, ExpiresAt: noon},
	"300 JPY was reserved.":                                                       events.Reserved{Amount: 300},
	"The reservation of 300 JPY was released.":                                    events.Released{Amount: 300},
	"300 JPY was spent.":                                                          events.Spent{Amount: 300},
	"lucy adjusted its cost from 300 to 0 JPY: Refunded.":                         events.Adjusted{By: "lucy", From: 300, Evidence: "Refunded."},
	"The rule no-mint declined it.":                                               events.Declined{Rule: "no-mint"},
	"Nobody answered in time, so it expired.":                                     events.Expired{},
	"The service revoked it: replaced.":                                           events.Revoked{Reason: "replaced"},
	"Its agent heard the outcome.":                                                events.Heard{},
	"Its agent withdrew it.":                                                      events.Revoked{By: "buyer", Withdrawn: true},
	"Order ab12 replaced it.":                                                     events.Superseded{Replacement: "ab12"},
	"It was cleared for sending (attempt 1).":                                     events.Admitted{Admission: 1},
	"buyer claimed it, to run it.":                                                events.Admitted{Executor: "buyer", Attempt: "x"},
	"Attempt 1 sent nothing: refused.":                                            events.NothingSent{Admission: 1, Reason: "refused"},
	"Attempt 2 ended with its outcome unknown: timeout.":                          events.Uncertain{Admission: 2, Reason: "timeout"},
	"The receiver answered that it is pending (reference re_1).":                  events.Pending{Source: events.FromAnswer, Reference: "re_1"},
	"lucy resolved it as confirmed (reference R7): phoned.":                       events.Settled{Outcome: events.Outcome{Status: events.StatusConfirmed, Source: events.FromOperator, By: "lucy", Reference: "R7", Evidence: "phoned"}},
	"The receiver answered that it is confirmed, though it stood as REJECTED.":    events.Contradicted{Stood: events.StatusRejected, Outcome: events.Outcome{Status: events.StatusConfirmed, Source: events.FromAnswer}},
}

func TestEveryTypeOfEventHasItsSentence(t *testing.T) {
	covered := map[string]bool{}
	for sentence, event := range told {
		assert.Equal(t, sentence, eventtext.Tell(event, "JPY"))
		covered[event.Type()] = true
	}
	source, err := os.ReadFile("../../../events/types.go")
	require.NoError(t, err)
	types := regexp.MustCompile(`Type\(\) string +\{ return "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	require.NotEmpty(t, types)
	for _, match := range types {
		assert.True(t, covered[match[1]], "%s has no sentence here", match[1])
	}
}
