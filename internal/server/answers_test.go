package server_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func answered(o client.Order) bool { return !o.Status.Open() || o.Status == events.StatusUnknown }

func TestA200ThatShowsAFailureConfirmsNothing(t *testing.T) {
	t.Parallel()
	api := startCannedAPI(t, 200, `{"ok": false}`)
	s := startSite(t, payingAt(api.URL, "idempotent: true"))
	order := s.awaitThat(s.approve(s.propose(payment)), answered)
	assert.Equal(t, events.StatusUnknown, order.Status)
	assert.Equal(t, "needs_operator", order.Hold)
	assert.Contains(t, order.HoldDetail, "confirmed_when")
	s.hasMoney("5.00", "0.00")
	assert.EqualValues(t, 1, api.requests.Load())
}

func TestA400RejectsThoughRejectedWhenIsAboutSomethingElse(t *testing.T) {
	t.Parallel()
	api := startCannedAPI(t, 400, `{"status": 400, "title": "Bad Request"}`)
	s := startSite(t, payingAt(api.URL, `idempotent: true, rejected_when: 'response.status == 402 || response.body.status == "failed"'`))
	assert.Equal(t, events.StatusRejected, s.awaitThat(s.approve(s.propose(payment)), answered).Status)
	s.hasMoney("0.00", "0.00")
	assert.EqualValues(t, 1, api.requests.Load())
}

func TestAReceiverThatSaysNotToRetryIsNotSentToAgain(t *testing.T) {
	t.Parallel()
	api := startCannedAPI(t, 500, `{}`, "Stripe-Should-Retry", "false")
	s := startSite(t, payingAt(api.URL, "idempotent: true"))
	order := s.awaitThat(s.approve(s.propose(payment)), answered)
	assert.Equal(t, "needs_operator", order.Hold)
	assert.Equal(t, []string{"stalled"}, s.alarmKinds())
	s.Clock.Advance(5 * time.Minute)
	s.edit("tools: {", "tools: {ping: {destination: other}, ", "destinations: {", "destinations: {other: {protocol: http, url: '"+startCannedAPI(t, 200, "").URL+"'}, ")
	s.await(s.approve(s.propose(client.Intent{Work: "later", Tool: "ping", Arguments: "{}"})), events.StatusConfirmed)
	s.hasMoney("5.00", "0.00")
	assert.EqualValues(t, 1, api.requests.Load())
}

func (s *site) alarmKinds() (kinds []string) {
	list, err := s.lucy.Alarms(s.t.Context())
	assert.NoError(s.t, err)
	for _, alarm := range list.Alarms {
		kinds = append(kinds, alarm.Kind)
	}
	return kinds
}

func TestAnOrderThatStaysUnsentOrUnknownIsPutBeforeAnOperator(t *testing.T) {
	t.Parallel()
	for status, action := range map[int]string{429: "w review", 503: "w resolve"} {
		api := startCannedAPI(t, status, `{}`, "Retry-After", "300")
		s := startSite(t, payingAt(api.URL, "idempotent: true"))
		order := s.awaitThat(s.approve(s.propose(payment)), func(o client.Order) bool { return o.Failure != "" })
		assert.Empty(t, s.alarmKinds())
		s.Clock.Advance(11 * time.Minute)
		eventually(t, func() bool { return api.requests.Load() == 2 })
		s.awaitThat(order, func(o client.Order) bool { return o.Status != events.StatusSending })
		assert.Equal(t, []string{"stalled"}, s.alarmKinds())
		assert.Equal(t, []string{action}, s.waitingFor("lucy"))
	}
}
