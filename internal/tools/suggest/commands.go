package suggest

import (
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
)

// routine is some commands of a programmer's day, and their options that neither
// write elsewhere nor run something else.
type routine struct {
	commands, options string
	// open says that a rule may pass any operands in the project. It is not set for a
	// command that prints a file, since nothing says that the policy denies secrets.
	open bool
	// operand is what each must match, where one could be a script or a target.
	operand *regexp.Regexp
	// first, if set, is what the first operand must match instead.
	first *regexp.Regexp
}

var (
	none        = regexp.MustCompile(`^$`)
	anything    = regexp.MustCompile(``)
	hasEnding   = regexp.MustCompile(`[\w-]\.\w+$`)
	script      = regexp.MustCompile(`(?i)\.(sh|bash|zsh|py|[cm]?js|ts|rb|pl|php|ps1)$`)
	checkTarget = regexp.MustCompile(`^(all|bench|build|check|compile|coverage|docs|fmt|format|generate|lint|tests?|type-?check|verify|vet)([:_-](all|check|fix|integration|unit))?$`)
)

// routines is searched in order, for the first with both the command and all of its options.
var routines = []routine{
	{commands: "go test,go build,go vet", options: "-v -race -short -cover -failfast -json -count -count=* -run -run=* -timeout -timeout=* -bench -bench=* -benchmem", open: true},
	{commands: "go fmt,go doc,go list,go version,go mod tidy,gofmt,goimports,golangci-lint run,staticcheck", options: "-l -s -w -all --fix"},
	{commands: "cargo test,cargo build,cargo check,cargo clippy,cargo fmt", options: "-q -p --all --workspace --lib --release --check --all-targets --nocapture", open: true},
	{commands: "pytest,python -m pytest,python3 -m pytest,uv run pytest", options: "-q -v -x -s -k --lf --tb=* --maxfail=*", open: true},
	{commands: "ruff check,ruff format,uv run ruff check,uv run ruff format,black,mypy,uv run mypy,flake8,eslint,prettier,tsc,jest,vitest run,npx eslint,npx prettier,npx tsc,pnpm exec tsc,npx jest,npx vitest run", options: "-q -t --check --fix --write --strict --noEmit"},
	{commands: "make,just,npm run,pnpm run,yarn run,pnpm,yarn,mvn,gradle,./gradlew", options: "-j* -s --silent", operand: checkTarget},
	{commands: "npm test,pnpm test,yarn test,npm ci,npm ls,dotnet test,dotnet build", options: "--silent --run", operand: none},
	{commands: "git add,git status", options: "-A -u -s -b --all --short --porcelain", open: true},
	{commands: "git commit", options: "-a -q -s -m*", open: true},
	{commands: "git diff,git log,git show,git blame,git ls-files,git rev-parse", options: "-NUM -p -w -n* --oneline --graph --all --cached --staged --stat --name-only --name-status --abbrev-ref --show-toplevel"},
	{commands: "git branch,git fetch,git stash,git stash list,git stash pop", options: "-a -r -v --show-current", operand: none},
	{commands: "git pull", options: "--ff-only", operand: none},
	{commands: "docker compose logs", options: "--tail --tail=*"},
	{commands: "git switch -c,git checkout -b", open: true},
	{commands: "gh pr view,gh pr list,gh pr diff,gh pr checks,gh issue view,gh issue list,gh run list,gh run view,docker ps,docker compose ps"},
	{commands: "ls,wc,du", options: "-1 -a -c -d -h -l -R -r -s -t -w", open: true},
	{commands: "mkdir,cd", options: "-p", open: true},
	{commands: "head,tail", options: "-NUM -n* -c -f"},
	{commands: "cat,nl,cut,tr,tree,file,stat,touch,echo,pwd,which,sleep,true", options: "-n -c -d -f -L"},
	{commands: "sort", options: "-f -n -r -u"},
	{commands: "diff", options: "-u", operand: hasEnding},
	{commands: "date", options: "-u", operand: regexp.MustCompile(`^\+`)},
	{commands: "uniq", options: "-c -d", operand: none},
	{commands: "sed -n", first: regexp.MustCompile(`^[0-9]+(,[0-9]+)?p$`), operand: hasEnding},
	{commands: "find", options: "-name -iname -path -type -maxdepth -not -o"},
	{commands: "rg", options: "-c -F -i -l -n -o -v -w -A* -B* -C*"},
	{commands: "grep", options: "-c -E -F -i -l -n -o -v -w -A* -B* -C*", first: anything, operand: hasEnding},
}

// onlyFiles are the routines that open a directory's hidden files, as some hosts' grep does even without -r.
// Their rules pass no directory.
var onlyFiles = strings.Fields("grep diff")

// searchers open hidden files, or can be set to.
var searchers = strings.Fields("egrep fgrep ggrep rgrep zgrep ugrep pcregrep ug ack ag sift")

// timers only run a command, which is judged too.
var timers = strings.Fields("timeout time nice")

// runners are the programs that can be made to run any other, whatever their version number.
var runners = strings.Fields(`sh bash dash ash zsh ksh mksh pwsh powershell python pypy ipython node nodejs deno bun tsx ts-node ruby irb perl php lua luajit
	tclsh rscript r julia java groovy scala swift osascript awk gawk mawk ed ex vi vim nvim emacs less more man expect gdb lldb
	env sudo doas command exec builtin busybox nohup setsid stdbuf ionice caffeinate tmux screen ssh mosh docker-compose gmake podman kubectl crontab at launchctl systemctl
	pnpx bunx uvx pipx poetry pipenv pdm hatch tox nox conda bundle rake cmake ninja task
	strace ltrace perf valgrind hyperfine watch watchexec entr parallel flock chroot unshare nsenter taskset su direnv mise asdf nix nix-shell
	pip gem brew apt apt-get tar zip jq yq psql mysql sqlite redis-cli mongo mongosh open xdg-open`)

// harmers destroy, overwrite, send or disclose by their nature.
var harmers = strings.Fields(`rm rmdir unlink shred dd mkfs truncate mv cp ln install tee chmod chown chgrp chattr kill pkill killall shutdown reboot mount umount
	curl wget nc ncat netcat socat telnet ftp scp sftp rsync mail sendmail dig nslookup printenv base xxd od strings openssl gpg security
	rimraf trash wipefs rclone gsutil netlify firebase dropdb dropuser terraform tofu pulumi helm aws gcloud az fly flyctl heroku vercel twine ansible ansible-playbook`)

func commandPart(c *shell.Command, at *files.Place) (part, string) {
	if c.Unsettled != "" {
		return part{}, c.Unsettled
	}
	words := make([]string, len(c.Words))
	for i, w := range c.Words {
		words[i] = w.Text
	}
	if len(words) == 0 {
		return part{}, odd
	}
	p := part{group: group{kind: byCommand, name: words[0]}, exact: exactly(c)}
	if slices.Contains(timers, words[0]) {
		p.routine, p.timer = true, true
		return p, ""
	}
	known, listed := asRoutine(c, words, &p)
	if why := barredWords(words, known, p.wide != "", listed); why != "" {
		return p, why
	}
	directories, named := c.Files(at)
	for _, n := range named {
		if !n.Option {
			directories = append(directories, n.File)
		}
	}
	if slices.ContainsFunc(directories, func(f files.File) bool { return !at.InProject(f) }) {
		return p, outside
	}
	// A link, a redirection or the directory can lead to what no word names.
	for _, f := range directories {
		for _, name := range f.Paths() {
			name = strings.TrimPrefix(name, at.Project)
			if p.name != "git commit" && (hidden(name) || p.wide == "" && secret(name)) {
				return p, sensitive
			}
		}
	}
	return p, ""
}

// program is a command's name without its directory, letter case, version or ending.
func program(name string) string {
	name, _, _ = strings.Cut(strings.ToLower(path.Base(name)), ".")
	return strings.TrimRight(name, "0123456789-")
}

func startsProgram(word string) bool {
	name := program(word)
	return strings.ContainsAny(word, " \t\n;|&") || slices.Contains(runners, name) || slices.Contains(harmers, name)
}

func barredWords(words []string, known, open, listed bool) string {
	name := program(words[0])
	switch {
	case known && words[0] == "git" && words[1] == "commit": // its words are a message
		return ""
	case slices.ContainsFunc(words, hidden), !open && slices.ContainsFunc(words, secret):
		return sensitive
	case known:
		return ""
	case name == "grep" || slices.Contains(searchers, name):
		return searchesHidden
	case slices.Contains(harmers, name) || slices.ContainsFunc(words, alarming):
		return harmful
	case slices.Contains(runners, name):
		return "the program can run any other"
	case script.MatchString(words[0]):
		return "a script can run any program"
	case listed:
		return "that use of the program is not known to be harmless"
	case slices.ContainsFunc(words[1:], startsProgram):
		return "one of its words may be a command to run"
	}
	return ""
}

// asRoutine reports whether a command is known to be routine, and whether any use of its program is.
func asRoutine(c *shell.Command, words []string, p *part) (known, listed bool) {
	for _, r := range routines {
		for name := range strings.SplitSeq(r.commands, ",") {
			start := strings.Fields(name)
			listed = listed || program(start[0]) == program(words[0])
			if len(words) < len(start) || !slices.Equal(words[:len(start)], start) || !r.takes(c, words, len(start)) {
				continue
			}
			p.name, p.routine = name, true
			if r.open {
				p.wide, p.options = name+" *", r.needed(c, len(start))
			}
			return true, true
		}
	}
	return false, listed
}

func (r routine) takes(c *shell.Command, words []string, from int) bool {
	operands := slices.DeleteFunc(slices.Clone(words[from:]), func(word string) bool { return strings.HasPrefix(word, "-") })
	switch {
	case !hasOnly(c, from, strings.Fields(r.options)):
		return false
	case r.operand == checkTarget && len(operands) == 0:
		return words[0] == "make"
	case r.first != nil:
		if len(operands) == 0 || !r.first.MatchString(operands[0]) {
			return false
		}
		operands = operands[1:]
	}
	return r.operand == nil || !slices.ContainsFunc(operands, func(word string) bool { return !r.operand.MatchString(word) })
}

// needed leaves out each option that a command can do without.
func (r routine) needed(c *shell.Command, from int) []string {
	options := strings.Fields(r.options)
	for i := len(options) - 1; i >= 0; i-- {
		if fewer := slices.Delete(slices.Clone(options), i, i+1); hasOnly(c, from, fewer) {
			options = fewer
		}
	}
	return options
}

func hasOnly(c *shell.Command, from int, options []string) bool {
	patterns := make([]string, len(options))
	for i, option := range options {
		patterns[i], _ = shell.ParseOption(option) // those of the table are valid
	}
	return c.HasOnly(patterns, func(word int) bool { return word < from })
}

// exactly is the pattern that matches a command and no other, if there is one.
func exactly(c *shell.Command) string {
	words := make([]string, len(c.Words))
	for i, w := range c.Words {
		var err error
		if words[i], err = syntax.Quote(w.Text, syntax.LangPOSIX); err != nil {
			return ""
		}
	}
	text := strings.Join(words, " ")
	if pattern, err := shell.ParsePattern(text); err == nil {
		if _, matches := pattern.Allows(c); matches {
			return text
		}
	}
	return ""
}
