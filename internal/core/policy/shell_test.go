package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/shell"
)

const codingTools = `
operators: [lucy, omar]
tools:
  Bash: {shell: command, ignore: [description]}
  Read: {file: file_path}
  Grep: {file: path, file_optional: true}
  Move: {file: [from, to]}
  Other: {}
`

const codingRules = codingTools + `
rules:
  - {name: routine, effect: allow, tool: Bash, command: ["go test *", "git status *", "git log *", "ls *", "make", "sh -c *", "bash -c *", "timeout *", "npm run test:*", "sudo systemctl restart web"]}
  - {name: look, effect: allow, tool: Bash, command: ["cat *", "cd *", "grep *", "wc *"], file: "./**"}
  - {name: search, effect: allow, tool: Bash, command: "find *", file: "./**", unless: ["-exec*", "-ok*", "-delete", "-f*"]}
  - {name: pushes, effect: ask, tool: Bash, command: "git push *", approvers: 2}
  - {name: no-rm, effect: deny, tool: Bash, command: ["rm *", "./scripts/wipe *"]}
  - {name: project, effect: allow, tool: [Read, Grep, Move], file: "./**"}
  - {name: keys, effect: deny, file: ["**/.env", "**/*.pem", "~/.ssh/**", "./secrets/**"]}
`

// ruled judges a call that is made in /p, on a machine with no links.
func ruled(t testing.TB, p *policy.Policy, tool string, arguments map[string]any) policy.Verdict {
	t.Helper()
	machine := events.Machine{Project: "/p", Home: "/home/u"}
	arguments["_cwd"] = "/p"
	for name := range arguments {
		machine.Examined = append(machine.Examined, events.Examined{Argument: name, Shell: name == "command"})
	}
	text, err := json.Marshal(arguments)
	require.NoError(t, err)
	i := intent(t, tool, string(text))
	i.Machine = machine
	pr, err := p.Prepare(i, nil, noon)
	require.NoError(t, err)
	return p.Judge(pr, nil, noon)
}

func ruledLine(t testing.TB, p *policy.Policy, line string) policy.Verdict {
	return ruled(t, p, "Bash", map[string]any{"command": line})
}

func expectLines(t *testing.T, p *policy.Policy, byEffect map[string][]string) {
	t.Helper()
	for effect, lines := range byEffect {
		for _, line := range lines {
			v := ruledLine(t, p, line)
			assert.Equal(t, effect, v.Effect, "%q: %+v", line, v.Commands)
		}
	}
}

func TestEachCommandOfALineIsJudgedAlone(t *testing.T) {
	expectLines(t, parse(t, codingRules), map[string][]string{
		policy.Allow: {
			`git status && go test ./...`, "git status\nls -l; make", `(git log | wc -l) || { ls; }`, `! ls &`, `git status # && rm x`,
			`git "sta"'tus'`, `g\it status`, "go test \\\n  ./...", `git log --grep 'a; rm x' --format="%h $"`, `git log HEAD@{1} @{u}..HEAD`,
			`ls 2>&1`, `ls >/dev/null 2>&1 </dev/null`, `ls &>/dev/null`, `ls >&2`, `ls *.go {a,b}.txt`, `npm run test:unit`,
			`sh -c 'git status; ls'`, `bash -c "bash -c 'ls &>/dev/null'"`, `timeout -k 1 5 go test`, `sudo systemctl restart web`,
		},
		policy.Ask: {
			`git log && touch x`, `git statusx`, `git`, `make all`, `npm run test:unit more`, `npm run test:*x`, `"git status"`, `./ls`, `/bin/ls`, `LS`,
			`sh -c 'touch x'`, `zsh -c ls`, `timeout 5 touch x`, `timeout --unknown 5 ls`, `sudo ls`, `systemctl restart web`, ``, `# nothing`,
		},
		policy.Deny: {
			`rm x`, `ls; rm`, `ls | rm x`, `ls $(rm x)`, "ls `rm x`", `ls "$(ls; rm x)"`, `ls <(rm x)`, `ls ${a:-$(rm x)}`, `a=$(rm x)`, `ls >$(rm x)`,
			"ls <<E\n$(rm x)\nE", `for a in b; do rm x; done`, `if ls; then rm x; fi`, `f() { rm x; }`, `time rm x`, `[[ $(rm x) ]]`, `(( $(rm x) ))`, `export a=$(rm x)`,
			`r\m x`, `'r'm x`, `{rm,x}`, `/bin/rm x`, `RM x`, `$dir/rm x`, `a=1 rm x`, `env a=1 rm x`, `env -i nice -n 5 timeout 5 rm x`, `sudo -u root -- rm x`, `sudo --chdir /x rm x`,
			`command rm x`, `exec rm x`, `ls | xargs -n 1 rm`, `eval rm x`, `eval 'ls; rm x'`, `env -S 'rm x'`, `sh -c 'rm x'`, `bash -o errexit -c 'rm x'`, `sh -c "rm $a"`,
			`/bin/sh -c 'sudo sh -c "rm x"'`, `find . -exec rm {} \;`, "rm x\n(", `scripts/../scripts/wipe`,
		},
	})
}

func TestNothingAllowsWhatTheTextDoesNotSettle(t *testing.T) {
	expectLines(t, parse(t, codingTools+`rules: [{name: all, effect: allow}]`), map[string][]string{
		policy.Allow: {`anything at all`, `[ -f x ]`, `set -euo pipefail`, `printf '%s\n' a`, `command -v go`, `sh build.sh`, `find . -name '*.go'`, `find . -name *.go`},
		policy.Ask: {
			`ls $a`, `ls "$a"`, `ls $HOME`, `ls $(ls)`, `ls $((1))`, `ls $'\x41'`, `ls $"a"`, `ls <(ls)`, `ls ~root`, `ls =ls`, `ls $=a`, `ls @(a|b)`, `ls {1..3}`, `ls {a,{b,c}}`, `ls {a}b,c}`,
			`a=1`, `a=1 ls`, `env a=1 ls`, `export a`, `\export a=1`, `command export a=1`, `read a`, `printf -v a b`, `printf *`, `test -v 'a[$(ls)]'`, `alias ls=x`, `set -f`, `hash -p x ls`,
			`ls >x`, `ls >>x`, `ls <x`, `ls >&x`, `ls 2>&3`, `ls {a}>/dev/null`, `ls 10>/dev/null`, `{ ls; } >x`, `>x`, `ls <<<a`, "ls <<E\na\nE", `ls >/dev/null*`,
			`{ls,a}`, `l?`, `l[s]`, `/bin/l*`, `eval ls`, `ls | xargs ls`, `. x`, `source x`, `trap ls EXIT`, `ls | sh`, `sh -s`, `sh /dev/stdin`, `sh -c "$a"`, `sh -c 'ls $1' a b`,
			`sh -c 'ls &>/dev/null ls'`, `env -C x ls`, `timeout * ls`, `find . -exec ls {} +`, `find *`, `time ls`, `[[ a ]]`, `((1))`, `f() { ls; }`, `while ls; do ls; done`, `coproc ls`,
			`ls '`, `ls &&`, "ls\rls", "ls # \\\nls", "ls \"$\\\n(ls)\"", "ls\x00",
		},
	})
}

func TestUnlessSeesWhatAWordCouldBecome(t *testing.T) {
	expectLines(t, parse(t, codingRules), map[string][]string{
		policy.Allow: {`find . -name '*.go'`, `find ./*.go`},
		policy.Ask:   {`find . -delete`, `find . "-del"ete`, `find . -fprint x`, `find . -del*`, `find . -dele?e`, `find . -{delete,print}`, `find . -[d]elete`, `find *.go`},
	})
	expectLines(t, parse(t, codingTools+`rules: [{name: all, effect: allow}, {name: r, effect: deny, command: "git clean *", unless: -n}]`), map[string][]string{
		policy.Allow: {`git clean -d -n`}, policy.Ask: {`git clean -?`, `git cl*`}, policy.Deny: {`git clean -f`},
	})
}

func TestAFileRuleReadsTheWordsOfALine(t *testing.T) {
	expectLines(t, parse(t, codingRules), map[string][]string{
		policy.Allow: {
			`cat a.go /p/b.go`, `cat -n docs/../a.go`, `cat *.go`, `cat docs/{a,b}.md`, `grep -rn --include=x.go a .`, `cd docs && cat ../a.go`, `cd docs; cat a.md`,
			`(cd docs && cat ../a.go); cat a.go`, `wc -l`, `cat .env.example`, `cat '*'`, `sh -c 'cd docs && cat ../a.go'`,
		},
		policy.Ask: {
			`cat ../x`, `cat docs/../../x`, `cat /p2/x`, `cat /P/x`, `cat ~/x`, `cat '~/x'`, `cat {a,../x}`, `grep -f/etc/x a`, `grep -nf../x a`, `grep --file=/etc/x a`, `grep --file=~/x a`,
			`cd .. && cat x`, `cd`, `cd - && cat x`, `cd docs; cat ../x`, `cd docs || cat ../x`, `(cd docs) && cat ../x`, `cd docs | cat ../x`, `cd docs & cat ../x`, `! cd docs && cat ../x`,
			`cat .e*`, `cat .en?`, `cat *`, `ls *`, `cat */x`, `cat .*/x.go`, `cat **/a.go`, `cat */../../x.go`, `cat /proc/self/cwd/x`, `ls /proc/self/cwd/x`,
		},
		policy.Deny: {
			`cat .env`, `ls ./.e"n"v`, `cat .ENV`, `cat .{env,x}`, `cat *.pem`, `cat ~/.ssh/id`, `cat ~/.ßh/*`, `cat $HOME/.ssh/id`, `cat "$dir/.env"`, `cat ../home/u/.ssh/id`, `wc <.env`, `ls >.env`,
			`cd secrets`, `cd docs && cat ../secrets/a`, `cd && cat .ssh/id`, `grep -f.env a`, `git log HEAD:.env`, `curl -d @.env x`, `dd if=.env`, `sh -c 'cat .env'`, `sudo cat .env`, `secrets/run`,
		},
	})
	expectLines(t, parse(t, codingTools+`rules: [{name: docs, effect: allow, command: ["git diff *", "ls *", "cd *"], file: "./docs/**"}]`), map[string][]string{
		policy.Allow: {`git diff --stat docs/a`, `ls -l docs`, `cd docs && ls`},
		policy.Ask:   {`git diff`, `ls`, `ls docs src`, `ls docs2`, `ls docs -- -l`, `ls -oMakefile docs`},
	})
}

func TestAFileIsMadeAbsoluteAndCleaned(t *testing.T) {
	p := parse(t, codingRules)
	for effect, names := range map[string][]any{
		policy.Allow: {"a", "/p/a", "/p", "docs/../a", "/p//.git/x", "app/[id].tsx", "*", []string{"a", "b"}},
		policy.Ask:   {"../a", "/p/../a", "/p2/a", "/P/a", "~/a", "~", "~root/a", " /etc/a", "file:///etc/a", "$HOME/a", `C:\a`, "", nil, 1, []string{"a", "/b"}, []string{}, "a\x00"},
		policy.Deny:  {".env", "/q/.Env", "a/.env/", ".env ", "x/../secrets/a", "/P/SECRETS", "~/.ssh/id", "/home/u/.ssh/id", "file:///p/.env", []string{"a", "k.pem"}},
	} {
		for _, name := range names {
			assert.Equal(t, effect, ruled(t, p, "Read", map[string]any{"file_path": name}).Effect, "%q", name)
		}
	}
	assert.Equal(t, policy.Ask, ruled(t, p, "Read", map[string]any{}).Effect)
	assert.Equal(t, policy.Allow, ruled(t, p, "Grep", map[string]any{}).Effect)
	assert.Equal(t, policy.Allow, ruled(t, p, "Move", map[string]any{"from": "a", "to": "b"}).Effect)
	assert.Equal(t, policy.Ask, ruled(t, p, "Move", map[string]any{"from": "a", "to": "/b"}).Effect)
	assert.Equal(t, policy.Verdict{Ruling: events.Ruling{Effect: policy.Ask}}, ruled(t, p, "Other", map[string]any{"file_path": ".env"}))
}

func TestACallThatSaysLittleOfItsMachine(t *testing.T) {
	p := parse(t, codingRules)
	for arguments, effect := range map[string]string{
		`{"_cwd":"/p","file_path":"a"}`: policy.Allow, `{"_cwd":"/p","file_path":"../a"}`: policy.Ask, `{"_cwd":"/p","file_path":".ssh/id"}`: policy.Ask,
		`{"file_path":"a"}`: policy.Ask, `{"_cwd":"p","file_path":"a"}`: policy.Ask, `{"file_path":"a/.env"}`: policy.Deny,
	} {
		assert.Equal(t, effect, p.Judge(prepare(t, p, "Read", arguments), nil, noon).Effect, arguments)
	}
	for _, examined := range [][]events.Examined{nil, {{Argument: "file_path", Shell: true}}} {
		i := intent(t, "Read", `{"_cwd":"/p","file_path":"a"}`)
		i.Machine = events.Machine{Project: "/p", Home: "/home/u", Examined: examined}
		pr, err := p.Prepare(i, nil, noon)
		require.NoError(t, err)
		assert.Equal(t, policy.Ask, p.Judge(pr, nil, noon).Effect, "an argument that was not followed could be any file")
	}
}

func TestAVerdictSaysWhichCommandNeedsAPerson(t *testing.T) {
	p := parse(t, codingRules)
	v := ruledLine(t, p, `git status && touch "x" 2>&1; cat .e* | wc >n`)
	assert.Equal(t, []events.CommandRuling{
		{Text: "git status", Effect: policy.Allow, Rule: "routine"},
		{Text: `touch "x" 2>&1`, Effect: policy.Ask},
		{Text: "cat .e*", Effect: policy.Ask, Why: "it could be what the rule keys denies"},
		{Text: "wc >n", Effect: policy.Ask, Why: "it redirects to or from a file, or a here-document"},
	}, v.Commands)
	assert.Equal(t, `No rule allows "touch \"x\" 2>&1".`, v.Message)
	assert.Empty(t, v.Rule)

	for _, line := range []string{`ls; git push`, `git $verb`, `$all`, `git push '`} {
		assert.Equal(t, []events.Need{{Rule: "pushes", Approvers: 2}}, ruledLine(t, p, line).Needs, "%s must not need fewer people", line)
	}
}

func TestAnEarnedRuleMustReachEveryCommandThatNoOtherAllows(t *testing.T) {
	p := parse(t, codingRules+`  - {name: learnt, effect: allow, command: "touch *", earned: {ask_cost: 1, loss: 5}}`)
	for line, earnable := range map[string]int{`touch a`: 1, `ls && touch a`: 1, `touch a && mv a b`: 0, `touch $a`: 0, `touch .e*`: 0} {
		assert.Len(t, ruledLine(t, p, line).Earnable, earnable, line)
	}
}

// atLimits gives, for each limit, a line that reaches it and one that passes it.
func atLimits() map[string][2]string {
	both := func(line func(n int) string, most int) [2]string { return [2]string{line(most), line(most + 1)} }
	return map[string][2]string{
		"bytes":             both(func(n int) string { return "ls #" + strings.Repeat("a", n-4) }, shell.MaxBytes),
		"commands":          both(func(n int) string { return strings.Repeat("ls && ", n-1) + "ls" }, shell.MaxCommands),
		"words":             both(func(n int) string { return "ls" + strings.Repeat(" a", n-1) }, shell.MaxWords),
		"levels of nesting": both(func(n int) string { return strings.Repeat("( ", n) + "ls" + strings.Repeat(" )", n) }, shell.MaxDepth),
		"opening brackets":  both(func(n int) string { return "ls '" + strings.Repeat("(", n) + "'" }, shell.MaxBrackets),
	}
}

func TestALinePastALimitIsAskedAbout(t *testing.T) {
	p := parse(t, codingRules)
	for limit, lines := range atLimits() {
		assert.Equal(t, policy.Allow, ruledLine(t, p, lines[0]).Effect, limit)
		past := ruledLine(t, p, lines[1])
		assert.Equal(t, policy.Ask, past.Effect, limit)
		require.Len(t, past.Commands, 1)
		assert.Regexp(t, "^it has more than [0-9]+ "+limit, past.Commands[0].Why)
	}
}

func TestRulesOnCommandsAndFilesThatCannotWorkAreRefused(t *testing.T) {
	for rule, advice := range map[string]string{
		`command: "ls && ls"`: "one command", `command: "ls 'a"`: "quotes closed", `command: "ls {a,b}"`: "only * is a wildcard", `command: "ls ?"`: "only *", `command: "ls $a"`: "only *",
		`command: "A=1 ls"`: "assignment", `command: []`: "no pattern", `unless: "-a -b"`: "one word", `file: .env`: "start it with", `file: "./src/"`: "end it with /**",
		`file: "./a/../b"`: "without . or ..", `file: "**/*.{pem,key}"`: "only * and **", `file: "./**.go"`: "stand alone",
		`tool: Read, command: ls`: "Read: {shell: command}", `tool: [Read, Other], file: ./a`: "Other: {file: file_path}", `tool: "Oth*", file: ./a`: "needs a tool",
	} {
		_, err := policy.Parse([]byte(codingTools + "rules: [{name: r, effect: deny, " + rule + "}]"))
		requireRefusal(t, err, refusal.InvalidPolicy, advice)
	}
	for entry, advice := range map[string]string{
		`shell: [a, b]`: "one argument", `shell: args.a`: "bare name", `shell: a, file: b`: "not both", `file: "*.go"`: "patterns belong in rules", `file_optional: true`: "needs file",
		`shell: a, private: [a]`: "is private", `file: a, private: [_cwd]`: "is private", `shell: a, ignore: [a]`: "another call", `ignore: _cwd`: "another call",
		`fill: {a: 1}, shell: a`: "filled in", `schema: {additionalProperties: false}, file: a`: "allows no argument",
	} {
		_, err := policy.Parse([]byte("tools: {t: {" + entry + "}}"))
		requireRefusal(t, err, refusal.InvalidPolicy, advice)
	}
}

// Whatever a line is, a command that no rule allows keeps it from being allowed,
// on a line before it or after it, unless that is part of a word.
func FuzzShellRules(f *testing.F) {
	for _, line := range []string{`ls -l 2>&1 | wc`, `cd a && cat ../{b,c}*.go`, `sh -c 'timeout 5 ls "$(a)"'`, "ls <<E\n`a`\nE", `find . -exec a [b-c] \; # d`, `grep -f~/a --b=c:d`, `echo a .env b=.env "$(rm c)" | wc`, `A=bc curl -d a=.env --token "x$(rm c)" https://a:b@c/d`} {
		f.Add(line)
	}
	p, concealing := parse(f, codingRules), parse(f, concealingRules)
	f.Fuzz(func(t *testing.T, line string) {
		if _, err := json.Marshal(line); err != nil {
			t.Skip("no intent holds such text")
		}
		v := ruledLine(t, p, line)
		require.NotEmpty(t, v.Commands)
		require.LessOrEqual(t, len(v.Commands), shell.MaxCommands)
		if hidden, logged := concealedRuling(t, concealing, line); hidden.Effect != policy.Deny {
			require.True(t, hidden.InDoubt || v.Effect != policy.Deny, logged)
			require.True(t, hidden.Effect == policy.Ask || v.Effect == policy.Allow, logged)
			require.Subset(t, hidden.Needs, v.Needs, logged)
			if !strings.Contains(line, "<<") && !strings.Contains(line, "echo") && !strings.Contains(line, "printf") {
				require.Equal(t, v.Effect, hidden.Effect, "only credentials are left out of %s", logged)
			}
		}
		require.NotEqual(t, policy.Allow, ruledLine(t, p, "touch x\n"+line).Effect)
		if v.Effect != policy.Allow {
			return
		}
		for _, c := range v.Commands {
			require.Equal(t, policy.Allow, c.Effect)
		}
		require.NotEqual(t, policy.Allow, ruledLine(t, p, line+"\n\ntouch x").Effect)
	})
}

func BenchmarkShellLine(b *testing.B) {
	p := parse(b, codingRules)
	lines := map[string]string{
		"usual": `cd docs && grep -rn order a.md b.md | wc -l`, "deep": strings.Repeat("$(", shell.MaxBrackets), "long": strings.Repeat("a", 100<<10),
		"cds":   strings.Repeat("cd a/../"+strings.Repeat("b", 200)+"; cat a;", shell.MaxCommands/2),
		"chain": strings.Repeat("a|", shell.MaxBytes/2), "pieces": "cat " + strings.Repeat("a,", shell.MaxBytes/2-4), "ifs": strings.Repeat("if ", shell.MaxBytes/3),
	}
	for _, words := range []int{19, 199, 1999} {
		lines[fmt.Sprint(words+1, " words")] = "cat" + strings.Repeat(" docs/a.md", words)
	}
	for name, line := range lines {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				ruledLine(b, p, line)
			}
		})
	}
}
