package hook

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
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

func (h *Hook) print(out output) error {
	line, err := json.Marshal(out)
	if err == nil {
		_, err = h.Stdout.Write(append(line, '\n'))
	}
	return err
}

// deny uses the exit code, which holds whatever else is on standard output.
// Claude Code gives the model what is on standard error.
func (h *Hook) deny(err error) int {
	message := err.Error()
	sent, wasSent := errors.AsType[*sentError](err)
	if !wasSent && !errors.As(err, new(*client.PendingError)) && !errors.As(err, new(*client.NotRunError)) {
		message = "Not run: Countersign could not approve this call: " + message
	}
	if _, err := fmt.Fprintln(h.Stderr, shorten(safetext.Text(message))); err == nil && wasSent && sent.closed {
		sent.name.forget()
	}
	return exitDeny
}

func (h *Hook) warn(err error) int {
	_ = h.print(output{Warning: shorten("Countersign could not record what came of a call, so its order will become UNKNOWN: " + safetext.Text(err.Error()))})
	return exitProceed
}

func shorten(message string) string {
	if len(message) <= maxMessageBytes {
		return message
	}
	return fmt.Sprintf("%s… [%d more bytes]", strings.ToValidUTF8(message[:maxMessageBytes], ""), len(message)-maxMessageBytes)
}
