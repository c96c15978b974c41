package suggest_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
)

func TestATimerEarnsNothingForTheCommandThatItRuns(t *testing.T) {
	l := newLog(t, base)
	l.observeLines(1, "timeout 60 make test", "nice timeout 60 make test", "timeout 60 once", "timeout 60 make lint")
	l.commit(events.Declined{Order: l.propose("Bash", bash("make test")), By: "lucy"})
	r := l.suggest()
	r.lines(false, "timeout 60 make test", "nice timeout 60 make test", "timeout 60 once")
	r.lines(true, "timeout 60 make lint")
}

func TestACommandIsNotRoutineByItsLooksAlone(t *testing.T) {
	for _, line := range []string{
		"sed -n ebin/x.sh a.txt", "sort -no a.txt a.txt", "tree -no a.txt", "date 010100002030", "grep = .", "diff -r . docs",
		"cd .private && cat notes.txt", "cat < .private", "nice time -o a.go make test", "./build.sh", "strace ./x", "direnv exec . ./x",
	} {
		l := newLog(t, base+"rules: [{name: cd, effect: allow, command: 'cd *'}]")
		l.observeLines(3, line)
		l.suggest().lines(false, line)
	}
	l := newLog(t, base)
	routine := []string{"sed -n 1,5p a.txt", "sort -rn a.txt", "head -n5 a.txt", "date +%F", "grep -n = a.go", "grep -E 'a|b'", "cat token.go"}
	l.observeLines(1, routine...)
	l.suggest().lines(true, routine...)
}

func TestAToolsRuleKeepsToEveryRecipientAndVerbThatWasSeen(t *testing.T) {
	l := newLog(t, base)
	l.approve(events.BasisOperator, 3, "send_mail", arguments{"to": "ana"})
	l.approve(events.BasisOperator, 3, "pay", arguments{"vendor": "acme", "iban": "A"})
	l.observe(3, "branches", arguments{"action": "list"})
	l.observe(3, "branches", arguments{"action": "delete"})
	l.observe(3, "fetch", arguments{"url": "https://a.example/"})
	l.observe(3, "note", arguments{"text": "a"})
	l.observe(3, "db_query", arguments{"query": "select 1"})
	r := l.suggest()
	assert.True(t, r.allows("send_mail", arguments{"to": "ana", "text": "b"}))
	assert.False(t, r.allows("send_mail", arguments{"to": "ana", "bcc": "ben"}))
	assert.True(t, r.allows("pay", arguments{"vendor": "acme", "iban": "A"}))
	assert.False(t, r.allows("pay", arguments{"vendor": "acme", "iban": "B"}))
	assert.True(t, r.allows("branches", arguments{"action": "list"}))
	assert.False(t, r.allows("branches", arguments{"action": "delete"}))
	assert.True(t, r.allows("fetch", arguments{"url": "https://a.example/b"}))
	assert.False(t, r.allows("fetch", arguments{"url": "https://a.example/b", "method": "DELETE"}))
	assert.True(t, r.allows("note", arguments{"text": "b"}))
	assert.False(t, r.allows("note", arguments{"text": "b", "to": "ben"}))
	assert.False(t, r.allows("db_query", arguments{"query": "drop table a"}))
}

func TestNoSuggestedSearchPrintsALineOfAHiddenFile(t *testing.T) {
	lines := []string{"grep -rn postgres .", "grep -r --include=*.go postgres src", "grep -n postgres " + aDirectory, "egrep -r postgres .", "ack postgres"}
	l := newLog(t, strings.Replace(base, "  refund:", "  grep_search: {file: path, file_optional: true}\n  refund:", 1))
	l.observeLines(3, lines...)
	l.observe(3, "Grep", arguments{"pattern": "func main"})
	l.observe(3, "Grep", arguments{"pattern": "postgres", "output_mode": "content"})
	l.observe(3, "grep_search", arguments{"pattern": "postgres"})
	l.observe(3, "grep", arguments{"pattern": "postgres"})
	r := l.suggest()
	r.lines(false, lines...)
	assert.True(t, r.allows("Grep", arguments{"pattern": "func main"}))
	assert.False(t, r.allows("Grep", arguments{"pattern": "func main", "output_mode": "content"}))
	assert.False(t, r.allows("Grep", arguments{"pattern": "postgres"}))
	assert.False(t, r.allows("grep_search", arguments{"pattern": "postgres"}))
	assert.False(t, r.allows("grep", arguments{"pattern": "postgres"}))
}
