package httpapi

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// Where a parameter travels, in OpenAPI's words.
const (
	inPath   = "path"
	inQuery  = "query"
	inHeader = "header"
)

// param is a value in a request's path, query or headers.
type param struct {
	in, name    string
	description string
	// kind is a JSON Schema type: a string if left out.
	kind     string
	required bool
}

func (x *exchange) text(p param) string {
	switch p.in {
	case inPath:
		return x.r.PathValue(p.name)
	case inHeader:
		return x.r.Header.Get(p.name)
	}
	return x.query.Get(p.name)
}

// integer is 0 for a parameter that is absent; readQuery has checked the rest.
func (x *exchange) integer(p param) int {
	number, _ := strconv.Atoi(x.text(p))
	return number
}

func (x *exchange) boolean(p param) bool { return x.text(p) == "true" }

// readQuery is strict, since a misspelt filter would otherwise select everything.
func readQuery(r *http.Request, params []param) (query url.Values, err error) {
	if r.URL.RawQuery != "" {
		if query, err = url.ParseQuery(r.URL.RawQuery); err != nil {
			return nil, refusal.New(refusal.InvalidRequest,
				"The query cannot be read. Percent-encode its values, and put & between them.")
		}
		if err := checkQueryNames(query, params); err != nil {
			return nil, err
		}
	}
	for _, p := range params {
		if p.in != inQuery {
			continue
		}
		if fault := p.fault(query[p.name]); fault != "" {
			return nil, refusal.New(refusal.InvalidRequest, "The query parameter %q %s.", p.name, fault)
		}
	}
	return query, nil
}

func checkQueryNames(query url.Values, params []param) error {
	var known []string
	for _, p := range params {
		if p.in == inQuery {
			known = append(known, p.name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return wire.RefuseUnknownName("query parameter", name, known)
		}
	}
	return nil
}

func (p param) fault(values []string) string {
	switch {
	case len(values) > 1:
		return "appears twice. Give it once"
	case len(values) == 0 || values[0] == "" && p.kind == "":
		if p.required {
			return "is missing. Add it"
		}
	case p.kind == "boolean" && values[0] != "true" && values[0] != "false":
		return "must be true or false"
	case p.kind == "integer":
		if _, err := strconv.ParseUint(values[0], 10, 31); err != nil {
			return "must be a whole number such as 50, and not negative"
		}
	}
	return ""
}
