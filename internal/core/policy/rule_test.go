package policy_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// judge rules on an order for 10.00 from the agent buyer.
func judge(t *testing.T, rules ...string) policy.Verdict {
	t.Helper()
	p := parse(t, `{ceiling: 100, tools: {"*": {fill: {n: 2}, cost: {price: 10}}}, rules: [`+strings.Join(rules, ",")+"]}")
	return p.Judge(prepare(t, p, "order", `{}`), products(t), noon)
}

func TestNoMatchMeansAsk(t *testing.T) {
	assert.Equal(t, policy.Verdict{Ruling: events.Ruling{Effect: policy.Ask}}, judge(t))
}

func TestStrongestEffectDecidesWhereverItStands(t *testing.T) {
	rules := []string{`{name: allow, effect: allow}`, `{name: ask, effect: ask}`, `{name: deny, effect: deny}`}
	for i, want := range []string{policy.Allow, policy.Ask, policy.Deny} {
		backwards := slices.Clone(rules[:i+1])
		slices.Reverse(backwards)
		for _, verdict := range []policy.Verdict{judge(t, rules[:i+1]...), judge(t, backwards...)} {
			assert.Equal(t, want, verdict.Effect)
			assert.Equal(t, want, verdict.Rule)
			assert.Len(t, verdict.Matched, i+1)
		}
	}
}

func TestFirstAmongEqualsGivesTheMessage(t *testing.T) {
	assert.Equal(t,
		policy.Verdict{Ruling: events.Ruling{Effect: policy.Deny, Rule: "b", Matched: []string{"b", "a"}}, Message: "first"},
		judge(t, `{name: b, effect: deny, message: first}`, `{name: a, effect: deny, message: second}`))
}

func TestEveryConditionMustHold(t *testing.T) {
	for conditions, matches := range map[string]bool{
		`over: 9.99`: true, `over: 10`: false, `up_to: 10`: true, `up_to: 9.99`: false, `up_to: 0`: false,
		`tool: [pay, "ord*"]`: true, `tool: pay`: false, `agent: "b*"`: true, `agent: seller`: false,
		`when: amount_minor == 1000 && args.n == 2 && now.getHours() == 12`: true,
		`when: 'record("products", "SKU-VANILLA").on_hand > 2'`:             false,
		`tool: pay, when: args.absent`:                                      false,
		`agent: seller, when: args.absent`:                                  false,
		`over: 10, when: args.absent`:                                       false,
	} {
		verdict := judge(t, `{name: r, effect: deny, `+conditions+`}`)
		assert.Equal(t, matches, verdict.Effect == policy.Deny, conditions)
		assert.Empty(t, verdict.Errors, conditions)
	}
}

func TestConditionThatFailsToEvaluateNeverAllows(t *testing.T) {
	for _, when := range []string{`args.absent`, `args.n`, `'record("jobs", "j").open'`} {
		for effect, want := range map[string][2]string{"deny": {"deny", "r"}, "ask": {"ask", "r"}, "allow": {"ask", ""}} {
			verdict := judge(t, `{name: r, effect: `+effect+`, when: `+when+`}`)
			assert.Equal(t, want, [2]string{verdict.Effect, verdict.Rule})
			assert.Regexp(t, `^r: .`, strings.Join(verdict.Errors, "\n"))
		}
	}
}
