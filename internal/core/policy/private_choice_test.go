package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func concealedBy(t *testing.T, p *policy.Policy, arguments string) *policy.Intent {
	i := intent(t, "t", arguments)
	_, err := p.Conceal(i, func(events.JSON) string { return "hash" })
	require.NoError(t, err)
	return i
}

func TestPublicLeavesOnlySomeArgumentsInTheLog(t *testing.T) {
	p := withTool(t, "{public: repo, file: path}")
	assert.JSONEq(t, `{"_cwd":"/p","path":"a","repo":"r","files":"hash"}`, string(concealedBy(t, p, `{"_cwd":"/p","path":"a","repo":"r","files":[1]}`).Arguments))
	assert.JSONEq(t, `{"repo":"hash"}`, string(concealedBy(t, withTool(t, "{public: []}"), `{"repo":"r"}`).Arguments))

	covers := []events.Covered{{Tool: "t"}}
	require.NoError(t, p.CheckCondition(`args.repo == "r"`, covers, true))
	require.ErrorContains(t, p.CheckCondition(`args.body == "r"`, covers, true), "body, which is private")
}

func TestAnIntentConcealedUnderAnotherPolicyIsRefused(t *testing.T) {
	const call = `{"command":"cat <<E\nx\nE"}`
	plain, documents, whole := withTool(t, "{shell: command}"), withTool(t, "{shell: command, here_documents: private}"), withTool(t, "{public: []}")
	for _, pair := range [][2]*policy.Policy{{plain, documents}, {documents, plain}, {whole, documents}, {documents, whole}, {plain, whole}} {
		_, err := pair[1].Prepare(concealedBy(t, pair[0], call), nil, noon)
		requireRefusal(t, err, refusal.Unavailable, "the policy changed")
	}
}

func TestNoRuleAllowsALineThatItHasNotSeenWhole(t *testing.T) {
	p := parse(t, "tools: {t: {shell: command, here_documents: private}}\nrules: [{name: all, effect: allow}]")
	for _, call := range []string{`{"command":"ssh box 'cat <<E\nx\nE'"}`, `{"command":"cat <<E\nx\nE"}`, `{"command":"echo x | wc"}`, `{"command":"ssh box 'echo x > a'"}`} {
		pr, err := p.Prepare(concealedBy(t, p, call), nil, noon)
		require.NoError(t, err)
		assert.Equal(t, policy.Ask, p.Judge(pr, nil, noon).Effect, call)
	}
}

func TestALineThatWasLoggedWholeKeepsItsVerdict(t *testing.T) {
	p := parse(t, "tools: {t: {shell: command, here_documents: private}}\nrules: [{name: all, effect: allow}]")
	for call, want := range map[string]string{`{"command":"echo x | wc"}`: policy.Allow, `{"command":"wc <<< x"}`: policy.Ask} {
		logged, err := policy.RestoreIntent(&events.Proposed{Agent: "buyer", Intent: events.JSON(call), Effect: events.Effect{Tool: "t"}})
		require.NoError(t, err)
		pr, err := p.Prepare(logged, nil, noon)
		require.NoError(t, err)
		assert.Equal(t, want, p.Judge(pr, nil, noon).Effect, call)

		_, err = p.Prepare(intent(t, "t", call), nil, noon)
		requireRefusal(t, err, refusal.Unavailable, "the policy changed")
	}
}

func TestOnlyTheCallersWordSaysThatThereIsNoDirectory(t *testing.T) {
	p := parse(t, "tools: {t: {file: paths}}\nrules: [{name: files, effect: allow, file: './**', directories: false}]")
	for _, c := range []struct {
		found []int
		want  string
	}{{[]int{0, 1}, policy.Allow}, {nil, policy.Ask}, {[]int{1, 2, -1}, policy.Ask}} {
		i := intent(t, "t", `{"_cwd":"/p","paths":["a","b"]}`)
		i.Machine = events.Machine{Project: "/p", Examined: []events.Examined{{Argument: "_cwd", NoDirectory: []int{0}}, {Argument: "paths", NoDirectory: c.found}}}
		pr, err := p.Prepare(i, nil, noon)
		require.NoError(t, err)
		assert.Equal(t, c.want, p.Judge(pr, nil, noon).Effect, c.found)
	}
}

func TestMisusesOfWhatIsPrivateAreRefused(t *testing.T) {
	for file, advice := range map[string]string{
		"tools: {t: {public: a, private: b}}":                                                       "cannot go with public",
		"tools: {t: {public: a, labels: {b: args.b}}}":                                              "cannot go with public",
		"tools: {t: {private: '*'}}":                                                                "write public: []",
		"tools: {t: {here_documents: private}}":                                                     "needs shell",
		"tools: {t: {shell: c, here_documents: no}}":                                                "private or public",
		"tools: {t: {public: a, check: 'args.b == \"x\"'}}":                                         "needs the value of b",
		"tools: {t: {public: a}}\nrules: [{name: r, effect: deny, when: 'args.b.contains(\"x\")'}]": "needs the value of b",
		"tools: {t: {file: a}}\nrules: [{name: r, effect: deny, file: ./a, directories: false}]":    "allow rules only",
	} {
		_, err := policy.ParseNew([]byte(file))
		requireRefusal(t, err, refusal.InvalidPolicy, advice)
	}
	p := parse(t, "operators: [a]\ntools: {t: {shell: c, here_documents: private}}\nrules: [{name: r, effect: deny, when: 'args.c.contains(\"x\")'}]")
	require.Len(t, p.Warnings, 1)
	assert.Contains(t, p.Warnings[0], "does not see the body")
}
