package shell_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/shell"
)

const unread = "\n# Some of this line could not be read."

var concealments = map[string]string{
	"cat > a <<EOF\nBODY\nBODY\nEOF\nls":                   "cat > a <<EOF\n(private)\nEOF\nls",
	"cat <<'EOF' | wc\nBODY $(BODY)\nEOF":                  "cat <<'EOF' | wc\n(private)\nEOF",
	"cat <<-EOF\n\tBODY\n\tEOF\n":                          "cat <<-EOF\n(private)\n\tEOF\n",
	"cat <<A <<'B'\nBODY\nA\nBODY\nB":                      "cat <<A <<'B'\n(private)\nA\n(private)\nB",
	"cat <<E\n$BODY `date` ${a:-BODY$(rm x)}\nE":           "cat <<E\n(private) `date` $(rm x)\nE",
	"cat <<E\n$(cat <<F\nBODY\nF\n) BODY\nE":               "cat <<E\n(private) $(cat <<F\n(private)\nF\n)\nE",
	"git commit -m \"$(cat <<'E'\nit's BODY (é\nE\n)\"":    "git commit -m \"$(cat <<'E'\n(private)\nE\n)\"",
	"a=`cat <<E\nBODY\nE\n`":                               "a=`cat <<E\n(private)\nE\n`",
	"while read a; do b; done <<E\nBODY\nE":                "while read a; do b; done <<E\n(private)\nE",
	"sudo bash -c \"cat <<'E'\nBODY\nE\"":                  "sudo bash -c 'cat <<'\\''E'\\''\n(private)\nE'",
	"ssh box 'cat <<E\nBODY\nE'":                           "ssh box 'cat <<E\n(private)\nE'",
	"sh -c \"cat <<E\nBODY $(id)\nE\"":                     "sh -c 'cat <<E\n(private)\nE'\"\n${_} $(id)\"",
	"cat <<E\nBODY\r\nE\nls":                               "cat <<E\n(private)\nE\nls" + unread,
	"cat <<E\nBODY\nE\nrm x\ncat <<F\nBODY":                "cat <<E\n(private)\nE\nrm x\ncat <<F\n(private)" + unread,
	"cat <<E\nBODY ` BODY\nE":                              "cat <<E\n(private)" + unread,
	"cat <<E\n" + strings.Repeat("BODY\n", 9000) + "E\nls": "cat <<E\n(private)" + unread,
	"cat <<E\nBODY" + strings.Repeat("(", 3000) + "\nE":    "cat <<E\n(private)" + unread,
}

func TestOnlyTheBodiesOfHereDocumentsAreConcealed(t *testing.T) {
	for line, want := range concealments {
		got, found := shell.Conceal(line)
		assert.True(t, found)
		assert.Equal(t, want, got)
	}
	for _, line := range []string{"ls", "echo $((1 << 2))\nls", "git commit -m 'a << b\nc'", "cat <<< a\nls", "cat <<E\nE", "cat <<E"} {
		got, found := shell.Conceal(line)
		assert.False(t, found, line)
		assert.Equal(t, line, got)
	}
}

// A concealed line is never wholly settled, and if it can be read it keeps each plain command.
func FuzzConceal(f *testing.F) {
	for line := range concealments {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		concealed, found := shell.Conceal(line)
		if !found {
			return
		}
		kept := shell.ParseConcealed(concealed)
		require.True(t, slices.ContainsFunc(kept, func(c *shell.Command) bool { return c.Unsettled != "" }))
		if strings.HasSuffix(concealed, unread) {
			return
		}
		for _, c := range shell.Parse(line) {
			if c.Unsettled == "" && !strings.Contains(c.Text, "<<") {
				require.True(t, slices.ContainsFunc(kept, func(k *shell.Command) bool { return slices.Equal(k.Words, c.Words) }), "%q is lost from %q", c.Text, concealed)
			}
		}
	})
}
