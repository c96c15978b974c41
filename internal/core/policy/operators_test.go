package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func TestAddingAnOperatorChangesNothingElse(t *testing.T) {
	for before, after := range map[string]string{
		"operators: [lucy] # not lucy's boss\n":            "operators: [lucy, \"ana\"] # not lucy's boss\n",
		"operators: [o, 'rat', s]\n":                       "operators: [o, 'rat', s, \"ana\"]\n",
		"operators: [lucy2, lucy,]\n":                      "operators: [lucy2, lucy, \"ana\",]\n",
		"operators: [\n  zoë,\n  \"李\"\n]\n":               "operators: [\n  zoë,\n  \"李\", \"ana\"\n]\n",
		"operators:\r\n  - lucy # owner\r\nceiling: 5\r\n": "operators:\r\n  - lucy # owner\r\n  - \"ana\"\r\nceiling: 5\r\n",
		"operators:\n- lucy\n- operators":                  "operators:\n- lucy\n- operators\n- \"ana\"",
		"operators: lucy\n":                                "operators: [lucy, \"ana\"]\n",
		"operators: []\n":                                  "operators: [\"ana\"]\n",
		"operators: [ana]\n":                               "operators: [ana]\n",
		`{"tools":{"lucy":{}},"operators":["lucy"]}`:       `{"tools":{"lucy":{}},"operators":["lucy", "ana"]}`,
	} {
		edited, err := policy.AddOperator(before, "ana")
		assert.NoError(t, err, before)
		assert.Equal(t, after, edited)
	}
	for _, source := range []string{"tools: {a: {}}\n", "operators:\n", "x: &all [lucy]\noperators: *all\n"} {
		_, err := policy.AddOperator(source, "ana")
		assert.ErrorContains(t, err, "Add ana to its operators yourself", source)
	}
}

func TestAnOperatorsNameStaysText(t *testing.T) {
	for _, name := range []string{`a"],ceiling:[9`, "null", "#x", `\n`, "OPERATOR"} {
		edited, err := policy.AddOperator("operators: [lucy]\ntools: {a: {}}\n", name)
		require.NoError(t, err)
		parsed, err := policy.Parse([]byte(edited))
		require.NoError(t, err)
		assert.Equal(t, []string{"lucy", name}, parsed.Limits.Operators)
	}
}

func TestOnlyAnUntouchedPolicyGivesWayToAStarter(t *testing.T) {
	source, err := policy.AddOperator(string(policy.Starter("admin")), "ana")
	require.NoError(t, err)
	untouched, err := policy.Parse([]byte(source))
	require.NoError(t, err)
	for _, use := range policy.StarterUses() {
		starter, replaces := untouched.StarterInPlace(use)
		require.True(t, replaces)
		parsed, err := policy.Parse([]byte(starter))
		require.NoError(t, err)
		assert.Equal(t, []string{"admin", "ana"}, parsed.Limits.Operators)
	}
	touched, err := policy.Parse([]byte(strings.Replace(source, "# question_ttl", "question_ttl", 1)))
	require.NoError(t, err)
	_, replaces := touched.StarterInPlace("claude")
	assert.False(t, replaces)
}
