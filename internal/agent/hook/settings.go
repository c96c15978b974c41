package hook

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	// timeoutMargin is the longest run less the wait for a person: far more than
	// answerTime and unwindTime together.
	timeoutMargin = 30 * time.Second
	// noTimeout is for a host that runs the tool when a hook times out. A hook
	// that is frozen then holds its call. In milliseconds, it fits 31 bits.
	noTimeout = 20 * 24 * time.Hour

	// denyOnFailure runs a program and its arguments, and denies where the program cannot: if
	// it is missing, empty or killed. It always says something, or two hosts would run the tool.
	// They would also if a signal ended the script itself, so it outlives those that it can.
	denyOnFailure = `trap : HUP INT QUIT TERM; ` +
		`[ -s "$0" ] || { echo "Not run: the Countersign hook $0 is missing." >&2; exit 2; }; ` +
		`"$0" "$@" || { echo "(Countersign hook: exit status $?)" >&2; exit 2; }`
)

var plainWord = regexp.MustCompile(`^[\w/.:@+-]+$`)

type matcher struct {
	Matcher string    `json:"matcher"`
	Hooks   []handler `json:"hooks"`
}

type handler struct {
	// Name is what Gemini CLI shows of a hook that denies, in place of its whole command.
	Name      string `json:"name,omitempty"`
	Type      string `json:"type"`
	Command   string `json:"command"`
	Timeout   int64  `json:"timeout"`
	OnFailure string `json:"onFailure,omitempty"`
}

// hooks holds a host's handlers, in a struct whose fields are the host's events.
type hooks struct {
	Version int `json:"version,omitzero"`
	Events  any `json:"hooks"`
}

func forEveryTool(h handler) []matcher {
	h.Type = "command"
	return []matcher{{"*", []handler{h}}}
}

func seconds(d time.Duration) int64 { return int64(d / time.Second) }

// Settings returns the part of the host's settings that runs a command, with these flags, for every tool.
func (f *Flags) Settings(command []string, url string) ([]byte, error) {
	host, err := hostNamed(f.host)
	if err != nil {
		return nil, err
	}
	line := append(slices.Clip(command), "--for", host.name, "--url", url, "--wait", f.wait.String())
	if f.replacePrompts {
		line = append(line, "--replace-prompts")
	}
	// A host may use its user's own shell, which need not know the script's syntax.
	before := append([]string{"/bin/sh", "-c", denyOnFailure}, line...)
	return json.Marshal(host.settings(shellLine(before), shellLine(line), f.wait+timeoutMargin), jsontext.WithIndent("  "))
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
