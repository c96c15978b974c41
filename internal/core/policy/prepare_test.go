package policy_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/examples/shop"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func TestShopProposal(t *testing.T) {
	p := parse(t, string(shop.Policy))
	pr := prepare(t, p, "order_stock", `{"quantity": 6.0, "sku": "SKU-VANILLA"}`)
	want := events.Effect{
		Tool: "order_stock", Amount: 1500, Currency: "USD",
		Arguments: `{"currency":"USD","quantity":6,"sku":"SKU-VANILLA","supplier":"lucy-local","unit_cost_cents":250}`,
		Target:    events.Target{Destination: "lucy-local", Protocol: "receipt", URL: "http://127.0.0.1:9000/orders/{order}"},
	}
	digest, err := want.Digest()
	require.NoError(t, err)
	assert.Equal(t, want, pr.Effect)
	assert.Equal(t, digest, pr.Digest)
	assert.Equal(t, events.JSON(`"SKU-VANILLA"`), pr.Key)
}

func TestDigestFollowsTheAddressButNotTiming(t *testing.T) {
	digest := func(old, replacement string) string {
		return prepare(t, parse(t, strings.ReplaceAll(string(shop.Policy), old, replacement)), "order_stock", sixVanilla).Digest
	}
	assert.Equal(t, digest("3s", "3s"), digest("3s", "9s"))
	assert.NotEqual(t, digest("9000", "9000"), digest("9000", "9001"))
}

func TestChangedRecordsRepriceFromManyGoroutines(t *testing.T) {
	p, i := parse(t, string(shop.Policy)), intent(t, "order_stock", sixVanilla)
	padding := strings.Repeat("x", 50<<10) // overflows the cache several times
	var group sync.WaitGroup
	for price := range 64 {
		group.Go(func() {
			record := events.JSON(fmt.Sprintf(`{"name":%q,"on_hand":2,"price_cents":%d,"reorder_point":8}`, padding, price))
			pr, err := p.Prepare(i, func(_, _ string) (events.JSON, bool) { return record, true }, noon)
			if assert.NoError(t, err) {
				assert.Equal(t, events.Amount(6*price), pr.Amount)
			}
		})
	}
	group.Wait()
}

func TestArgumentsMustBeAnObject(t *testing.T) {
	for _, arguments := range []events.JSON{"", "null", "[]", `"{}"`, "1"} {
		_, err := policy.NewIntent("buyer", "t", arguments)
		requireRefusal(t, err, refusal.InvalidArguments, "JSON object")
	}
}

func TestToolLookup(t *testing.T) {
	p := parse(t, `tools: {"*": {key: "1"}, "pay_*": {key: "2"}, "pay_b*": {key: "3"}, pay_bill: {key: "4"}, "*_now": {key: "5"}, "[xyz]*": {key: "6"}}`)
	for tool, key := range map[string]events.JSON{"other": "1", "pay_rent": "2", "pay_bank": "3", "pay_bill": "4", "pay_now": "5", "x_now": "5", "x": "6"} {
		assert.Equal(t, key, prepare(t, p, tool, `{}`).Key, tool)
	}
	_, err := parse(t, string(shop.Policy)).Prepare(intent(t, "order_stok", `{}`), nil, noon)
	requireRefusal(t, err, refusal.UnknownTool, `did you mean "order_stock"?`)
}

func TestCheckedShapeCountsForItsOwnPolicyOnly(t *testing.T) {
	lax, strict := withTool(t, `{}`), withTool(t, `{schema: {required: n}}`)
	for _, checker := range []*policy.Policy{lax, strict} {
		i := intent(t, "t", `{}`)
		checker.CheckShape(i)
		_, err := lax.Prepare(i, nil, noon)
		require.NoError(t, err)
		_, err = strict.Prepare(i, nil, noon)
		requireRefusal(t, err, refusal.InvalidArguments, "missing property 'n'")
	}
}

func TestPrepareRefusals(t *testing.T) {
	const invalid, failed = refusal.InvalidArguments, refusal.CheckFailed
	const priced = `{cost: {price: args.p, quantity: args.q}}`
	long := `{"s": "` + strings.Repeat("x", 100<<10) + `"}`
	for _, c := range []struct {
		tool, arguments string
		code            refusal.Code
		detail          string
	}{
		{`{schema: {properties: {a: {items: {type: integer}}}}}`, `{"a": [1, 1.5]}`, invalid, "at /a/1"},
		{`{schema: {additionalProperties: false}}`, `{"c": 1, "a": 1, "b": 1}`, invalid, "'a', 'b', 'c'"},
		{`{schema: {properties: {to: {format: email}}}}`, `{"to": "nobody"}`, invalid, "at /to"},
		{`{schema: {$defs: {n: {maximum: 5}}, properties: {n: {$ref: "#/$defs/n"}}}}`, `{"n": 6}`, invalid, "at /n"},
		{`{fill: {price: 1}}`, `{"price": 1}`, invalid, "at /price: the service fills"},
		{`{fill: {price: 1}}`, `{"Price": 1}`, invalid, "at /Price: the service fills"},
		{`{fill: {a: 1, b: args.a}}`, `{}`, invalid, "fill in /b"},
		{`{fill: {a: '{"b": [args.n + 1]}'}}`, `{"n": 9007199254740992}`, invalid, "at /a/b/0"},
		{`{fill: {a: 1.0 / 0.0}}`, `{}`, invalid, "at /a"},
		{`{fill: {a: 'duration("1s")'}}`, `{}`, invalid, "string()"},
		{`{fill: {a: '{1: 2}'}}`, `{}`, invalid, "not a string"},
		{`{fill: {a: args.s, b: args.s}}`, long, refusal.TooLarge, "256 KiB"},
		{`{fill: {a: '[1, 2, 3, 4].map(i, args.s)'}}`, long, refusal.TooLarge, "256 KiB"},
		{`{fill: {a: 'record("products", args.sku).name'}}`, `{"sku": "SKU-MINT"}`, failed, `no record "SKU-MINT" of kind "products"`},
		{`{check: 'record("jobs", "j").open'}`, `{}`, failed, `no record "j" of kind "jobs"`},
		{`{check: 'record("jobs", args.n).open'}`, `{"n": 1}`, failed, "must be strings"},
		{`{check: [{that: "true"}, {that: args.n < 1, else: too many}]}`, `{"n": 1}`, failed, "too many"},
		{`{check: args.n < 1}`, `{"n": 1}`, failed, "requires that args.n < 1"},
		{`{check: args.n < 1}`, `{}`, failed, "no such key: n"},
		{`{check: args.n}`, `{"n": 1}`, failed, "not true or false"},
		{`{check: now.getHours() < 12}`, `{}`, failed, "requires"},
		{`{check: 'args.a.all(x, args.a.all(y, x == y))'}`, `{"a": [` + strings.Repeat("1,", 999) + `1]}`, failed, "cost limit"},
		{`{fill: {a: 1 / args.n}, check: [args.a > 0, {that: args.n > 0, else: order some}]}`, `{"n": 0}`, failed, "order some"},
		{`{fill: {a: 1 / args.n}, check: args.a > 0}`, `{"n": 0}`, invalid, "division by zero"},
		{`{key: args.k}`, `{}`, invalid, "the key"},
		{`{key: args.k}`, `{"k": null}`, invalid, "is null"},
		{`{key: args.s}`, long, refusal.TooLarge, "4 KiB"},
		{priced, `{"q": 1}`, invalid, "no such key: p"},
		{priced, `{"p": null, "q": 1}`, invalid, "not a number"},
		{priced, `{"p": "1,000", "q": 1}`, invalid, "not an amount"},
		{priced, `{"p": -1, "q": 1}`, invalid, "negative"},
		{priced, `{"p": 1, "q": -1}`, invalid, "zero or more"},
		{priced, `{"p": 0.005, "q": 2}`, invalid, "finer"},
		{priced, `{"p": 0.01, "q": 0.5}`, invalid, "finer"},
		{priced, `{"p": 1e21, "q": 1}`, invalid, "too large"},
		{priced, `{"p": "90071992547409.91", "q": 2}`, invalid, "too large"},
		{priced, `{"p": 42949672.96, "q": 4294967296}`, invalid, "too large"},
		{`{cost: {price_minor: args.p}}`, `{"p": 12.5}`, invalid, "finer"},
		{`{cost: {price_minor: args.p}}`, `{"p": -1}`, invalid, "zero or more"},
	} {
		t.Run(c.detail, func(t *testing.T) {
			_, err := withTool(t, c.tool).Prepare(intent(t, "t", c.arguments), products(t), noon)
			requireRefusal(t, err, c.code, c.detail)
		})
	}
}

func TestCost(t *testing.T) {
	for _, c := range []struct {
		tool, arguments string
		want            events.Amount
	}{
		{`{}`, `{}`, 0},
		{`{cost: {price: 90071992547409.91}}`, `{}`, events.MaxAmount},
		{`{cost: {price: args.p, quantity: 3}}`, `{"p": 19.99}`, 5997},
		{`{cost: {price: args.p}}`, `{"p": 0.29}`, 29},
		{`{cost: {price: args.p}}`, `{"p": 12}`, 1200},
		{`{cost: {price: args.p}}`, `{"p": "12.50"}`, 1250},
		{`{cost: {price_minor: "1250", quantity: args.kg}}`, `{"kg": 1.1}`, 1375},
		{`{fill: {cents: 2.0}, cost: {price_minor: args.cents * 3}}`, `{}`, 6},
	} {
		assert.Equal(t, c.want, prepare(t, withTool(t, c.tool), "t", c.arguments).Amount, c.tool)
	}
}

func TestExpressions(t *testing.T) {
	for _, expression := range []string{
		`type(args.n) == int && args.n % 2 == 0`,
		`args.n > 5.5 && args.x < 2 && 1 < 1.5 && args.n == 6.0`,
		`tool == "t" && agent.upperAscii() == "BUYER"`,
		`now.getHours("Asia/Tokyo") == 21`,
		`args.none == null && has(args.m.a) && !has(args.m.z) && "a" in args.m`,
		`args.m == {"a": 1, "b": 2, "c": 3, "d": 4} && {"a": 1, "b": 2, "c": 3, "d": 4} == args.m`,
		`args.m.map(k, k).join() == "abcd"`,
		`{"d": 1, "c": 1, "b": 1, "a": args.n}.filter(k, true).join() == "abcd"`,
		`["SKU-VANILLA"].all(s, record("products", s).on_hand == 2)`,
	} {
		p := withTool(t, "{check: '"+expression+"'}")
		for range 20 { // maps would otherwise be walked at random
			prepare(t, p, "t", `{"n": 6.0, "x": 1.5, "none": null, "m": {"d": 4, "c": 3, "b": 2, "a": 1}}`)
		}
	}
}

func TestDescribe(t *testing.T) {
	describe := func(tool, arguments string) string {
		p := withTool(t, tool)
		return p.Describe(prepare(t, p, "t", arguments), products(t))
	}
	assert.Equal(t, `Vanilla: {{tool}} [1.5,null] 2.`,
		describe(`{fill: {n: 2}, describe: '{{ record("products", "SKU-VANILLA").name }}: {{args.s}} {{args.l}} {{args.n}}.'}`, `{"s": "{{tool}}", "l": [1.5, null]}`))
	assert.Equal(t, "Call t", describe(`{}`, `{}`))
	assert.Equal(t, "Call t", describe(`{describe: "Buy {{args.absent}}"}`, `{}`))
	long := describe(`{describe: "{{args.s}}"}`, `{"s": "`+strings.Repeat("é", 2001)+`"}`)
	assert.Equal(t, 2000, utf8.RuneCountInString(long))
	assert.True(t, strings.HasSuffix(long, "é… [cut]"))
}

func BenchmarkPrepareAndJudge(b *testing.B) {
	p, i, records := parse(b, string(shop.Policy)), intent(b, "order_stock", sixVanilla), products(b)
	p.CheckShape(i)
	b.ReportAllocs()
	for b.Loop() {
		pr, err := p.Prepare(i, records, noon)
		if err != nil || p.Judge(pr, records, noon).Effect != policy.Allow {
			b.Fatal("the order was not allowed", err)
		}
	}
}

func BenchmarkCheckOverTheLongestList(b *testing.B) {
	p := withTool(b, `{check: 'args.a.all(x, x > 0)'}`)
	i := intent(b, "t", `{"a": [`+strings.Repeat("1,", 60_000)+`1]}`)
	for b.Loop() {
		_, err := p.Prepare(i, nil, noon)
		require.NoError(b, err)
	}
}
