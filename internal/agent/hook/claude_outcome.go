package hook

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
)

// outcome confirms only a call that has finished well. One that failed may have
// done part of its work, and no hook hears how one in the background ends.
func (in input) outcome() events.Status {
	if in.Event != postToolUse && in.Event != postToolUseFailure {
		return ""
	}
	if in.Event == postToolUseFailure || in.unfinished() {
		return events.StatusUnknown
	}
	return events.StatusConfirmed
}

// unfinished reads the answer and not the call, since a timeout or the user can
// also move a command to the background.
func (in input) unfinished() bool {
	var answer struct {
		BackgroundTask any `json:"backgroundTaskId"`
		Interrupted    any `json:"interrupted"`
		Status         any `json:"status"`
	}
	_ = json.Unmarshal(in.ToolResponse, &answer, jsontext.AllowInvalidUTF8(true)) // many tools answer with no object
	return answer.BackgroundTask != nil || answer.Interrupted == true ||
		answer.Status == "async_launched" || answer.Status == "remote_launched" || in.Tool == "Monitor"
}
