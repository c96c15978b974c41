package hook

import (
	"regexp"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// timeoutMargin is Claude Code's timeout less the wait for a person: far more
// than answerTime and unwindTime together.
const timeoutMargin = 30 * time.Second

var plainWord = regexp.MustCompile(`^[\w/.:@+-]+$`)

type matcher struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int    `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

// Settings returns the part of Claude Code's settings.json that runs a command
// line, which waits so long for a person, for every tool.
func Settings(commandLine []string, wait time.Duration) ([]byte, error) {
	after := handler{Type: "command", Command: shellLine(commandLine), Timeout: int(timeoutMargin.Seconds())}
	// The shell and onFailure deny where the program cannot: if it is missing or killed.
	before := handler{Type: "command", Command: after.Command + " || exit 2", Timeout: int((wait + timeoutMargin).Seconds()), OnFailure: "block"}
	var settings struct {
		Hooks struct{ PreToolUse, PostToolUse, PostToolUseFailure []matcher } `json:"hooks"`
	}
	settings.Hooks.PreToolUse = []matcher{{"*", []handler{before}}}
	settings.Hooks.PostToolUse = []matcher{{"*", []handler{after}}}
	settings.Hooks.PostToolUseFailure = settings.Hooks.PostToolUse
	return json.Marshal(settings, jsontext.WithIndent("  "))
}

func shellLine(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		if quoted[i] = word; !plainWord.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
