package inbox

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const invoicePolicy = `{ceiling: 1, operators: [lucy], tools: {invoice: {fill: {seller: '"us"'}, schema: {
  type: object, required: [to, lines], additionalProperties: false,
  $defs: {line: {type: object, required: [sku, price], properties: {
    sku: {type: string, minLength: 1}, price: {type: number, exclusiveMinimum: 0}, parts: {type: array, items: {$ref: "#/$defs/line"}}}}},
  properties: {
    to: {type: object, required: [name], properties: {name: {type: string}, floor: {type: integer, maximum: 50}}},
    lines: {type: array, minItems: 1, items: {$ref: "#/$defs/line"}},
    memo: {anyOf: [{type: string, maxLength: 5}, {type: "null"}]},
    speed: {enum: [slow, fast, 3]}, urgent: {type: boolean}, seller: {type: string}}}}}}`

const invoice = `{"lines":[{"price":1.5,"sku":"a"},{"price":2,"sku":"b"}],"memo":null,"to":{"name":"Ann"}}`

func invoiceForm(t testing.TB) policy.Form {
	rules, err := policy.Parse([]byte(invoicePolicy))
	require.NoError(t, err)
	return rules.FormOf("invoice")
}

var control = regexp.MustCompile(`(?s)<input (?:type="hidden" )?name="(\w+)" value="([^"]*)"|<textarea name="(\w+)"[^>]*>\n([^<]*)|<select name="(\w+)".*?<option value="([^"]*)" selected`)

// sent renders a form, and returns what a browser would post of it.
func sent(t testing.TB, form editForm) url.Values {
	var page strings.Builder
	require.NoError(t, templates(nil)["order"].ExecuteTemplate(&page, "edit-fields", form))
	posted := url.Values{}
	for _, c := range control.FindAllStringSubmatch(page.String(), -1) {
		value := strings.NewReplacer("\r\n", "\r\n", "\r", "\r\n", "\n", "\r\n").Replace(html.UnescapeString(c[2] + c[4] + c[6]))
		posted.Add(c[1]+c[3]+c[5], value)
	}
	return posted
}

// typedIn gives the invoice's form with a value typed at each path. The value "-" removes an item.
func typedIn(t *testing.T, typed map[string]string) editForm {
	form, err := newEditForm(invoice, invoiceForm(t), false)
	require.NoError(t, err)
	posted := sent(t, form)
	require.NotContains(t, posted["key"], "/seller")
	for key, value := range typed {
		require.Contains(t, posted["key"], key)
		if value == "-" {
			posted.Add("remove", key)
		} else {
			posted["value"][slices.Index(posted["key"], key)] = value
		}
	}
	return typedEditForm(posted, invoiceForm(t))
}

func FuzzAnUntouchedFormGivesBackTheOrder(f *testing.F) {
	for _, seed := range []string{
		invoice, `{}`, `{"lines":[],"to":{},"speed":3,"urgent":false,"memo":""}`, `{"speed":"other","to":7,"lines":[null,{"parts":[]}]}`,
		`{"a/b":{"":[[],{}," "]},"0":"\nx\n","crlf":"a\r\nb\r\n","mixed":"a\r\nb\n","cr":"a\rb","hidden":"\u202e\u0000","t":"true"}`,
		`{"n":[1.234,1000,1e21,1e-7,-0.5,100.125],"deep":[[[[[[[1]]]]]]]}`, `{"many":[` + strings.Repeat("1,", 300) + `1]}`,
	} {
		f.Add(seed)
	}
	schemas := []policy.Form{{}, invoiceForm(f)}
	f.Fuzz(func(t *testing.T, written string) {
		intent, err := events.Canonical([]byte(written))
		if err != nil || intent[0] != '{' {
			t.Skip()
		}
		for _, schema := range schemas {
			form, err := newEditForm(intent, schema, false)
			require.NoError(t, err)
			arguments, err := typedEditForm(sent(t, form), policy.Form{}).arguments()
			require.NoError(t, err)
			back, err := events.Canonical([]byte(arguments))
			require.NoError(t, err)
			require.Equal(t, intent, back)
		}
	})
}

func TestNestedFieldsAreChangedAddedAndRemoved(t *testing.T) {
	form := typedIn(t, map[string]string{
		"/lines/0": "-", "/lines/1/price": "6,50", "/lines/2/sku": "c", "/lines/2/price": "1 200", "/to/name": "Ann\r\nLee", "/speed": `"fast"`, "/urgent": "true", "/memo": "hi",
	})
	arguments, err := form.arguments()
	require.NoError(t, err)
	assert.JSONEq(t, `{"lines":[{"price":6.5,"sku":"b"},{"price":1200,"sku":"c"}],"memo":"hi","to":{"name":"Ann\nLee"},"speed":"fast","urgent":true}`, string(arguments))
}

func TestEachProblemStandsBesideItsFieldInPlainWords(t *testing.T) {
	for _, c := range []struct{ typed, want map[string]string }{
		{map[string]string{"/lines/0/price": "1,200", "/to/floor": "2nd"}, map[string]string{"/lines/0/price": "1,200 could mean 1200 or 1.2. Write the one that you mean.", "/to/floor": "Enter a number, such as 6 or 6.50, with no unit or symbol."}},
		{map[string]string{"/lines/0": "-", "/lines/1/price": "0", "/lines/2/sku": "c"}, map[string]string{"/lines/1/price": "Enter more than 0.", "/lines/2/price": "This cannot be left out."}},
		{map[string]string{"/lines/0": "-", "/lines/1": "-", "/memo": "too long"}, map[string]string{"/lines": "This list needs at least 1, and has 0.", "/memo": "Shorten this from 8 characters to 5."}},
		{map[string]string{"/to/floor": "6,50", "/lines/0/sku": ""}, map[string]string{"/to/floor": "Enter a whole number.", "/lines/0/sku": "This cannot be empty."}},
		{map[string]string{"/lines/1/price": "3"}, map[string]string{"/lines/1/price": "That is more than is owed."}},
	} {
		form := typedIn(t, c.typed)
		assert.Equal(t, errEditMarked.Detail, form.explain(refusal.New(refusal.CheckFailed, "That is more than is owed."), invoiceForm(t), invoice).Detail)
		got := map[string]string{}
		for _, in := range form.Root.all() {
			if in.Problem != "" {
				got[in.Key] = in.Problem
			}
		}
		assert.Equal(t, c.want, got)
		assert.Empty(t, form.Problems)
		again := sent(t, form)
		for key, value := range c.typed {
			assert.True(t, value == "-" || again["value"][slices.Index(again["key"], key)] == value, "%s is kept", key)
		}
	}
}

func TestADocumentsProblemsNameTheirPlace(t *testing.T) {
	for document, want := range map[string]string{
		"{\n\"to\": {}\n\"lines\": []}": "near line 3", `{"to": {"name": "a"}, "lines": [{"sku": "a", "price": 1}], "x": 1}`: "x: The tool takes no such field.",
	} {
		form := editForm{Document: document}
		assert.Equal(t, errEditMarked.Detail, form.explain(refusal.New(refusal.InvalidArguments, "at /: something"), invoiceForm(t), invoice).Detail)
		require.Len(t, form.Problems, 1)
		assert.Contains(t, form.Problems[0], want)
	}
}
