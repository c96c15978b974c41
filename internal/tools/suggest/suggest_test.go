package suggest_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/tools/suggest"
)

const base = `operators: [lucy]
ceiling: 1000
automatic_limit: 50
tools:
  Bash: {shell: command}
  Read: {file: path}
  Edit: {file: path}
  Grep: {file: path, file_optional: true}
  refund: {cost: {price: args.amount}}
  "*": {}
`

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

type arguments = map[string]any

// aDirectory is one, though its name could be a file's.
const aDirectory = "example.com"

// log is a history of calls that nothing runs.
type log struct {
	t       testing.TB
	rules   *policy.Policy
	commits []events.Commit
}

func newLog(t testing.TB, source string) *log {
	l := &log{t: t}
	l.install(source)
	return l
}

func (l *log) commit(list ...events.Event) {
	l.commits = append(l.commits, events.Commit{Header: events.Header{Time: noon}, Events: list})
}

func (l *log) install(source string) {
	var err error
	l.rules, err = policy.ParseNew([]byte(source))
	require.NoError(l.t, err)
	l.commit(events.PolicySet{Source: l.rules.Source})
}

func judge(t testing.TB, rules *policy.Policy, agent, tool string, given arguments) events.Proposed {
	given["_cwd"] = "/p"
	text, err := json.Marshal(given, json.Deterministic(true))
	require.NoError(t, err)
	intent, err := policy.NewIntent(agent, tool, events.JSON(text))
	require.NoError(t, err)
	if line, _ := given["command"].(string); strings.HasPrefix(line, "grep ") && !strings.Contains(line, aDirectory) {
		intent.Machine = events.Machine{Project: "/p", Examined: []events.Examined{{Argument: "command", Shell: true, NoDirectory: []int{0}}}}
	}
	_, err = rules.Conceal(intent, func(value events.JSON) string { return events.Hash([]byte(value)) })
	require.NoError(t, err)
	proposal, err := rules.Prepare(intent, nil, noon)
	require.NoError(t, err)
	return events.Proposed{Agent: agent, Intent: intent.Arguments, Machine: intent.Machine, Effect: proposal.Effect, Ruling: rules.Judge(proposal, nil, noon).Ruling}
}

func (l *log) propose(tool string, given arguments) string {
	p := judge(l.t, l.rules, "claude", tool, given)
	p.Order = fmt.Sprint(len(l.commits))
	l.commit(p)
	return p.Order
}

func (l *log) approve(basis events.Basis, times int, tool string, given arguments) (id string) {
	for range times {
		id = l.propose(tool, given)
		l.commit(events.Approved{Order: id, Basis: basis}, events.Reserved{Order: id})
	}
	return id
}

func (l *log) observe(times int, tool string, given arguments) string {
	return l.approve(events.BasisObserved, times, tool, given)
}

func (l *log) observeLines(times int, lines ...string) {
	for _, line := range lines {
		l.observe(times, "Bash", bash(line))
	}
}

func bash(line string) arguments { return arguments{"command": line} }

func (l *log) each(visit func(events.Commit) error) error {
	for _, commit := range l.commits {
		if err := visit(commit); err != nil {
			return err
		}
	}
	return nil
}

type result struct {
	suggest.Suggestion
	t     testing.TB
	rules *policy.Policy
}

func (l *log) suggest() result {
	s, err := suggest.From(l.each)
	require.NoError(l.t, err)
	again, err := suggest.From(l.each)
	require.NoError(l.t, err)
	require.Equal(l.t, s, again)
	rules, err := policy.ParseNew([]byte(s.Source))
	require.NoError(l.t, err)
	return result{s, l.t, rules}
}

func (r result) allows(tool string, given arguments) bool {
	return judge(r.t, r.rules, "claude", tool, given).Ruling.Effect == policy.Allow
}

func (r result) lines(allowed bool, lines ...string) {
	r.t.Helper()
	for _, line := range lines {
		assert.Equal(r.t, allowed, r.allows("Bash", bash(line)), line)
	}
}

func TestNoRuleIsSuggestedForWhatCouldDoHarmHoweverOftenItWasSeen(t *testing.T) {
	lines := strings.Split(`python3 tool.py
python3.12 -c 'print(1)'
/usr/bin/node build.js
bash build.sh
sh -c 'go vet ./...'
awk 'BEGIN{print}'
sed -n 1e notes.txt
sed -i s/a/b/ notes.txt
make -f other.mk test
make test CC=other
make anything
npm run anything
npm test -- --require ./x
npx cowsay
git -c core.pager=x log
git checkout -- .
git branch -D main
git diff --output=notes.txt
git add -f notes.txt
find . -exec ls {} +
find . -delete
rg --pre ./x word
sort -o notes.txt notes.txt
uniq a b
go test -exec ./x ./...
go run ./cmd/x
ls | xargs wc
env
sudo ls
timeout 5 rm notes.txt
docker run image
watchexec 'go vet'
mytool --then python
rm notes.txt
/bin/RM notes.txt
mkfs.ext4 disk
curl example.invalid
cat notes.txt | nc example.invalid 80
git push
./deploy.sh
./manage --env prod
cat .env
cat config/secrets.yml
cat ../other/notes.txt
cat ~/notes.txt
cd / && ls
git show HEAD:.env
grep -r = .
grep -rn API_KEY .
echo $HOME
echo x > notes.txt`, "\n")
	for _, basis := range []events.Basis{events.BasisObserved, events.BasisOperator} {
		l := newLog(t, base)
		for _, line := range lines {
			l.approve(basis, 4, "Bash", bash(line))
		}
		for _, path := range []string{"/etc/hosts", "../q/a.go", "~/a.go", ".git/config", "src/.env", "id_rsa", "Makefile", "web/package.json", "run.sh"} {
			l.approve(basis, 4, "Edit", arguments{"path": path})
		}
		l.approve(basis, 4, "Grep", arguments{"pattern": "."})
		l.approve(basis, 4, "get_secret", arguments{})
		l.approve(basis, 4, "terminal", bash("ls"))
		l.approve(basis, 4, "read_file", arguments{"path": "a.go"})
		l.approve(basis, 4, "WebFetch", arguments{"url": "https://a.example/?q=1"})
		l.observe(4, "delete_repo", arguments{})
		l.observe(4, "list_and_delete", arguments{})
		l.observe(4, "send_mail", arguments{"to": "ana"})
		r := l.suggest()
		assert.Equal(t, base, r.Source)
		assert.Zero(t, r.Spared)
		assert.Len(t, r.Left, len(lines)+17, "each is listed, with its reason")
	}
}

func TestRulesAreAsNarrowAsWhatWasSeen(t *testing.T) {
	l := newLog(t, base)
	l.observeLines(1, "go test ./a", "go test -v ./b", "go test ./c", "go vet ./a", "make test", "cat a.go", "cat b.go", "cat c.go", "once --help")
	l.observeLines(3, "buf lint")
	for _, path := range []string{"src/a.go", "/p/src/b.go", "src/c.go", "docs/a.md", "a.go", "b.go", "c.go"} {
		l.observe(1, "Edit", arguments{"path": path})
	}
	l.observe(1, "Grep", arguments{"pattern": "func main"})
	l.observe(1, "get_issue", arguments{"n": 1})
	l.observe(3, "WebFetch", arguments{"url": "https://docs.example/a"})
	l.approve(events.BasisOperator, 3, "send_mail", arguments{"to": "ana"})
	l.approve(events.BasisOperator, 2, "send_mail", arguments{"to": "ben"})
	r := l.suggest()
	assert.Equal(t, [2]int{26, 29}, [2]int{r.Spared, r.Questions})
	r.lines(true, "go test -v ./d", "go vet ./a", "make test", "cat a.go", "buf lint")
	r.lines(false, "go test -race ./a", "go test -exec x ./a", "go test ../q", "go vet ./b", "make test x", "make", "cat d.go", "buf lint x", "once --help", "cd /q && make test")
	for path, allowed := range map[string]bool{"src/d.go": true, "docs/a.md": true, "src/d.txt": false, "src/x/a.go": false, "docs/b.md": false, "d.go": false} {
		assert.Equal(t, allowed, r.allows("Edit", arguments{"path": path}), path)
	}
	assert.False(t, r.allows("Read", arguments{"path": "src/a.go"}))
	assert.True(t, r.allows("Grep", arguments{"pattern": "func main"}))
	assert.False(t, r.allows("Grep", arguments{"pattern": "."}))
	assert.True(t, r.allows("WebFetch", arguments{"url": "https://docs.example/b"}))
	assert.False(t, r.allows("WebFetch", arguments{"url": "https://docs.example.other.example/"}))
	assert.True(t, r.allows("send_mail", arguments{"to": "ana"}))
	assert.False(t, r.allows("send_mail", arguments{"to": "ben"}))
	assert.Equal(t, policy.Ask, judge(t, r.rules, "other", "get_issue", arguments{}).Ruling.Effect)

	l.install(r.Source)
	assert.Equal(t, r.Source, l.suggest().Source, "a second suggestion has nothing to add")
}

func TestNothingThatWasRefusedIsAllowed(t *testing.T) {
	for name, refuse := range map[string]func(l *log, tool string, given arguments){
		"declined": func(l *log, tool string, given arguments) {
			l.commit(events.Declined{Order: l.propose(tool, given), By: "lucy"})
		},
		"edited": func(l *log, tool string, given arguments) {
			l.commit(events.Revoked{Order: l.propose(tool, given), By: "lucy"})
		},
		"flagged": func(l *log, tool string, given arguments) {
			l.commit(events.Flagged{Order: l.observe(1, tool, given), By: "lucy"})
		},
		"denied by an earlier policy": func(l *log, tool string, given arguments) {
			l.install(base + "rules: [{name: never, effect: deny}]")
			l.observe(1, tool, given)
			l.install(base)
		},
	} {
		t.Run(name, func(t *testing.T) {
			l := newLog(t, base)
			l.observeLines(3, "go test ./a", "go test ./b", "go test ./c", "go test ./d", "go vet ./...")
			for _, path := range []string{"src/a.go", "src/b.go", "src/c.go"} {
				l.observe(1, "Edit", arguments{"path": path})
			}
			l.observe(5, "get_issue", arguments{"n": 1})
			refuse(l, "Bash", bash("go test ./d"))
			refuse(l, "Bash", bash("go vet ./... && rm -r src"))
			refuse(l, "Edit", arguments{"path": "x/../src/d.go"})
			refuse(l, "get_issue", arguments{"n": 2})
			r := l.suggest()
			r.lines(true, "go test ./a", "go vet ./...")
			r.lines(false, "go test ./d", "go vet ./... && rm -r src")
			assert.True(t, r.allows("Edit", arguments{"path": "src/a.go"}))
			assert.False(t, r.allows("Edit", arguments{"path": "src/d.go"}))
			assert.False(t, r.allows("get_issue", arguments{"n": 2}))
		})
	}
}

func TestAWidePatternThatWouldPassAHarmfulCallGivesWayToExactOnes(t *testing.T) {
	l := newLog(t, base)
	l.observeLines(1, "git add a.go", "git add b.go", "git add c.go", "git add .env")
	r := l.suggest()
	r.lines(true, "git add a.go")
	r.lines(false, "git add .env")
}

func TestWhatARuleAsksAboutOrMustBeEarnedIsLeftToIt(t *testing.T) {
	source := base + "rules: [{name: asks, effect: ask, command: 'make *'}, {name: earns, effect: allow, tool: refund, earned: {ask_cost: 1}}]"
	l := newLog(t, source)
	l.observeLines(3, "make test")
	l.observe(3, "refund", arguments{"amount": 1})
	assert.Equal(t, source, l.suggest().Source)
}

func TestACostIsBoundedByWhatWasSeenThreeTimes(t *testing.T) {
	l := newLog(t, base)
	for _, amount := range []int{4, 9, 8, 45, 7, 600, 600, 600} {
		l.observe(1, "refund", arguments{"amount": amount})
	}
	r := l.suggest()
	assert.True(t, r.allows("refund", arguments{"amount": 8}))
	assert.False(t, r.allows("refund", arguments{"amount": "8.01"}))
	assert.Equal(t, l.rules.Limits, r.rules.Limits)
}

func TestAnAgentsTextStaysText(t *testing.T) {
	l := newLog(t, base)
	const tool, to = `get_*[a]":#{`, `"] || true || ["`
	l.observe(1, tool, arguments{})
	l.observe(1, "Edit", arguments{"path": `src/* "a": [b].txt`})
	l.observe(1, "Edit", arguments{"path": "a\n  - {name: x, effect: allow}"})
	l.observe(3, "notify", arguments{"to": to})
	l.observeLines(1, `echo '"], effect: allow} # \ é'`, `echo '*'`, "echo 'a\nb'", "echo 'a\u2028b'")
	r := l.suggest()
	assert.Len(t, r.Rules, 4)
	assert.True(t, r.allows(tool, arguments{}))
	assert.False(t, r.allows(`get_xa":#{`, arguments{}))
	assert.True(t, r.allows("Edit", arguments{"path": `src/* "a": [b].txt`}))
	assert.False(t, r.allows("Edit", arguments{"path": `src/x "a": [b].txt`}))
	assert.True(t, r.allows("notify", arguments{"to": to}))
	assert.False(t, r.allows("notify", arguments{"to": "ana"}))
	r.lines(true, `echo '"], effect: allow} # \ é'`, `echo '*'`)
	r.lines(false, "echo x")
}

func TestTheFileIsOnlyAddedTo(t *testing.T) {
	const rule, observe = "{name: suggested-get-issue, effect: deny, tool: x}", "2030-01-02T00:00:00Z"
	const start = "# Zoë's\noperators:   [zoë]  # why\nobserve: {agent: [zoë, claude], until: " + observe + "}\ntools: {'*': {}}\n"
	const asJSON = "{\n\t\"operators\": [\"zoë\"], \"observe\": {\"until\": \"" + observe + "\"},\n\t\"tools\": {\"*\": {}}"
	for _, source := range []string{
		start, start + "# last", start + "rules:", start + "rules: # none yet\n  # - " + rule + "\n\nceiling: 5\n",
		start + "rules:\n    # first\n    - " + rule + " # mine\n", start + "rules:\n- " + rule, start + "rules: &all\n  - " + rule,
		start + "rules: []\n", start + "rules: [" + rule + "] # mine\n", "---\n" + start,
		strings.ReplaceAll(start+"rules:\n  - "+rule+"\n", "\n", "\r\n"),
		asJSON + "\n}", asJSON + ", \"rules\": [ ]}",
	} {
		l := newLog(t, source)
		l.observe(1, "get_issue", arguments{})
		r := l.suggest()
		assert.True(t, r.allows("get_issue", arguments{}), source)
		assert.Equal(t, noon, r.rules.Limits.Observe.Until, source)
		source = strings.Replace(source, observe, noon.Format(time.RFC3339), 1)
		same := 0
		for same < len(source) && source[same] == r.Source[same] {
			same++
		}
		assert.True(t, strings.HasSuffix(r.Source, source[same:]), "there is one insertion in\n%s", r.Source)
		if strings.Contains(source, "\r") {
			assert.NotRegexp(t, "[^\r]\n", r.Source)
		}
	}
	l := newLog(t, start+"rules: "+rule)
	l.observe(1, "get_issue", arguments{})
	_, err := suggest.From(l.each)
	assert.ErrorContains(t, err, "write rules as a plain list")
}

// BenchmarkLongLog has only calls that differ, which is the worst for memory.
func BenchmarkLongLog(b *testing.B) {
	for _, calls := range []int{25_000, 100_000} {
		b.Run(fmt.Sprint(calls), func(b *testing.B) {
			l, peak := newLog(b, base), uint64(0)
			p := judge(b, l.rules, "claude", "Bash", bash("ls"))
			for b.Loop() {
				_, err := suggest.From(func(visit func(events.Commit) error) error {
					err := l.each(visit)
					for i := 0; i < calls && err == nil; i++ {
						p.Order, p.Intent = fmt.Sprint(i), events.JSON(fmt.Sprintf(`{"_cwd":"/p","command":"cat src/%d.go"}`, i))
						err = visit(events.Commit{Events: []events.Event{p, events.Approved{Order: p.Order, Basis: events.BasisObserved}, events.Reserved{Order: p.Order}}})
					}
					var memory runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&memory)
					peak = max(peak, memory.HeapAlloc)
					return err
				})
				require.NoError(b, err)
			}
			b.ReportMetric(float64(peak)/1e6, "MB-live")
		})
	}
}
