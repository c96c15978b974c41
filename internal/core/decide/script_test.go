package decide_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// A verb plays one step, and returns its result in words or a refusal.
type verb func(*world, step) (string, error)

var verbTables = []map[string]verb{accountVerbs, orderVerbs, sendingVerbs, claimVerbs, readingVerbs, trustVerbs, mandateVerbs, liveVerbs, signedVerbs}

// TestScripts plays each script of testdata in a new ice-cream shop, where
// root is the admin, buyer the agent and lucy the operator. A line is
//
//	verb word... option=value... => result
//
// with single quotes around whatever holds a space. The result must match
// exactly, but that "..." stands for any text. A refusal reads "refused CODE"
// or "held HOLD". A step with no result written must not be refused.
func TestScripts(t *testing.T) {
	eachScript(t, func(t *testing.T, file string) { wholeLogs[file] = play(t, file, false) })
}

// wholeLogs has the log that each script left in TestScripts, by file.
var wholeLogs = map[string][]string{}

// Servers trim at different moments, and the verifier at once, so all must come to the same.
func TestNoRuleReadsWhatTrimmingDrops(t *testing.T) {
	eachScript(t, func(t *testing.T, file string) {
		whole, played := wholeLogs[file]
		if !played {
			whole = play(t, file, false)
		}
		trimmed := play(t, file, true)
		for i := range min(len(whole), len(trimmed)) {
			require.Equal(t, whole[i], trimmed[i])
		}
		require.Len(t, trimmed, len(whole))
	})
}

func eachScript(t *testing.T, test func(t *testing.T, file string)) {
	files, err := filepath.Glob("testdata/*.txt")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	for _, file := range files {
		t.Run(strings.TrimSuffix(filepath.Base(file), ".txt"), func(t *testing.T) { test(t, file) })
	}
}

// play returns the log that a script leaves. With trimming, each order is trimmed as it closes.
func play(t *testing.T, file string, trimming bool) []string {
	verbs := map[string]verb{}
	for _, table := range verbTables {
		maps.Copy(verbs, table)
	}
	script, err := os.ReadFile(file)
	require.NoError(t, err)
	w := newWorld(t)
	for i, line := range strings.Split(string(script), "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		w.line = fmt.Sprintf("%s:%d: %s", file, i+1, line)
		command, want, _ := strings.Cut(line, "=>")
		name, s := parseStep(w, command)
		if verbs[name] == nil {
			w.fail("there is no verb %q", name)
		}
		result, err := verbs[name](w, s)
		w.expect(strings.TrimSpace(want), result, err)
		if len(s.options) > 0 {
			w.fail("%s does not take %v", name, s.options)
		}
		w.audit()
		if trimming {
			_, _ = trim(w, s)
		}
	}
	return strings.Split(string(w.export), "\n")
}

func (w *world) expect(want, got string, err error) {
	if err != nil {
		w.refusal = err
		got = describeRefusal(err)
	}
	pattern := "(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*") + "$"
	if (want != "" || err != nil) && !regexp.MustCompile(pattern).MatchString(got) {
		w.fail("got %q (error: %v)", got, err)
	}
}

func describeRefusal(err error) string {
	if refusal.CodeOf(err) == refusal.Held {
		return "held " + refusalOf(err).Hold
	}
	return "refused " + string(refusal.CodeOf(err))
}

// step is what follows a verb. Reading an option uses it up, so that a
// misspelt one fails the script.
type step struct {
	w       *world
	words   []string
	options map[string]string
}

var (
	token  = regexp.MustCompile(`(?:[^\s']|'[^']*')+`)
	option = regexp.MustCompile(`^([\w.*-]+)=(.*)$`)
)

func parseStep(w *world, command string) (string, step) {
	s := step{w: w, options: map[string]string{}}
	tokens := token.FindAllString(command, -1)
	for _, text := range tokens[1:] {
		if match := option.FindStringSubmatch(text); match != nil {
			s.options[match[1]] = strings.ReplaceAll(match[2], "'", "")
		} else {
			s.words = append(s.words, strings.ReplaceAll(text, "'", ""))
		}
	}
	return tokens[0], s
}

func (s step) word(i int) string {
	if i >= len(s.words) {
		s.w.fail("word %d is missing", i+1)
	}
	return s.words[i]
}

func (s step) text(name, otherwise string) string {
	value, given := s.options[name]
	if !given {
		return otherwise
	}
	delete(s.options, name)
	return value
}

func (s step) number(name string) int64 {
	number, err := strconv.ParseInt(s.text(name, "0"), 10, 64)
	s.w.must(err)
	return number
}

func (s step) duration(name string) time.Duration {
	duration, err := time.ParseDuration(s.text(name, "0s"))
	s.w.must(err)
	return duration
}

// rest uses up all the options that are left.
func (s step) rest() map[string]string {
	rest := maps.Clone(s.options)
	clear(s.options)
	return rest
}
