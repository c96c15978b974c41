package policy_test

import (
	"encoding/binary"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/examples/shop"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func inUTF16(text string, order binary.AppendByteOrder) string {
	var file []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		file = order.AppendUint16(file, unit)
	}
	return string(file)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := string(shop.Policy)
	var tree map[string]any
	require.NoError(t, yaml.Unmarshal(shop.Policy, &tree))
	tabbed, err := json.Marshal(tree, jsontext.WithIndent("\t"))
	require.NoError(t, err)
	swap := func(old, replacement string) string {
		require.Contains(t, clean, old)
		return strings.Replace(clean, old, replacement, 1)
	}
	want := parse(t, clean)
	for name, file := range map[string]string{
		"byte-order mark":  "\uFEFF" + clean,
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"UTF-16 LE":        inUTF16("\uFEFF# 🍦\n"+clean, binary.LittleEndian),
		"UTF-16 BE":        inUTF16("\uFEFF"+clean, binary.BigEndian),
		"JSON with tabs":   "\t" + string(tabbed),
		"document markers": "---\n" + clean + "---\n",
		"whole amount":     swap("25.00", "25"),
		"quoted amount":    swap("25.00", `"25.00"`),
		"lower case":       swap("USD", "usd"),
		"upper case":       swap("effect: allow", "effect: ALLOW"),
		"single operator":  swap("[lucy]", "lucy"),
		"yes":              swap("idempotent: true", "idempotent: yes"),
		"days":             clean + "question_ttl: 1d\n",
		"merge keys":       swap("    timeout: 3s", "    <<: [&a {timeout: 3s, idempotent: false}, *a, {timeout: 9s}]"),
	} {
		t.Run(name, func(t *testing.T) {
			for _, p := range []*policy.Policy{parse(t, file), parse(t, parse(t, file).Source)} {
				assert.Equal(t, want.Limits, p.Limits)
				assert.Equal(t, want.QuestionTTL, p.QuestionTTL)
				timing, _ := p.Timing("lucy-local")
				assert.Equal(t, policy.Timing{Timeout: 3 * time.Second, KeysLastFor: 23 * time.Hour}, timing)
				pr := prepare(t, p, "order_stock", sixVanilla)
				assert.Equal(t, prepare(t, want, "order_stock", sixVanilla).Digest, pr.Digest)
				assert.Equal(t, "Order 6 × SKU-VANILLA", p.Describe(pr, nil))
				assert.Equal(t, policy.Allow, p.Judge(pr, nil, noon).Effect)
			}
		})
	}
}

func TestJSONSurrogatePairs(t *testing.T) {
	assert.Equal(t, []string{"🍦"}, parse(t, `{"operators": ["\ud83c\udf66"]}`).Limits.Operators)
}

func TestAmountsAreExact(t *testing.T) {
	for file, want := range map[string]events.Amount{
		"ceiling: 90071992547409.91":     events.MaxAmount,
		`{"ceiling": 90071992547409.91}`: events.MaxAmount,
		"ceiling: 1500\ncurrency: JPY":   1500,
		"ceiling: 1.234\ncurrency: KWD":  1234,
	} {
		assert.Equal(t, want, parse(t, file).Limits.Ceiling, file)
	}
}

func TestDefaults(t *testing.T) {
	p := parse(t, "destinations:\n  d: {protocol: receipt, url: 'https://s.example/?id={order}'}\nrules:\ntools:\n  t:\n")
	assert.Equal(t, events.Limits{Currency: "USD", Operators: []string{}}, p.Limits)
	assert.Equal(t, 24*time.Hour, p.QuestionTTL)
	assert.Equal(t, time.Hour, p.ApprovalTTL)
	timing, found := p.Timing("d")
	assert.True(t, found)
	assert.Equal(t, policy.Timing{Timeout: 10 * time.Second}, timing)
	_, found = p.Timing("other")
	assert.False(t, found)
}

func TestReadsClock(t *testing.T) {
	assert.False(t, withTool(t, `{check: 'args.now == "now"'}`).ReadsClock)
	assert.True(t, withTool(t, `{check: now.getHours() < 17}`).ReadsClock)
	assert.True(t, parse(t, `rules: [{name: r, effect: ask, when: now.getHours() < 9}]`).ReadsClock)
}

func TestStarterAsksAboutEverything(t *testing.T) {
	for _, operator := range []string{"lucy", "null", "007", `o'"\#:,]`, "zoë"} {
		p := parse(t, string(policy.Starter(operator)))
		assert.Equal(t, events.Limits{Currency: "USD", Operators: []string{operator}}, p.Limits)
		assert.Equal(t, policy.Ask, p.Judge(prepare(t, p, "anything", `{}`), nil, noon).Effect)
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"250ms": 250 * time.Millisecond, "1h30m": 90 * time.Minute, "1.5d": 36 * time.Hour, "1w1d1h": 193 * time.Hour,
	} {
		got, err := policy.ParseDuration(text)
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, text := range []string{"", "0", "0s", "-1h", "30", "1y", "1h 30m", "d", "99999w", "15000w15000w"} {
		_, err := policy.ParseDuration(text)
		assert.Error(t, err, text)
	}
}

type badFile struct {
	file string
	line int
	fix  string
}

func badFiles() []badFile {
	tool := func(entry string) string { return "ceiling: 9\ntools:\n  t:\n    " + entry }
	rule := func(entry string) string {
		return "tools: {order: {}}\nrules:\n  - {name: r, effect: ask, " + entry + "}"
	}
	url := func(address string) string { return "destinations:\n  d:\n    protocol: receipt\n    url: " + address }
	http := func(entry string) string {
		return "destinations:\n  d: {protocol: http, url: 'https://s.example', " + entry + "}"
	}
	sent := func(entry string) string { return http("") + "\ntools:\n  t: {destination: d, " + entry + "}" }
	budget := func(entry string) string { return "budgets:\n- {name: b, limit: 1, " + entry + "}" }
	manyBudgets := "budgets:"
	for i := range 101 {
		manyBudgets += fmt.Sprintf("\n- {name: b%d, limit: 1}", i)
	}
	bomb := "a0: &a0 [x, x, x, x]"
	for i := range 20 {
		bomb += fmt.Sprintf(", a%d: &a%[1]d [*a%d, *a%[2]d, *a%[2]d]", i+1, i)
	}
	return []badFile{
		{"# nothing\n", 1, "empty"},
		{strings.Repeat("#", 256<<10+1), 1, "256 KiB"},
		{"ceiling: 1\n# caf\xe9", 2, "UTF-8"},
		{inUTF16("ceiling: 1", binary.LittleEndian), 1, "UTF-8"},
		{inUTF16("\uFEFFceiling: 1\n#", binary.LittleEndian) + "\x00\xd8a\x00", 2, "UTF-8"},
		{"tools:\n\tt: {}", 2, "indent with spaces"},
		{"```yaml\nceiling: 1\n```", 1, "remove the ```"},
		{"currency:\u00a0USD\nceiling: 1", 2, "on line 1, replace the non-breaking"},
		{rule("when: tool == “order”"), 3, "curly quote"},
		{"- ceiling: 1", 1, "keys and values"},
		{"ceiling: 1\n---\nceiling: 2", 2, "second document"},
		{"ceiling: 1\nceiling: 2", 2, "already given on line 1"},
		{"{\n\t\"ceiling\": 1,\n\t\"ceiling\": 2}", 3, "already given on line 2"},
		{"ceiling: 1\ntools: *t", 2, "no anchor"},
		{"tools: &t {t: *t}", 1, "contains itself"},
		{"{" + bomb + "}", 1, "expands"},
		{"tools: {<<: 1}", 1, "merges"},
		{"\nceilling: 1", 2, `did you mean "ceiling"?`},
		{"colour: red", 1, "use one of approval_ttl"},
		{"currency: dollars", 1, "ISO 4217"},
		{"ceiling: 1,000", 1, "separators"},
		{"ceiling: 1_000", 1, "separators"},
		{"ceiling: 1.000", 1, "thousands"},
		{"ceiling: 010", 1, "leading zero"},
		{"ceiling: 0x10", 1, "not an amount"},
		{"ceiling: 0.001", 1, "finer"},
		{"ceiling: -1", 1, "negative"},
		{"ceiling: 0", 1, "more than zero"},
		{"ceiling:", 1, "no value"},
		{"ceiling: [1]", 1, "single value"},
		{"ceiling: 5\nautomatic_limit: 5.01", 2, "5.00 or less"},
		{"operators: lucy, omar", 1, "[one, two]"},
		{"operators:\n- lucy\n- lucy", 3, "twice"},
		{"approval_ttl: 25h", 1, "the most is 24h"},
		{"question_ttl: 60", 1, "its unit"},
		{rule("over: 1,000"), 3, "splits a number"},
		{rule("message: sorry, no mint"), 3, "holds a comma"},
		{rule("over: 5, up_to: 5"), 3, "no amount can match"},
		{rule("tool: oder"), 3, `did you mean "order"?`},
		{rule("tool: 'buy*'"), 3, "no entry under tools"},
		{rule("agent: []"), 3, "names nothing"},
		{rule("agent: 'a['"), 3, "not a valid glob"},
		{rule("when: "), 3, "no value"},
		{rule("when: ! args.safe"), 3, "leading !"},
		{rule("when: &a ! args.safe"), 3, "leading !"},
		{rule("when: !args.safe && true"), 3, "quotes"},
		{rule("when: amount_minor + 1"), 3, "true or false"},
		{rule("when: amount > 1"), 3, "amount_minor"},
		{rule("when: arg.x"), 3, "did you mean args?"},
		{rule("when: args.x =="), 3, "not a valid CEL"},
		{rule("when: tool > 1"), 3, "no matching overload"},
		{rule(`when: 'tool.matches("(")'`), 3, "not a valid CEL"},
		{rule("message: " + strings.Repeat("x", 1001)), 3, "too long"},
		{"rules:\n- {name: r, effect: alow}", 2, `did you mean "allow"?`},
		{"rules:\n- {name: r}", 2, "no effect"},
		{"rules:\n- {effect: ask}", 2, "no name"},
		{"rules:\n- {name: r, effect: ask}\n- {name: r, effect: deny}", 3, "line 2"},
		{url("ftp://s.example/{order}"), 4, "http or https"},
		{url("https://{order}.example/"), 4, "http or https"},
		{url("https://s.example:99999/{order}"), 4, "http or https"},
		{url("https://s.example/orders"), 4, "must hold {order}"},
		{url("https://s.example/#{order}"), 4, "never sent"},
		{url("https://me:pw@s.example/{order}"), 4, "password"},
		{url("https://s.example/{order}/{sku}"), 4, "only placeholder"},
		{url("https://s.example/{order}\n    idempotent: maybe"), 5, "true or false"},
		{url("https://s.example/{order}\n    idempotent_for: 1h"), 2, "idempotent: true"},
		{url("https://s.example/{order}\n    timeout: 2h"), 5, "the most is 1h"},
		{url("https://s.example/{order}\ntools: {t: {destination: D}}"), 5, `did you mean "d"?`},
		{"destinations:\n  d: {protocol: receipt}", 2, "no url"},
		{"destinations:\n  d: {protocol: carrier}", 2, "use one of http, receipt"},
		{manyBudgets, 102, "more than 100 budgets"},
		{"budgets: {name: b}", 1, "no limit"},
		{budget("") + "\n- {name: b, limit: 2}", 3, "also named"},
		{budget("period: daily"), 2, "day"},
		{budget("zone: UTC"), 2, "without a period"},
		{budget("period: day, zone: Local"), 2, "IANA"},
		{budget("period: day, zone: localtime"), 2, "IANA"},
		{budget("period: day, zone: Europe/Londn"), 2, "IANA"},
		{budget("tool: buy"), 2, "no entry under tools"},
		{rule("approvers: 0"), 3, "whole number"},
		{rule("approvers: 1.5"), 3, "whole number"},
		{rule("from: []"), 3, "names nobody"},
		{rule("from: lucie") + "\noperators: lucy", 3, `did you mean "lucy"?`},
		{rule("from: lucy, approvers: 2") + "\noperators: [lucy, omar]", 3, "from names 1"},
		{"rules: {name: r, effect: allow, approvers: 1}", 1, "ask rules only"},
		{url("https://${HOST}/{order}"), 4, "write out the host"},
		{url("https://s.example${REST}/{order}"), 4, "write out the host"},
		{url("https://s.example/{order}?k=${1}"), 4, "${NAME}"},
		{url("https://s.example/${order}"), 4, "could be a secret"},
		{url("https://s.example/{order}\n    encoding: form"), 5, "http protocol only"},
		{http("headers: {if-match: x}"), 2, "sets If-Match itself"},
		{http("headers: {a b: x}"), 2, "not a header's name"},
		{http("headers: {a: x, A: y}"), 2, "already given"},
		{http(`headers: {a: "x\ny"}`), 2, "line break"},
		{http(`headers: {a: "${A-B}"}`), 2, "${NAME}"},
		{http("confirmed_when: response.stauts == 200"), 2, "use response.status"},
		{http("rejected_when: args.x"), 2, "use response.status"},
		{http("confirmed_when: response.status"), 2, "true or false"},
		{sent("method: GET IT"), 4, "not an HTTP method"},
		{sent("path: '/a?b=1'"), 4, "destination's url"},
		{sent("path: '/${KEY}'"), 4, "no secret"},
		{sent("path: '/{id}'"), 4, "{args.NAME}"},
		{sent("path: '/%{args.a}'"), 4, "percent-escape"},
		{sent("path: /a/../b"), 4, "a part of the path"},
		{sent("path: 'https://s.example/a'"), 4, "a part of the path"},
		{sent("path: '/{args.a}', private: a"), 4, "is private"},
		{tool("path: /a"), 4, "protocol is http"},
		{tool("ask_if_repeated: 1h"), 3, "no key"},
		{tool("pin: {kind: jobs}"), 4, "no name"},
		{tool("private: a\n    fill: {A: 1}"), 4, "cannot be private"},
		{tool("private: args.a"), 4, "bare name"},
		{tool("private: contnt\n    schema: {additionalProperties: false, properties: {content: {}}}"), 4, `did you mean "content"?`},
		{"tools:\n  a/b: {}", 2, "not a name"},
		{"tools:\n  t:\n    cost: {price: 1}", 3, "needs a ceiling"},
		{tool("cost: {quantity: 1}"), 4, "exactly one"},
		{tool("cost: {price: 1, price_minor: 100}"), 4, "exactly one"},
		{tool("cost: {price: 0.001}"), 4, "finer"},
		{tool("cost: {price_minor: 12.5}"), 4, "finer"},
		{tool("cost: {price: 1, quantity: -1}"), 4, "no sign"},
		{tool("cost: {price: true}"), 4, "a number"},
		{tool("check: {else: no}"), 4, "no that"},
		{tool("check: amount_minor > 0"), 4, "only to rules"},
		{tool("key: string(now)"), 4, "only to checks and rules"},
		{tool(`key: record("products")`), 4, "a kind and a name"},
		{tool("fill: {currency: USD}"), 4, `'"text"'`},
		{tool("fill: {version: 2026-10-12}"), 4, "subtraction"},
		{tool("fill: {rate: 0.12345678901234567891}"), 4, "exactly"},
		{tool("describe: Buy {{args.sku"), 4, "never closed"},
		{tool("describe: Buy {{sku}}"), 4, "args.sku"},
		{tool("describe: {{args.sku}}"), 4, "quotes"},
		{tool("schema:\n      properties:\n        n: {maximun: 1}"), 6, `did you mean "maximum"?`},
		{tool("schema:\n      allOf:\n      - {type: integr}"), 6, "at /allOf/0/type"},
		{tool("schema: {maximum: 010}"), 4, "ambiguous"},
		{tool("schema: {$ref: other.json}"), 4, "cannot refer"},
		{tool("schema: {$ref: 'https://s.example/schema'}"), 4, "cannot refer"},
		{tool("schema: {$schema: 'https://s.example/schema'}"), 4, "not valid"},
		{tool("schema: {$ref: '#/$defs/none'}"), 4, "not valid"},
	}
}

func TestBadFilesAreRefusedWithLineAndFix(t *testing.T) {
	for _, bad := range badFiles() {
		t.Run(bad.fix, func(t *testing.T) {
			_, err := policy.Parse([]byte(bad.file))
			requireRefusal(t, err, refusal.InvalidPolicy, bad.fix)
			require.ErrorContains(t, err, fmt.Sprintf("invalid_policy: line %d: ", bad.line))
		})
	}
}

func FuzzParse(f *testing.F) {
	f.Add(shop.Policy)
	f.Add(policy.Starter("lucy"))
	for _, bad := range badFiles() {
		if len(bad.file) < 200 {
			f.Add([]byte(bad.file))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		p, err := policy.Parse(file)
		if err != nil {
			require.Regexp(t, `^invalid_policy: line [1-9][0-9]*: `, err.Error())
			require.True(t, utf8.ValidString(err.Error()))
			return
		}
		again := parse(t, p.Source)
		require.Equal(t, p.Source, again.Source)
		require.Equal(t, p.Limits, again.Limits)
		if pr, err := p.Prepare(intent(t, "order_stock", sixVanilla), products(t), noon); err == nil {
			require.NotEmpty(t, p.Describe(pr, nil))
			require.Equal(t, p.Judge(pr, nil, noon), again.Judge(pr, nil, noon))
		}
	})
}
