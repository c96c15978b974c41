package decide_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/projections"
)

const answeringPolicy = `
operators: [lucy]
destinations:
  plain: {protocol: http, url: "https://api.example", reference: response.body.id}
  both: {protocol: http, url: "https://api.example", confirmed_when: response.body.yes, rejected_when: response.body.no}
  rejects: {protocol: http, url: "https://api.example", rejected_when: response.body.no}
  named: {protocol: http, url: "https://api.example", rejected_when: "response.status in [402, 409] && response.body.no"}
  range: {protocol: http, url: "https://api.example", rejected_when: "response.status >= 400 && response.body.no"}
tools:
  pay: {destination: plain}
`

func firstExchange(t *testing.T, destination string) decide.Exchange {
	rules, err := policy.Parse([]byte(answeringPolicy))
	require.NoError(t, err)
	order := &projections.Order{ID: "0123", Proposed: &events.Proposed{}}
	order.Target = events.Target{Destination: destination, Protocol: events.ProtocolHTTP}
	return decide.Exchange{Order: order, Rules: rules, Source: events.FromAnswer, First: true}
}

func TestOnlyAConclusiveAnswerSettles(t *testing.T) {
	const yes, no, both, neither = `{"yes":true,"no":false}`, `{"yes":false,"no":true}`, `{"yes":true,"no":true}`, `{"yes":false,"no":false}`
	const confirmed, rejected = events.StatusConfirmed, events.StatusRejected
	for _, c := range []struct {
		destination   string
		statuses      []int
		body          string
		first, resend events.Status
	}{
		{"plain", []int{200, 201, 204}, "", confirmed, confirmed},
		{"plain", []int{400, 401, 402, 403, 404, 412, 422}, "", rejected, ""},
		{"plain", []int{101, 202, 303, 408, 409, 429, 500}, "", "", ""},
		{"both", []int{200, 202}, yes, confirmed, confirmed},
		{"both", []int{200}, no, rejected, rejected},
		{"both", []int{400, 409}, no, rejected, ""},
		{"both", []int{303, 408, 429, 500}, no, "", ""},
		{"both", []int{303, 400, 500}, yes, "", ""},
		{"both", []int{200, 400}, both, "", ""},
		{"both", []int{200, 409}, neither, "", ""},
		{"both", []int{400, 402, 422}, neither, rejected, ""},
		{"named", []int{402}, neither, "", ""},
		{"named", []int{400}, neither, rejected, ""},
		{"range", []int{400, 422}, neither, "", ""},
		{"both", []int{200}, `{"yes":true,"no":false,"errors":["a warning"]}`, confirmed, confirmed},
		{"rejects", []int{200}, `{"no":false,"ok":false}`, "", ""},
		{"both", []int{200, 409}, "<html>", "", ""},
		{"both", []int{401}, "<html>", rejected, ""},
		{"rejects", []int{200}, no, rejected, rejected},
		{"rejects", []int{200}, "{}", confirmed, confirmed},
	} {
		exchange := firstExchange(t, c.destination)
		for _, status := range c.statuses {
			for first, want := range map[bool]events.Status{true: c.first, false: c.resend} {
				exchange.First = first
				finding := decide.ReadAnswer(exchange, decide.Answer{Status: status, Body: []byte(c.body)})
				assert.Equal(t, want, finding.Outcome.Status, "%s %d %s, first: %v", c.destination, status, c.body, first)
				assert.Equal(t, want == "", finding.Reason != "")
			}
		}
	}
}

func TestA2xxConfirmsByItselfOnlyWithNoSignOfFailure(t *testing.T) {
	for confirms, bodies := range map[bool][]string{
		false: {
			`{"ok":false}`, `{"Success":"false"}`, `{"errors":[{"message":"no"}]}`, `{"error":"x"}`, `{"error":{"code":1}}`, `{"error_code":40001}`,
			`{"status":"FAILED"}`, `{"statusCode":500}`, `{"isError":true}`, `[{"success":true},{"success":false}]`, "\uFEFF" + `{"ok":0}`,
			`{"data":{"refundCreate":{"userErrors":[{}]}}}`, `{"result":false}`,
		},
		true: {
			``, `OK`, `{}`, `[]`, `{"ok":true,"error":null,"errors":[]}`, `{"error":"","errcode":0,"errors":{}}`, `{"error":false,"status":200}`,
			`{"status":"canceled"}`, `{"data":{"status":"failed","x":{"userErrors":[]}}}`, `{"last_attempt":{"ok":false}}`, `{"ok":null}`,
		},
	} {
		for _, body := range bodies {
			finding := decide.ReadAnswer(firstExchange(t, "plain"), decide.Answer{Status: 200, Body: []byte(body)})
			assert.Equal(t, confirms, finding.Outcome.Status == events.StatusConfirmed, body)
			assert.Equal(t, !confirms, finding.Final && strings.Contains(finding.Reason, "confirmed_when"), body)
		}
	}
}

func TestAStoredAnswerIsFinal(t *testing.T) {
	for _, c := range []struct {
		status      int
		name, value string
		final       bool
	}{
		{500, "Stripe-Should-Retry", "false", true}, {409, "X-Should-Retry", "False", true}, {500, "Idempotent-Replayed", "true", true},
		{500, "Stripe-Should-Retry", "true", false}, {202, "Idempotent-Replayed", "true", false}, {200, "Stripe-Should-Retry", "false", false},
	} {
		answer := decide.Answer{Status: c.status, Header: map[string][]string{c.name: {c.value}}}
		assert.Equal(t, c.final, decide.ReadAnswer(firstExchange(t, "plain"), answer).Final, c)
	}
}

func TestABodyTooLargeToReadConfirmsNothing(t *testing.T) {
	for _, destination := range []string{"plain", "rejects"} {
		finding := decide.ReadAnswer(firstExchange(t, destination), decide.Answer{Status: 200, TooLarge: true})
		assert.Empty(t, finding.Outcome.Status)
		assert.Contains(t, finding.Reason, "too large")
		assert.True(t, finding.Final)
	}
	rejected := decide.ReadAnswer(firstExchange(t, "plain"), decide.Answer{Status: 400, TooLarge: true})
	assert.EqualValues(t, `{"body":"…","cut":true,"status":400}`, rejected.Outcome.Receipt)
}

func TestA2xxThatSaysThatItIsPendingConfirmsNothing(t *testing.T) {
	for _, body := range []string{`{"status":"pending"}`, `{"state":"IN_PROGRESS"}`, `[{"status":"requires_action"}]`, `{"result":"Processing"}`} {
		finding := decide.ReadAnswer(firstExchange(t, "plain"), decide.Answer{Status: 200, Body: []byte(body)})
		assert.Empty(t, finding.Outcome.Status, body)
		assert.Contains(t, finding.Reason, "confirmed_when", body)
	}
	done := decide.Answer{Status: 200, Body: []byte(`{"status":"paid","note":"pending","delivery":{"status":"pending"}}`)}
	assert.Equal(t, events.StatusConfirmed, decide.ReadAnswer(firstExchange(t, "plain"), done).Outcome.Status)
}

func TestSecretsAreStruckBeforeTheCut(t *testing.T) {
	secret := strings.Repeat("§", 9000)
	body := `{"id":"` + secret + strings.Repeat("é", 9000) + `"}`
	answer := decide.Answer{Status: 200, Body: []byte(body), Redact: strings.NewReplacer(secret, "*").Replace}
	outcome := decide.ReadAnswer(firstExchange(t, "plain"), answer).Outcome
	assert.Empty(t, outcome.Reference)
	assert.Regexp(t, `^\{"body":"\{\\"id\\":\\"\*é+…","cut":true,"status":200\}$`, outcome.Receipt)
	assert.Less(t, len(outcome.Receipt), 17<<10)
}

func TestNoPrivateValueIsKeptOfAnAnswer(t *testing.T) {
	exchange := firstExchange(t, "plain")
	exchange.Order.Private.Names = []string{"card"}
	exchange.Order.Arguments, exchange.Arguments = `{"card":"hash"}`, `{"card":{"number":"4000123456789"}}`
	for id, want := range map[string]string{"re_1": "re_1", "re_4000123456789": "", "6789": ""} {
		outcome := decide.ReadAnswer(exchange, decide.Answer{Status: 200, Body: []byte(`{"id":"` + id + `"}`)}).Outcome
		assert.Equal(t, events.Outcome{Status: events.StatusConfirmed, Source: events.FromAnswer, Receipt: `{"status":200}`, Reference: want}, outcome)
	}

	exchange.Order.Target.Protocol = events.ProtocolReceipt
	receiptOf := func(proposal events.JSON) string {
		return `{"operation":"0123","proposal":` + string(proposal) + `,"status":"ACCEPTED"}`
	}
	hashed := receiptOf(exchange.Order.Arguments)
	assert.EqualValues(t, hashed, decide.ReadAnswer(exchange, decide.Answer{Status: 200, Body: []byte(receiptOf(exchange.Arguments))}).Outcome.Receipt)
	assert.Contains(t, decide.ReadAnswer(exchange, decide.Answer{Status: 200, Body: []byte(hashed)}).Reason, "another proposal")
}
