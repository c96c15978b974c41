package policy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func TestWhereASchemaExcusesTheWorkingDirectory(t *testing.T) {
	rules, err := policy.Parse([]byte(`
operators: [admin]
destinations: {bank: {protocol: http, url: "https://bank.example"}}
tools:
  closed: {schema: {additionalProperties: false}}
  naming: {schema: {allOf: [{properties: {_cwd: {const: /shop}}}]}}
  sent: {destination: bank, schema: {additionalProperties: false}}
  sent_open: {destination: bank, schema: {type: object}}
  sent_unclear: {destination: bank, schema: {unevaluatedProperties: false}}
`))
	require.NoError(t, err)
	const refused, here = "", `{"_cwd":"/etc"}`
	for _, c := range []struct {
		tool            string
		given, prepared events.JSON
	}{
		{"closed", here, here}, {"closed", `{"_cwd":{"amount":1}}`, refused}, {"closed", `{"_cwd":"/etc","more":1}`, refused},
		{"naming", here, refused}, {"sent", here, `{}`}, {"sent_open", here, here}, {"sent_unclear", here, refused},
	} {
		intent, err := policy.NewIntent("claude", c.tool, c.given)
		require.NoError(t, err)
		proposal, err := rules.Prepare(intent, nil, time.Time{})
		if c.prepared == refused {
			assert.ErrorContains(t, err, "correct the arguments", "%s %s", c.tool, c.given)
		} else if assert.NoError(t, err, c.tool) {
			assert.Equal(t, c.prepared, proposal.Arguments, c.tool)
		}
	}
}
