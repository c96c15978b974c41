package hook

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const (
	exitProceed = 0
	exitDeny    = 2

	maxMessageBytes = 4000 // fits a pipe's buffer, so that writing one never blocks
)

// output is what Claude Code reads from a hook.
type output struct {
	Decision decision `json:"hookSpecificOutput,omitzero"`
	// Warning is shown to the user, and stops nothing.
	Warning string `json:"systemMessage,omitempty"`
}

type decision struct {
	Event string `json:"hookEventName"`
	// Permission skips Claude Code's own prompt. Without it, Claude Code asks as it would have.
	Permission string `json:"permissionDecision,omitempty"`
	Reason     string `json:"permissionDecisionReason,omitempty"`
	// UpdatedInput replaces the whole of the tool's input.
	UpdatedInput events.JSON `json:"updatedInput,omitzero"`
	// Context is shown to the model.
	Context string `json:"additionalContext,omitempty"`
}

func (c claudeCode) print(out output) error {
	line, err := json.Marshal(out)
	if err == nil {
		_, err = c.stdout.Write(append(line, '\n'))
	}
	return err
}

func (c claudeCode) allow(a allowance) error {
	allowed := decision{Event: preToolUse, UpdatedInput: a.input, Context: shorten(a.notice)}
	if a.skipPrompt {
		allowed.Permission, allowed.Reason = "allow", "Countersign order "+a.order+" is approved."
	}
	return c.print(output{Decision: allowed})
}

// deny uses the exit code, which holds whatever else is on standard output.
// Claude Code gives the model what is on standard error.
func (c claudeCode) deny(message string) (code int, err error) {
	_, err = fmt.Fprintln(c.stderr, shorten(safetext.Text(message)))
	return exitDeny, err
}

func (c claudeCode) warn(message string) int {
	_ = c.print(output{Warning: shorten(safetext.Text(message))})
	return exitProceed
}

func shorten(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	return fmt.Sprintf("%s… [%d more bytes]", strings.ToValidUTF8(message[:maxMessageBytes], ""), len(message)-maxMessageBytes)
}
