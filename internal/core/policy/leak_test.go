package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func TestAPolicyThatWouldLeakACredentialLoadsButIsNotInstalled(t *testing.T) {
	destination := func(rest string) string { return "destinations: {d: {protocol: http, " + rest + "}}" }
	webhook := func(address string) string { return "notify: [{webhook: '" + address + "', secret: '${S}'}]" }
	for file, want := range map[string]string{
		destination("url: 'https://a.example', headers: {Authorization: Bearer hunter2}"): "the header Authorization names no secret",
		destination("url: 'https://a.example', headers: {x-api-key: hunter2}"):            "the header x-api-key names no secret",
		destination("url: 'https://a.example/?v=1&api_key=hunter2'"):                      "the parameter api_key names no secret",
		webhook("https://a.example/?token=hunter2"):                                       "the parameter token names no secret",
		destination("url: 'http://a.example/${KEY}'"):                                     "a.example unencrypted",
		destination("headers: {Authorization: 'Bearer ${KEY}'}, url: 'http://a.example'"): "a.example unencrypted",
		webhook("http://a.example/${KEY}"):                                                "a.example unencrypted",
		destination("url: 'http://a.example/${KEY}', unencrypted: true"):                  "",
		destination("url: 'http://localhost/${KEY}'"):                                     "",
		destination("url: 'http://a.example', headers: {Accept: text/plain}"):             "",
		destination("url: 'https://a.example/?token=${KEY}&idempotency_key={order}&v=1'"): "",
	} {
		_, err := policy.Parse([]byte(file))
		assert.NoError(t, err, file)
		if _, err = policy.ParseNew([]byte(file)); want == "" {
			assert.NoError(t, err, file)
		} else if assert.ErrorContains(t, err, want, file) {
			assert.NotContains(t, err.Error(), "hunter2")
		}
	}
}
