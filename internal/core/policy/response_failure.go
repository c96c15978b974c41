package policy

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
)

// The fields by which APIs report a failure under a 2xx, in lower case and with no "_" or "-".
var (
	successFields = strings.Fields("ok success succeeded successful issuccess")
	errorFields   = strings.Fields("error errors err errcode errorcode errormessage haserrors iserror usererrors failed fault")
	statusFields  = strings.Fields("status statuscode result state outcome")
	failedWords   = strings.Fields("error failed failure fail declined denied rejected refused")
	pendingWords  = strings.Fields("pending processing inprogress queued requiresaction requiresconfirmation requirespaymentmethod")
	emptyWords    = []string{"", "0", "false", "no", "none", "null", "ok", "success"}
	separators    = strings.NewReplacer("_", "", "-", "")
)

// StatesSuccess reports whether a destination has a confirmed_when.
func (p *Policy) StatesSuccess(destination string) bool {
	return p.destinations[destination].confirms != nil
}

// SignOfFailure names a field of a JSON body that says that the request
// failed or has yet to succeed, or is empty. The name is from a fixed list, so it may be logged.
func SignOfFailure(body []byte) string { return signIn(readBody(body), 0) }

// signIn looks at the body, or each item of one that is a list. Deeper fields
// may describe other things, but for the errors of a GraphQL mutation.
func signIn(value any, depth int) string {
	switch v := value.(type) {
	case []any:
		for _, item := range v {
			if sign := signIn(item, depth); sign != "" {
				return sign
			}
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			name := separators.Replace(strings.ToLower(key))
			if (depth == 0 || name == "usererrors") && showsFailure(name, v[key]) {
				return name
			}
			if depth == 0 && name == "data" || depth == 1 {
				if sign := signIn(v[key], depth+1); sign != "" {
					return sign
				}
			}
		}
	}
	return ""
}

func showsFailure(name string, value any) bool {
	text, _ := scalarText(value)
	text = strings.ToLower(text)
	switch {
	case slices.Contains(successFields, name):
		return text == "false" || text == "0" || text == "no"
	case slices.Contains(statusFields, name):
		code, err := json.Number(text).Int64()
		return text == "false" || slices.Contains(failedWords, text) || slices.Contains(pendingWords, separators.Replace(text)) ||
			err == nil && code >= 400 && code < 600
	case !slices.Contains(errorFields, name):
		return false
	}
	switch v := value.(type) {
	case []any:
		return len(v) > 0
	case map[string]any:
		return len(v) > 0
	}
	return !slices.Contains(emptyWords, text)
}

// RulesOnStatus reports whether a destination's rejected_when was written with
// an HTTP status in mind: it names that status, or tests a range of them.
func (p *Policy) RulesOnStatus(destination string, status int) bool {
	outline := p.destinations[destination].rejects.outline()
	return outline != nil && speaksOf(outline, status)
}

func speaksOf(e ast.Expr, status int) bool {
	if named := comparedWith(e, isStatus); len(named) > 0 {
		return slices.ContainsFunc(named, func(literal ast.Expr) bool { return literal.AsLiteral().Equal(types.Int(status)) == types.True })
	}
	return isStatus(e) || slices.ContainsFunc(operands(e), func(part ast.Expr) bool { return speaksOf(part, status) })
}

func isStatus(e ast.Expr) bool {
	return e.AsSelect().FieldName() == "status" && isName(e.AsSelect().Operand(), "response")
}
