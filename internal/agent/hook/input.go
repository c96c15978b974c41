package hook

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
)

const (
	preToolUse         = "PreToolUse"
	postToolUse        = "PostToolUse"
	postToolUseFailure = "PostToolUseFailure"

	cwdArgument   = "_cwd"
	maxInputBytes = 64 << 20 // the input after a call holds all of the tool's output
)

// input is what the hook needs of Claude Code's message.
type input struct {
	Event     string      `json:"hook_event_name"`
	Session   string      `json:"session_id"`
	Cwd       string      `json:"cwd"`
	Tool      string      `json:"tool_name"`
	ToolInput events.JSON `json:"tool_input"`
	ToolUse   string      `json:"tool_use_id"`
	// ToolResponse comes after a call, in a shape that is the tool's own.
	ToolResponse jsontext.Value `json:"tool_response"`
}

// readInput returns, even with an error, the fields that came before the fault.
func readInput(stdin io.Reader) (in input, err error) {
	limited := &io.LimitedReader{R: stdin, N: maxInputBytes}
	// A tool's output may be cut in mid-character. Its input is checked exactly, later.
	err = json.UnmarshalRead(limited, &in, jsontext.AllowInvalidUTF8(true))
	switch {
	case limited.N == 0:
		return in, fmt.Errorf("the input is larger than %d MiB", maxInputBytes>>20)
	case err != nil:
		return in, fmt.Errorf("the input is not the JSON object that Claude Code sends a hook: %w", err)
	case in.Event != preToolUse && in.Event != postToolUse && in.Event != postToolUseFailure:
		return in, fmt.Errorf("the event is %.40q; install the hook only as `countersign hook --print-settings` shows", in.Event)
	case in.Session == "" || in.ToolUse == "":
		return in, errors.New("the input has no session_id or no tool_use_id; update Claude Code")
	}
	return in, nil
}

// members splits a JSON object into its values, each exact and canonical.
func members(value events.JSON) (found map[string]events.JSON, err error) {
	if value, err = events.Canonical([]byte(value)); err != nil {
		return nil, err
	}
	if json.Unmarshal([]byte(value), &found) != nil || found == nil {
		return nil, errors.New("it is not a JSON object")
	}
	return found, nil
}

// arguments are the tool's input and the directory in which it would run.
func (in input) arguments() (map[string]events.JSON, error) {
	arguments, err := members(in.ToolInput)
	switch {
	case err != nil:
		return nil, fmt.Errorf("tool_input: %w", err)
	case arguments[cwdArgument] != "":
		return nil, errors.New("the tool's input has the key " + cwdArgument + ", which is kept for the working directory; leave it out")
	case in.Cwd == "" || strings.ContainsRune(in.Cwd, utf8.RuneError):
		return nil, errors.New("the input's cwd is missing or is not valid UTF-8; work in another directory")
	}
	cwd, err := json.Marshal(in.Cwd)
	arguments[cwdArgument] = events.JSON(cwd)
	return arguments, err
}
