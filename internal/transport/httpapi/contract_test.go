package httpapi_test

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

// contract is the OpenAPI document that a server gave.
type contract struct {
	Paths map[string]map[string]operation `json:"paths"`

	routes   *http.ServeMux
	compiler *jsonschema.Compiler
}

type operation struct {
	Summary    string                `json:"summary"`
	Security   []map[string][]string `json:"security"`
	Parameters []parameter           `json:"parameters"`
	Responses  map[string]struct {
		Description string         `json:"description"`
		Headers     map[string]any `json:"headers"`
		Content     map[string]any `json:"content"`
	} `json:"responses"`
}

type parameter struct {
	Name        string `json:"name"`
	In          string `json:"in"`
	Description string `json:"description"`
}

func readContract(t *testing.T, url string) *contract {
	t.Helper()
	response, err := patient.Get(url + "/openapi.json")
	require.NoError(t, err)
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)

	c := &contract{routes: http.NewServeMux(), compiler: jsonschema.NewCompiler()}
	require.NoError(t, json.Unmarshal(body, c))
	c.compiler.AssertFormat()
	require.NoError(t, c.compiler.AddResource("urn:openapi", parse(t, body)))
	for path, operations := range c.Paths {
		for method := range operations {
			c.routes.Handle(strings.ToUpper(method)+" "+path, http.NotFoundHandler())
		}
	}
	return c
}

func parse(t *testing.T, body []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
	require.NoError(t, err)
	return value
}

func (c *contract) schema(t *testing.T, tokens ...string) *jsonschema.Schema {
	t.Helper()
	var pointer jsontext.Pointer
	for _, token := range tokens {
		pointer = pointer.AppendToken(token)
	}
	schema, err := c.compiler.Compile("urn:openapi#" + string(pointer))
	require.NoError(t, err)
	return schema
}

// check fails on a status, code, header or body that the document does not give.
func (c *contract) check(t *testing.T, request *http.Request, got reply) {
	t.Helper()
	_, pattern := c.routes.Handler(request)
	method, path, known := strings.Cut(pattern, " ")
	if !known || request.Method == http.MethodHead {
		return
	}
	method, status, media := strings.ToLower(method), strconv.Itoa(got.status), got.header.Get("Content-Type")
	response, documented := c.Paths[path][method].Responses[status]
	require.True(t, documented, "%s answered %s: %s", pattern, status, got.body)
	for name := range response.Headers {
		require.NotEmpty(t, got.header.Get(name), "%s answered %s without %s", pattern, status, name)
	}
	if got.status >= 400 {
		require.Contains(t, response.Description, "`"+as[client.Problem](t, got).Code+"`", pattern)
	}
	if len(response.Content) > 0 {
		require.Contains(t, response.Content, media)
	}
	if strings.HasSuffix(media, "json") {
		require.NoError(t, c.schema(t, "paths", path, method, "responses", status, "content", media, "schema").Validate(parse(t, got.body)))
	}
}

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

func TestDocument(t *testing.T) {
	s := openShop(t)

	t.Run("describes every operation and parameter", func(t *testing.T) {
		for path, operations := range s.contract.Paths {
			for _, op := range operations {
				assert.NotEmpty(t, op.Summary, path)
				unnamed := path
				for _, p := range op.Parameters {
					assert.NotEmpty(t, p.Description, "%s %s", path, p.Name)
					if p.In == "path" {
						assert.Contains(t, path, "{"+p.Name+"}")
						unnamed = strings.Replace(unnamed, "{"+p.Name+"}", "", 1)
					}
				}
				assert.NotRegexp(t, wildcard, unnamed)
				for _, response := range op.Responses {
					assert.NotRegexp(t, `^$|: \.`, response.Description, path)
					codes := strings.Split(response.Description, "\n")
					assert.Len(t, slices.Compact(slices.Sorted(slices.Values(codes))), len(codes), path)
				}
			}
		}
	})

	t.Run("says which operations need a token", func(t *testing.T) {
		var public []string
		for path, operations := range s.contract.Paths {
			for method, op := range operations {
				got := s.call(t, "", strings.ToUpper(method)+" "+wildcard.ReplaceAllString(path, "x"), "", "Via", "1.1 proxy")
				if len(op.Security) > 0 {
					got.refused(t, 401, "unauthenticated")
					continue
				}
				got.is(t, 200)
				public = append(public, path)
			}
		}
		assert.ElementsMatch(t, []string{"/healthz", "/readyz", "/openapi.json", "/policy.schema.json"}, public)
	})

	t.Run("is as strict about an intent as the server", func(t *testing.T) {
		intent := s.contract.schema(t, "paths", "/v1/orders", "post", "requestBody", "content", "application/json", "schema")
		assert.NoError(t, intent.Validate(parse(t, []byte(vanilla("monday", 1)))))
		assert.NoError(t, intent.Validate(parse(t, []byte(`{"work": "w", "tool": "t", "arguments": {}, "note": null}`))))
		for _, bad := range []string{
			`{"work": "w", "tool": "t"}`,
			`{"work": null, "tool": "t", "arguments": {}}`,
			`{"work": "w", "tool": "t", "arguments": "{}"}`,
			`{"work": "w", "tool": "t", "arguments": {}, "status": "APPROVED"}`,
		} {
			assert.Error(t, intent.Validate(parse(t, []byte(bad))), bad)
		}
	})
}
