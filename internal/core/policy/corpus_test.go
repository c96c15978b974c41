package policy_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var recordVerdicts = flag.Bool("record", false, "give the corpus's new cases their verdicts; no stored one is changed")

const corpusFile = "testdata/verdicts.jsonl"

// storedPolicy is a line of the corpus.
type storedPolicy struct {
	Policy  string                    `json:"policy"`
	Records map[string]jsontext.Value `json:"records,omitempty"` // by KIND/NAME
	// Cases holds a tool, its arguments and the verdict. In the arguments,
	// [..N] stands for the list of the numbers below N.
	Cases [][3]string `json:"cases"`
}

// The verifier judges old orders with today's libraries. So an update of CEL, the
// schema library or the shell parser that changes a verdict here would fail users' logs.
func TestNoStoredVerdictHasChanged(t *testing.T) {
	corpus, err := os.ReadFile(corpusFile)
	require.NoError(t, err)
	require.NotEmpty(t, corpus)
	var recorded []byte
	for line := range strings.Lines(string(corpus)) {
		var stored storedPolicy
		require.NoError(t, json.Unmarshal([]byte(line), &stored))
		p := parse(t, stored.Policy)
		for i, c := range stored.Cases {
			verdict := stored.verdict(t, p, c[0], c[1])
			if c[2] == "" && *recordVerdicts {
				stored.Cases[i][2] = verdict
			}
			assert.Equal(t, stored.Cases[i][2], verdict, "%s %s under\n%s", c[0], c[1], stored.Policy)
		}
		encoded, err := json.Marshal(stored, json.Deterministic(true))
		require.NoError(t, err)
		recorded = append(append(recorded, encoded...), '\n')
	}
	if *recordVerdicts {
		require.NoError(t, os.WriteFile(corpusFile, recorded, 0o600))
	}
}

var numbersBelow = regexp.MustCompile(`\[\.\.[0-9]+\]`)

func listNumbers(short string) string {
	n, _ := strconv.Atoi(strings.Trim(short, "[.]"))
	numbers := make([]string, n)
	for i := range numbers {
		numbers[i] = strconv.Itoa(i)
	}
	return "[" + strings.Join(numbers, ",") + "]"
}

// verdict leaves out the words of errors, on which nothing is decided.
func (s storedPolicy) verdict(t *testing.T, p *policy.Policy, tool, arguments string) string {
	records := func(kind, name string) (events.JSON, bool) {
		value, found := s.Records[kind+"/"+name]
		return events.JSON(value), found
	}
	var private []string
	for _, found := range regexp.MustCompile(`"(\w+)":`).FindAllStringSubmatch(arguments, -1) {
		if p.Hides(tool, found[1]) {
			private = append(private, found[1])
		}
	}
	pr, err := p.Prepare(concealed(t, tool, numbersBelow.ReplaceAllStringFunc(arguments, listNumbers), private...), records, noon)
	if err != nil {
		return string(refusal.CodeOf(err))
	}
	v := p.Judge(pr, records, noon)
	var failed []string
	for _, problem := range v.Errors {
		rule, _, _ := strings.Cut(problem, ":")
		failed = append(failed, rule)
	}
	var needs []string
	for _, need := range v.Needs {
		needs = append(needs, strings.Replace(fmt.Sprint(need), " false}", "}", 1)) // the corpus says only that a need is signed
	}
	var commands strings.Builder
	for _, c := range v.Commands {
		fmt.Fprintf(&commands, "; %q %s %s", c.Text, c.Effect, c.Rule)
	}
	return fmt.Sprintf("%s by %s; matched %v; failed %v; needs %v; amount %d; key %s; digest %.12s", v.Effect, v.Rule, v.Matched, failed, needs, pr.Amount, pr.Key, pr.Digest) + commands.String()
}
