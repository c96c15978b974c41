package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func concealed(t testing.TB, tool, arguments string, names ...string) *policy.Intent {
	t.Helper()
	i, hashes := intent(t, tool, arguments), map[string]string{}
	for _, name := range names {
		hashes[name] = "hash-of-" + name
	}
	require.NoError(t, i.Conceal(hashes))
	return i
}

func TestPrivateValuesAreCheckedButNeverSeen(t *testing.T) {
	const entry = `{private: [pin, absent], schema: {properties: {pin: {type: integer}}}, key: args.pin, describe: "{{args}}"}`
	p := withTool(t, entry)
	assert.True(t, p.Hides("t", "absent") && p.Hides("t", "pin"))
	assert.False(t, p.Hides("t", "n") || p.Hides("other", "pin"))
	assert.Zero(t, prepare(t, withTool(t, `{private: a, schema: {type: object}}`), "t", `{}`).Private)

	i := concealed(t, "t", `{"pin": 4921, "n": 1}`, "pin")
	pr, err := p.Prepare(i, nil, noon)
	require.NoError(t, err)
	assert.EqualValues(t, `{"n":1,"pin":"hash-of-pin"}`, pr.Arguments)
	assert.EqualValues(t, pr.Arguments, p.Describe(pr, nil))
	assert.EqualValues(t, `"hash-of-pin"`, pr.Key)
	assert.Equal(t, []string{"pin"}, pr.Private.Names)
	require.Error(t, i.Conceal(map[string]string{"n": "h"}))
	require.Error(t, intent(t, "t", `{}`).Conceal(map[string]string{"n": "h"}))

	restored, err := policy.RestoreIntent(&events.Proposed{Agent: "buyer", Intent: i.Arguments, Effect: pr.Effect})
	require.NoError(t, err)
	again, err := p.Prepare(restored, nil, noon)
	require.NoError(t, err)
	assert.Equal(t, pr.Digest, again.Digest)
	stricter, err := withTool(t, strings.Replace(entry, "integer", "integer, maximum: 9", 1)).Prepare(restored, nil, noon)
	require.NoError(t, err)
	assert.NotEqual(t, pr.Digest, stricter.Digest)
}

func TestConcealedUnderAnotherPolicy(t *testing.T) {
	for _, names := range [][]string{nil, {"b"}, {"a", "b"}} {
		_, err := withTool(t, `{private: a}`).Prepare(concealed(t, "t", `{"a": 1, "b": 2}`, names...), nil, noon)
		requireRefusal(t, err, refusal.Unavailable, "the policy changed; propose again")
	}
}

func TestRefusalsQuoteNothingPrivate(t *testing.T) {
	for entry, value := range map[string]string{
		`schema: {properties: {a: {pattern: "^x"}}}`:                         `"4921"`,
		`schema: {properties: {a: {format: email}}}`:                         `"4921"`,
		`schema: {properties: {a: {anyOf: [{maximum: 1}, {type: string}]}}}`: `4921`,
		`schema: {properties: {a: {additionalProperties: false}}}`:           `{"4921": 1}`,
		`schema: {properties: {a: {additionalProperties: {type: string}}}}`:  `{"4921": 1}`,
		`schema: {properties: {a: {propertyNames: {pattern: "^x"}}}}`:        `{"4921": 1}`,
		`schema: {properties: {a: {not: {}}}}`:                               `"4921"`,
		`method: GET`:                                                        `{"4921": null}`,
	} {
		_, err := sentTo(t, "", "private: a, "+entry).Prepare(concealed(t, "t", `{"a": `+value+`}`, "a"), nil, noon)
		requireRefusal(t, err, refusal.InvalidArguments, "at /")
		assert.NotContains(t, err.Error(), "4921", entry)
	}
}
