package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func denying(tool, when string) []byte {
	return []byte("operators: [lucy]\ntools: {Write: {private: [content, old]}, Bash: {}, 'mail_*': {private: content}, mail_list: {}, 'read_*': {}}\n" +
		"rules:\n  - {name: r, effect: deny, " + tool + " when: '" + when + "'}\n")
}

func TestAnExpressionThatNeedsAPrivateValueIsRefused(t *testing.T) {
	for _, when := range []string{
		`args.content.contains("example.org")`, `args["content"].startsWith("x")`, `size(args.content) > 9`, `args.content > 5`, `args.content`,
		`"example.org".contains(args.content)`, `args.content.to == "x"`, `has(args.content.to)`, `"x" in args.content`, `args.content[0] == 1`,
		`args.content == "secret"`, `"" != args.content`, `args.content in ["a", "b"]`, `"a" in [args.content]`, `args.content == null`,
		`args.content == "a" + "b"`, `args.content == agent`, `args == {"content": "x"}`, `args.content in {"a": 1}`,
		`args.exists(k, args[k].contains("x"))`, `[args.content].exists(c, c.contains("x"))`, `[args].exists(a, a.content == "x")`,
		`(args.path + args.content).contains("x")`, `(true ? args.content : "").matches("x")`, `"%s".format([args]).contains("x")`,
		`dyn(args).content.contains("x")`, `.args.content.contains("x")`, `args.content.exists(line, line == "x")`,
		`tool == "Write" && args.content.contains("x")`, `tool == "Bash" || args.content.contains("x")`,
	} {
		_, err := policy.ParseNew(denying("", when))
		assert.Equal(t, refusal.InvalidPolicy, refusal.CodeOf(err), when)
		assert.ErrorContains(t, err, "line 4: ", when)
		assert.ErrorContains(t, err, "private in the tool Write", when)
	}
	for _, entry := range []string{
		`check: 'args.a.contains("x")'`, `check: [{that: 'args.copy.contains("x")'}], fill: {copy: args.a}`, `fill: {n: size(args.a)}`,
		`cost: {price: args.a}`, `cost: {price: 1, quantity: size(args.a)}`, `key: args.a.lowerAscii()`,
		`pin: {kind: k, name: args.a.id}`, `describe: "Write {{size(args.a)}} bytes"`,
	} {
		_, err := policy.ParseNew([]byte("ceiling: 5\ntools: {t: {private: a, " + entry + "}}"))
		assert.ErrorContains(t, err, "sees only its hash", entry)
	}
}

func TestAHashMayBeComparedOrPassedOn(t *testing.T) {
	for when, warnings := range map[string]int{
		`has(args.content) && "old" in args && size(args) > 1`: 0, `tool == "Write" && args.content == args.old`: 0, `args.path.contains("x")`: 0,
		`args.content in ["hmac-sha256:00"]`: 0, `args.exists(k, k.startsWith("x"))`: 0, `tool in ["Bash"] && args.content.contains("x")`: 0,
		"args.path" + strings.Repeat("[0]", 100): 0,
		`args.content == record("k", "n").hash`:  1, `args.content == args.path`: 1, `record("k", args.content).banned`: 1,
	} {
		p, err := policy.ParseNew(denying("", when))
		require.NoError(t, err, when)
		assert.Len(t, p.Warnings, warnings, when)
	}
	require.NoError(t, withTool(t, `{private: a, key: '[args.a, args.b + args.a]', fill: {copy: args.a}, describe: "{{args.a}} {{args}}"}`).Installable())
}

func TestOnlyTheToolsThatARuleReachesAreFlawed(t *testing.T) {
	for tool, want := range map[string]string{
		"": "Write mail_send", "tool: Bash,": "", "tool: mail_list,": "", "tool: 'read_*',": "",
		"tool: 'W*',": "Write", "tool: mail_send,": "mail_send", "tool: '*_send',": "mail_send",
	} {
		p, err := policy.Parse(denying(tool, `args.content.contains("x")`))
		require.NoError(t, err)
		var flawed []string
		for _, name := range []string{"Write", "Bash", "mail_send", "mail_list", "read_file", "unknown"} {
			if p.Flaw(name) != nil {
				flawed = append(flawed, name)
			}
		}
		assert.Equal(t, want, strings.Join(flawed, " "), tool)
		assert.Equal(t, want == "", p.Installable() == nil, tool)
	}
}

func TestAPatternThatRE2LacksIsNamedBeforeItIsCut(t *testing.T) {
	long := strings.Repeat("[A-Za-z0-9_+.-]", 20)
	for pattern, reason := range map[string]string{
		`^(?![.])` + long: "lookahead", long + `(?=a)`: "lookahead", long + `(?<!a)`: "lookbehind", long + `(a)\1`: "backreference",
		long + `\u00e9`: `\x{00e9}`, long + `(`: "missing closing )",
	} {
		for _, schema := range []string{`{properties: {a: {pattern: '%'}}}`, `{patternProperties: {'%': {}}}`} {
			_, err := policy.Parse([]byte("tools: {t: {schema: " + strings.Replace(schema, "%", pattern, 1) + "}}"))
			requireRefusal(t, err, refusal.InvalidPolicy, reason)
		}
	}
}

func TestAnAccentApartFromItsLetterIsRefused(t *testing.T) {
	_, err := policy.ParseNew(denying("", "args.sku == \"cafe\u0301\""))
	requireRefusal(t, err, refusal.InvalidPolicy, "line 4: this text is not in Unicode's composed form")
	for _, file := range [][]byte{denying("", `args.sku == "caf\u00e9" || args.sku == "cafe\u0301"`), denying("message: cafe\u0301,", "true")} {
		_, err = policy.ParseNew(append(file, "# cafe\u0301"...))
		require.NoError(t, err)
	}
}
