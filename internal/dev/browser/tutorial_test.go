//go:build browser

package browser

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// instruction matches each thing that the tutorial tells its reader to do or to expect.
var instruction = regexp.MustCompile("(?s)" + strings.Join([]string{
	`\*\*(?P<terminal>\w+)'s terminal\*\*`,
	"Save this as `(?P<file>[^`]+)`.*?```\\w+\n(?P<content>.*?)```",
	"```sh\n(?P<commands>.*?)```\\s*(?P<running>Leave it running)?",
	"```text\n(?P<output>.*?)\n```",
	`(?P<link>Open the link)`,
	`shows\s+\*\*(?P<shown>[^*]+)\*\*`,
	`[Pp]ress\s+\*\*(?P<button>[^*]+)\*\*`,
	`\]\(images/(?P<picture>[^)]+)\)`,
}, "|"))

// TestTheTutorialAsWritten changes two things, so as to disturb nothing on this
// machine: the tutorial's folder is a temporary one, and its port a free one.
func TestTheTutorialAsWritten(t *testing.T) {
	t.Parallel()
	const clone, usualOrigin = "../../..", "http://127.0.0.1:8420"
	page, err := os.ReadFile(clone + "/docs/tutorial.md")
	require.NoError(t, err)
	folder := filepath.Join(t.TempDir(), "refunds")
	here := strings.NewReplacer("~/refunds", folder, "countersign serve", "countersign serve --listen 127.0.0.1:0")

	var (
		terminals = map[string]*terminal{}
		current   *terminal
		browser   *tab
		origin    string
		blocks    int
		pressed   []string
	)
	for _, found := range instruction.FindAllStringSubmatch(here.Replace(string(page)), -1) {
		part := func(name string) string { return found[instruction.SubexpIndex(name)] }
		blocks += strings.Count(found[0], "```")
		switch {
		case part("terminal") != "":
			if terminals[part("terminal")] == nil {
				terminals[part("terminal")] = openTerminal(t, clone, "COUNTERSIGN_URL="+origin, "COUNTERSIGN_TOKEN=", "PYTHONPATH=")
			}
			current = terminals[part("terminal")]
		case part("file") != "":
			require.NoError(t, os.WriteFile(filepath.Join(folder, part("file")), []byte(part("content")), 0o644))
		case part("commands") != "":
			if current.start(part("commands")); part("running") == "" {
				current.finish()
			}
		case part("output") == "listening on "+usualOrigin:
			origin = strings.Fields(current.prints(`listening on \S+\n`))[2]
		case part("output") != "":
			current.prints("(?m)^" + strings.ReplaceAll(regexp.QuoteMeta(part("output")), "…", ".*") + "$")
			current.finish()
		case part("link") != "":
			browser = openTab(t, origin)
			browser.show(screen{width: 1000, height: 600}, "light")
			browser.visit(current.prints(`/login\?\S+`))
		case part("shown") != "":
			browser.sees(part("shown"))
		case part("button") != "":
			browser.click(buttons, part("button"))
			pressed = append(pressed, part("button"))
		case part("picture") != "":
			browser.photograph(part("picture"))
		}
	}
	assert.Equal(t, strings.Count(string(page), "```"), blocks, "the page has a block that the test did not follow")
	assert.Equal(t, []string{"Sign in", "Approve", "Decline"}, pressed)
}
