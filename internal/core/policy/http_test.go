package policy_test

import (
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// sentTo is a policy whose one tool, t, goes to an http destination.
func sentTo(t testing.TB, destination, tool string) *policy.Policy {
	t.Helper()
	return parse(t, "destinations: {d: {protocol: http, url: 'https://a.example/v1/?key=${KEY}', "+destination+"}}\ntools: {t: {destination: d, "+tool+"}}")
}

func TestTarget(t *testing.T) {
	p := sentTo(t, `headers: {x-api-key: "${KEY}"}`, `method: patch, path: "/{args.z}/n-{args.n}.{args.a}/{order}/{args.z}/", fill: {a: 'true'}`)
	assert.Equal(t, events.Target{
		Destination: "d", Protocol: "http", Method: "PATCH", Encoding: "json", InPath: []string{"a", "n", "z"},
		URL:     "https://a.example/v1/..%2Fa%20b/n-0.0000001.true/{order}/..%2Fa%20b/?key=${KEY}",
		Headers: map[string]string{"X-Api-Key": "${KEY}"},
	}, prepare(t, p, "t", `{"z": "../a b", "n": 1e-7}`).Target)
}

func TestArgumentStaysInItsSegment(t *testing.T) {
	p := sentTo(t, "", `path: "/c/{args.a}{args.b}/r"`)
	pieces := rapid.SampledFrom([]string{"/", "..", "?x=1", "#", ";", "${KEY}", "{order}", "{args.b}", `\`, "\r\n", "%2e", " ", "+", "é"})
	rapid.Check(t, func(rt *rapid.T) {
		value := "v" + strings.Join(rapid.SliceOfN(pieces, 0, 8).Draw(rt, "pieces"), "")
		arguments, err := json.Marshal(map[string]string{"a": value, "b": "."})
		require.NoError(rt, err)
		found := regexp.MustCompile(`^https://a\.example/v1/c/([-\w.~%]+)/r\?key=\$\{KEY\}$`).FindStringSubmatch(prepare(t, p, "t", string(arguments)).Target.URL)
		require.NotNil(rt, found)
		plain, err := url.PathUnescape(found[1])
		require.NoError(rt, err)
		require.Equal(rt, value+".", plain)
	})
}

func TestUnfitPathArguments(t *testing.T) {
	for path, values := range map[string][]string{
		"/{args.a}":          {`""`, `"."`, `".."`, `null`, `[1]`, `{}`},
		"/{args.a}{args.a}":  {`"."`},
		"/%2e{args.a};v=1/x": {`"."`},
		"/{args.missing}":    {`"x"`},
	} {
		for _, value := range values {
			_, err := sentTo(t, "", `path: "`+path+`"`).Prepare(intent(t, "t", `{"a": `+value+`}`), nil, noon)
			requireRefusal(t, err, refusal.InvalidArguments, "this goes in the address")
		}
	}
	_, err := sentTo(t, "", `path: "/{args.a}"`).Prepare(intent(t, "t", `{"a": "`+strings.Repeat("x", 8000)+`"}`), nil, noon)
	requireRefusal(t, err, refusal.InvalidArguments, "shorten a")
}

func TestPayload(t *testing.T) {
	const arguments = `{"id": "x", "n": 1e21, "a": [{"c": 1.5e-7}, true], "m": {"b": "<&= é"}}`
	const form = "a%5B0%5D%5Bc%5D=0.00000015&a%5B1%5D=true&m%5Bb%5D=%3C%26%3D+%C3%A9&n=1000000000000000000000"
	for _, c := range []struct {
		destination, tool string
		want              [3]string
	}{
		{"", "", [3]string{"", string(canonical(t, arguments)), "application/json"}},
		{"", `path: "/{args.id}"`, [3]string{"", `{"a":[{"c":1.5e-7},true],"m":{"b":"<&= é"},"n":1e+21}`, "application/json"}},
		{"encoding: form", `path: "/{args.id}"`, [3]string{"", form, "application/x-www-form-urlencoded"}},
		{"", `path: "/{args.id}", method: GET`, [3]string{form}},
		{"", `path: "/{args.id}", method: DELETE`, [3]string{form}},
	} {
		pr := prepare(t, sentTo(t, c.destination, c.tool), "t", arguments)
		query, body, contentType, err := policy.Payload(pr.Target, pr.Arguments)
		require.NoError(t, err)
		assert.Equal(t, c.want, [3]string{query, body, contentType})
	}
}

func TestFormsRefuseWhatTheyCannotHold(t *testing.T) {
	for arguments, at := range map[string]string{
		`{"a": null}`: "/a", `{"a": [1, []]}`: "/a/1", `{"a": {"b": {}}}`: "/a/b", `{"a": {"": 1}}`: "/a/", `{"a[b]": 1}`: "/a[b]", `{"Key": {"x": 1}}`: "/Key",
	} {
		for _, p := range []*policy.Policy{sentTo(t, "encoding: form", ""), sentTo(t, "", "method: HEAD")} {
			_, err := p.Prepare(intent(t, "t", arguments), nil, noon)
			requireRefusal(t, err, refusal.InvalidArguments, "at "+at+":")
		}
		prepare(t, sentTo(t, "", ""), "t", arguments)
	}
	swelling := `{"` + strings.Repeat("k", 50_000) + `": [` + strings.Repeat("1,", 30_000) + `1]}`
	_, err := sentTo(t, "encoding: form", "").Prepare(intent(t, "t", swelling), nil, noon)
	requireRefusal(t, err, refusal.TooLarge, "as a form")
}

func TestRead(t *testing.T) {
	p := sentTo(t, `confirmed_when: 'response.body.ok && response.status == 200', reference: response.body.id,
  rejected_when: 'response.body == "no" && response.headers["x-final"] == "a, b"'`, "")
	for body, want := range map[string]policy.Reading{
		`{"ok": true, "id": "re_1"}`:                 {Confirms: policy.True, Rejects: policy.False, Reference: "re_1"},
		`{"ok": false, "id": 9007199254740993}`:      {Confirms: policy.False, Rejects: policy.False, Reference: "9007199254740993"},
		`{"id": 18446744073709551615}`:               {Confirms: policy.Failed, Rejects: policy.False, Reference: "18446744073709551615"},
		`{"id": 123456789012345678901234567890}`:     {Confirms: policy.Failed, Rejects: policy.False, Reference: "123456789012345678901234567890"},
		`{"ok": false, "ok": true}`:                  {Confirms: policy.Failed, Rejects: policy.False},
		`{"ok": true, "id": null}`:                   {Confirms: policy.True, Rejects: policy.False},
		`{"id": "` + strings.Repeat("x", 513) + `"}`: {Confirms: policy.Failed, Rejects: policy.False},
		`no`: {Confirms: policy.Failed, Rejects: policy.True},
	} {
		assert.Equal(t, want, p.Read("d", 200, map[string][]string{"X-Final": {"a", "b"}}, []byte(body)), body)
	}
	assert.Equal(t, policy.Reading{}, sentTo(t, "", "").Read("d", 200, nil, nil))
	assert.Equal(t, policy.Reading{Reference: "201"}, sentTo(t, "reference: response.status", "").Read("d", 201, nil, nil))
	assert.Equal(t, policy.Reading{Confirms: policy.Failed, Rejects: policy.Failed}, p.Read("gone", 200, nil, nil))
}
