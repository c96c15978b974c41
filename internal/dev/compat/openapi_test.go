package compat_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

type schema struct {
	Ref        string             `json:"$ref"`
	Type       any                `json:"type"`
	Enum       []any              `json:"enum"`
	Items      *schema            `json:"items"`
	Properties map[string]*schema `json:"properties"`
	Required   []string           `json:"required"`
}

type body struct {
	Content map[string]struct {
		Schema *schema `json:"schema"`
	} `json:"content"`
}

type document struct {
	Paths map[string]map[string]struct {
		ID         string `json:"operationId"`
		Parameters []struct {
			In       string `json:"in"`
			Name     string `json:"name"`
			Required bool   `json:"required"`
		} `json:"parameters"`
		Request   body            `json:"requestBody"`
		Responses map[string]body `json:"responses"`
	} `json:"paths"`
	Components struct {
		Schemas map[string]*schema `json:"schemas"`
	} `json:"components"`
}

func TestTheHTTPAPIOnlyGrows(t *testing.T) {
	running := servertest.Start(t, "")
	var d document
	require.NoError(t, json.Unmarshal(get(t, running.URL()+"/openapi.json", ""), &d))

	var lines []string
	for path, methods := range d.Paths {
		for method, operation := range methods {
			route := strings.ToUpper(method) + " " + path
			var required []string
			for _, parameter := range operation.Parameters {
				if lines = append(lines, route+" "+parameter.In+" "+parameter.Name); parameter.Required {
					required = append(required, parameter.Name)
				}
			}
			lines = append(lines, fmt.Sprint(route, " is ", operation.ID, " and needs ", required))
			lines = append(lines, d.body(route+" takes", operation.Request, true)...)
			for status, response := range operation.Responses {
				lines = append(append(lines, route+" "+status), d.body(route+" "+status, response, false)...)
			}
		}
	}
	for name, s := range d.Components.Schemas {
		lines = append(lines, s.lines(name)...)
	}
	keepsPromises(t, "testdata/http.txt", lines)
}

// body gives what a request needs as one line, since needing more is a break.
func (d document) body(prefix string, b body, request bool) (lines []string) {
	for _, content := range b.Content {
		if s := content.Schema; s != nil && (request || strings.Contains(prefix, " 2")) {
			lines = append(lines, s.lines(prefix)...)
			if named := d.Components.Schemas[s.name()]; request && named != nil {
				lines = append(lines, fmt.Sprint(prefix, " at least ", slices.Sorted(slices.Values(named.Required))))
			}
		}
	}
	return lines
}

func (s *schema) name() string { return s.Ref[strings.LastIndex(s.Ref, "/")+1:] }

func (s *schema) lines(path string) []string {
	lines := []string{path + " " + cmp.Or(s.name(), fmt.Sprint(s.Type))}
	for _, value := range s.Enum {
		lines = append(lines, fmt.Sprint(path, " may be ", value))
	}
	for _, name := range s.Required {
		lines = append(lines, path+" always has "+name)
	}
	if s.Items != nil {
		lines = append(lines, s.Items.lines(path+"[]")...)
	}
	for name, property := range s.Properties {
		lines = append(lines, property.lines(path+"."+name)...)
	}
	return lines
}

func get(t *testing.T, url, token string) []byte {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s", answer)
	return answer
}
