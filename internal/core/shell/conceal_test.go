package shell_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/shell"
)

const unread = "\n# Some of this line could not be read."

var conceal = shell.Concealment{}.Conceal

var concealments = map[string]string{
	"0<<E\n$(0\n)E":        "0<<E\n(private) $(0\n)\nE" + unread,
	"cat <<E\nBODY $(id)E": "cat <<E\n(private) $(id)\nE" + unread,
	"cat <<E\n$(id)E\nBODY\n${a}E\nBODY $(rm x)\nE\nls":     "cat <<E\n(private) $(id) $(rm x)\nE\nls" + unread,
	"cat <<-E\n`id`\tE\nBODY\n\tE\nls":                      "cat <<-E\n(private) `id`\n\tE\nls" + unread,
	"cat <<E\n$(id)E\nBODY '\nE\nrm x #'":                   "cat <<E\n(private) $(id)\nE\nrm x #'" + unread,
	"cat <<E\n$(id)E\nit's BODY\nE\nls":                     "cat <<E\n(private) $(id)\nE\nls" + unread,
	"cat <<E\n" + strings.Repeat("${a}E\nBODY\n", 20) + "E": "cat <<E\n(private)" + unread,
	"cat > a <<EOF\nBODY\nBODY\nEOF\nls":                    "cat > a <<EOF\n(private)\nEOF\nls",
	"cat <<'EOF' | wc\nBODY $(BODY)\nEOF":                   "cat <<'EOF' | wc\n(private)\nEOF",
	"cat <<-EOF\n\tBODY\n\tEOF\n":                           "cat <<-EOF\n(private)\n\tEOF\n",
	"cat <<A <<'B'\nBODY\nA\nBODY\nB":                       "cat <<A <<'B'\n(private)\nA\n(private)\nB",
	"cat <<E\n$BODY `date` ${a:-BODY$(rm x)}\nE":            "cat <<E\n(private) `date` $(rm x)\nE",
	"cat <<E\n$(cat <<F\nBODY\nF\n) BODY\nE":                "cat <<E\n(private) $(cat <<F\n(private)\nF\n)\nE",
	"git commit -m \"$(cat <<'E'\nit's BODY (é\nE\n)\"":     "git commit -m \"$(cat <<'E'\n(private)\nE\n)\"",
	"a=`cat <<E\nBODY\nE\n`":                                "a=`cat <<E\n(private)\nE\n`",
	"while read a; do b; done <<E\nBODY\nE":                 "while read a; do b; done <<E\n(private)\nE",
	"sudo bash -c \"cat <<'E'\nBODY\nE\"":                   "sudo bash -c 'cat <<'\\''E'\\''\n(private)\nE'",
	"ssh box 'cat <<E\nBODY\nE'":                            "ssh box 'cat <<E\n(private)\nE'",
	"sh -c \"cat <<E\nBODY $(id)\nE\"":                      "sh -c 'cat <<E\n(private)\nE'\"\n${_} $(id)\"",
	"cat <<E\nBODY\r\nE\nls":                                "cat <<E\n(private)\nE\nls" + unread,
	"cat <<E\nBODY\nE\nrm x\ncat <<F\nBODY":                 "cat <<E\n(private)\nE\nrm x\ncat <<F\n(private)" + unread,
	"cat <<E\nBODY ` BODY\nE":                               "cat <<E\n(private)" + unread,
	"cat <<E\n" + strings.Repeat("BODY\n", 9000) + "E\nls":  "cat <<E\n(private)" + unread,
	"cat <<E\nBODY" + strings.Repeat("(", 3000) + "\nE":     "cat <<E\n(private)" + unread,
}

// In these, P is what stands for text.
var handedTexts = map[string]string{
	"echo BODY > .env":                                                      "echo P > .env",
	"echo -n BODY 'BODY'  BODY | gh auth login":                             "echo -n P | gh auth login",
	"printf 'BODY %s\\n' BODY >> a; echo done":                              "printf P >> a; echo done",
	">a echo BODY 2>&1 BODY":                                                ">a echo P 2>&1 P",
	"echo BODY &> a":                                                        "echo P &> a",
	"echo BODY >&3":                                                         "echo P >&3",
	"a | echo BODY |& b | echo done":                                        "a | echo P |& b | echo done",
	"{ echo BODY; echo $'BODY\\n'; } > a":                                   "{ echo P; echo P; } > a",
	"for a in b; do echo BODY; done | wc":                                   "for a in b; do echo P; done | wc",
	"exec > a; echo BODY":                                                   "exec > a; echo P",
	"f() { echo BODY; }; f > a":                                             "f() { echo P; }; f > a",
	"login \"$(echo BODY)\" <(printf BODY)":                                 "login \"$(echo P)\" <(printf P)",
	"a=\"`echo BODY`\"":                                                     "a=\"`echo P`\"",
	"echo \"BODY $(rm x)\" BODY<(rm y) > a":                                 "echo P$(rm x) P<(rm y) > a",
	"echo \"$TOKEN\" ${a:-BODY} $(echo BODY) | b":                           "echo \"$TOKEN\" P $(echo P) | b",
	"sudo -u x env A=1 /bin/echo BODY > a":                                  "sudo -u x env A=1 /bin/echo P > a",
	"sudo sh -c 'echo BODY > a'":                                            "sudo sh -c 'echo P > a'",
	"bash -lc 'echo BODY' > a":                                              "bash -lc 'echo P' > a",
	"ssh box \"echo 'BODY' | b\"":                                           "ssh box 'echo P | b'",
	"ls | xargs -n1 echo -n BODY BODY > a":                                  "ls | xargs -n1 echo -n P > a",
	"docker exec -i c echo BODY | b":                                        "docker exec -i c echo P | b",
	"kubectl exec p -- /bin/printf BODY > a":                                "kubectl exec p -- /bin/printf P > a",
	"docker exec c sh -c 'echo BODY > a'":                                   "docker exec c sh -c 'echo P > a'",
	"ssh box echo BODY > a":                                                 "ssh box echo P > a",
	"ssh box echo BODY '>' a \\; rm x":                                      "ssh box echo P '>' a \\; rm x",
	"gh auth login <<< BODY\nls":                                            "gh auth login <<< P\nls",
	"cat <<<\"BODY\nBODY $(id)\" a":                                         "cat <<<P$(id) a",
	"cat <<E\n$(echo BODY)\nE":                                              "cat <<E\n(private) $(echo P)\nE",
	"echo BODY > a\nrm x\ncat <<E\n" + strings.Repeat("BODY\n", 9000) + "E": "echo P > a\nrm x\ncat <<E\n(private)" + unread,
	"ls\necho 'BODY > a":                                                    "ls\necho P" + unread,
	"cat <<< 'BODY\nBODY":                                                   "cat <<< P" + unread,
	"echo " + strings.Repeat("BODY ", 9000) + "| cat":                       "echo P" + unread,
}

func TestTextThatIsHandedOnIsConcealed(t *testing.T) {
	for line, want := range handedTexts {
		got, _ := conceal(line)
		assert.Equal(t, strings.ReplaceAll(want, "P", `$"(private)"`), got)
	}
	for _, line := range []string{
		"echo a", "ls | wc && echo a || printf b", "ls > a; echo b", "echo a >&2 2>/dev/null", "echo > a", `echo "" $a | b`,
		"grep echo a | wc", "sudo grep echo a > b", "sh -c 'echo a'", "ssh box echo a", "git commit -m 'echo a > b'", `cat <<< "$a"`,
		"env a=/echo rm a > b", "env -C echo rm a > b", "sudo -u $a echo rm > b", "$a/echo rm > b", "eval {'echo a > b;','rm x'}",
	} {
		_, found := conceal(line)
		assert.False(t, found, line)
	}
}

func TestTheCommandWithConcealedTextIsTheUnsettledOne(t *testing.T) {
	concealed, _ := conceal("cd a && echo b | wc")
	var why []string
	for _, c := range shell.ParseConcealed(concealed) {
		why = append(why, c.Unsettled)
	}
	assert.Equal(t, []string{"", "it hands on text that stays out of the log", ""}, why)
}

func TestOnlyTheBodiesOfHereDocumentsAreConcealed(t *testing.T) {
	for line, want := range concealments {
		got, found := conceal(line)
		assert.True(t, found)
		assert.Equal(t, want, got)
		got, _ = shell.Concealment{OnlyBodies: true}.Conceal(line)
		assert.Equal(t, want, got)
	}
	for _, line := range []string{"ls", "echo $((1 << 2))\nls", "git commit -m 'a << b\nc'", "cat <<E\nE", "cat <<E"} {
		got, found := conceal(line)
		assert.False(t, found, line)
		assert.Equal(t, line, got)
	}
}

var mayHandOn = regexp.MustCompile(`<<|echo|printf`)

func isUnsettled(c *shell.Command) bool { return c.Unsettled != "" }

// A concealed line is never wholly settled. If it can be read, leaving out its text keeps each plain command.
func FuzzConceal(f *testing.F) {
	for line := range concealments {
		f.Add(line)
	}
	for line := range handedTexts {
		f.Add(line)
	}
	for line := range credentials {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		if concealed, found := conceal(line); found {
			require.True(t, slices.ContainsFunc(shell.ParseConcealed(concealed), isUnsettled))
		}
		concealed, found := shell.Concealment{OnlyText: true}.Conceal(line)
		if !found {
			return
		}
		kept := shell.ParseConcealed(concealed)
		require.True(t, slices.ContainsFunc(kept, isUnsettled))
		if strings.HasSuffix(concealed, unread) {
			return
		}
		for _, c := range shell.Parse(line) {
			if c.Unsettled == "" && !mayHandOn.MatchString(c.Text) {
				require.True(t, slices.ContainsFunc(kept, func(k *shell.Command) bool { return slices.Equal(k.Words, c.Words) }), "%q is lost from %q", c.Text, concealed)
			}
		}
	})
}
