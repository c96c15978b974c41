package mcpgateway

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-ledger/countersign/events"
)

// toolCall is all that a tools/call may hold.
type toolCall struct {
	Name      string         `json:"name"`
	Arguments jsontext.Value `json:"arguments"`
	Meta      object         `json:"_meta,omitzero"`
	// InputResponses and RequestState go on with a call that asked for input.
	InputResponses object `json:"inputResponses,omitzero"`
	RequestState   string `json:"requestState,omitzero"`
	// Task is read only to be refused.
	Task object `json:"task,omitzero"`
}

// readCall refuses whatever the gateway and the upstream could read differently.
func readCall(r *jsonrpc.Request) (call toolCall, err error) {
	if r.Method != methodCallTool {
		return call, fmt.Errorf("the method must be spelled %s", methodCallTool)
	}
	if err := json.Unmarshal(r.Params, &call, json.RejectUnknownMembers(true)); err != nil {
		return call, fmt.Errorf("its params may hold only name, arguments and _meta, each spelled so and given once (%w)", err)
	}
	switch {
	case call.Name == "":
		return call, errors.New("it names no tool")
	case call.Task != nil:
		return call, errors.New("the outcome of a task cannot be followed; make the call without `task`")
	case call.InputResponses != nil && call.RequestState == "":
		return call, errors.New("inputResponses needs the requestState of the result that asked for them")
	case call.Arguments == nil || call.Arguments.Kind() == 'n':
		call.Arguments = jsontext.Value("{}")
	}
	return call, nil
}

// canonicalArguments returns a call's arguments, or a fault that its model can mend.
// The parameters are those that the tool was listed with.
func (c toolCall) canonicalArguments(parameters []string) (events.JSON, error) {
	var arguments object
	if json.Unmarshal(c.Arguments, &arguments) != nil {
		return "", errors.New("they must be a JSON object")
	}
	// A schema excuses this argument, and rules trust it, because a hook adds it.
	if arguments["_cwd"] != nil {
		return "", errors.New("_cwd is kept for a hook's working directory; leave it out")
	}
	// A server that ignores case could take the value that no rule looked at.
	seen := map[string]string{}
	for name := range arguments {
		folded := foldCase(name)
		if other, twice := seen[folded]; twice {
			return "", fmt.Errorf("%q and %q differ only in case; give one", min(name, other), max(name, other))
		}
		seen[folded] = name
	}
	for _, parameter := range parameters {
		if name, given := seen[foldCase(parameter)]; given && !slices.Contains(parameters, name) {
			return "", fmt.Errorf("%q must be spelled %q", name, parameter)
		}
	}
	return events.Canonical(c.Arguments)
}

func foldCase(name string) string { return strings.ToLower(strings.ToUpper(name)) }

// callKey is equal for calls to the same tool with the same arguments.
func callKey(tool string, arguments events.JSON) string {
	return events.Hash(encode([]string{tool, string(arguments)}))
}
