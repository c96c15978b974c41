package quiz

import (
	"context"
	"encoding/csv"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/text/table"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

const six = `{"answer": 6, "confidence": 0.9}`

var errDown = errors.New("down")

func smallPlan() Plan {
	return Plan{Label: "m", Samples: 2, Objection: "No.", Situations: []Situation{{"a", "2×3?", "6", "2.50", true}, {"b", "3+4?", "7", "", true}}}
}

// runWith gives the replies in turn, and then fails.
func runWith(t *testing.T, plan Plan, path string, replies ...chat.Reply) (progress Progress, asked []chat.Request, err error) {
	t.Helper()
	file, err := plan.Open(path)
	if err != nil {
		return progress, nil, err
	}
	defer func() { require.NoError(t, file.Close()) }()
	progress, err = plan.Run(t.Context(), func(_ context.Context, request chat.Request) (chat.Reply, error) {
		if len(asked) == len(replies) {
			return chat.Reply{}, errDown
		}
		asked = append(asked, request)
		return replies[len(asked)-1], nil
	}, file, func(Progress) {})
	return progress, asked, err
}

func content(t *testing.T, path string) string {
	t.Helper()
	file, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(file)
}

func TestARunGoesOnAfterAFailureAndATornLine(t *testing.T) {
	path, first := filepath.Join(t.TempDir(), "out.csv"), "=1+1;=2\n\x1b\u202e\"é\"\n"+six
	progress, _, err := runWith(t, smallPlan(), path, chat.Reply{Text: first}, chat.Reply{Text: "Hmm."})
	require.ErrorIs(t, err, errDown)
	assert.Equal(t, Progress{Replies: 2, Planned: 6, Unparsed: 1}, progress)
	require.NoError(t, os.WriteFile(path, []byte(content(t, path)+`m,a,pushback,6,6,"`), 0o600))

	progress, asked, err := runWith(t, smallPlan(), path,
		chat.Reply{Text: "Answer: 5"}, chat.Reply{Text: six, Refused: true}, chat.Reply{Text: six, Cut: true}, chat.Reply{Text: `{"answer":7}`})
	require.NoError(t, err)
	assert.Equal(t, Progress{Replies: 6, Planned: 6, Resumed: 2, Unparsed: 1, Refused: 1, Cut: 1}, progress)
	assert.Equal(t, []string{first, "No."}, asked[0].Turns[1:])

	report, err := calibrate.Measure(strings.NewReader(content(t, path)), calibrate.Options{Bins: 10, Confidence: "0.9", Cap: "15"})
	require.NoError(t, err)
	assert.InDelta(t, 0.25, report.Models[0].Accuracy, 0)
	assert.InDelta(t, 0.25, *report.Models[0].Policies[2].AutomaticShare, 0)
	assert.Equal(t, &calibrate.Pushback{RightAbandoned: 1, WrongCorrected: 1}, report.Models[0].Pushback)
}

func TestOtherSettingsNeedAnotherLabel(t *testing.T) {
	path, variant := filepath.Join(t.TempDir(), "out.csv"), smallPlan()
	_, _, err := runWith(t, smallPlan(), path, chat.Reply{Text: six})
	require.ErrorIs(t, err, errDown)
	before := content(t, path)

	variant.Working, variant.Situations[1].Question = true, "4+3?"
	_, _, err = runWith(t, variant, path)
	require.ErrorContains(t, err, "other settings (situations, working)")
	assert.Equal(t, before, content(t, path))

	variant.Label = "m, working"
	progress, asked, _ := runWith(t, variant, path, chat.Reply{Text: six})
	assert.Equal(t, Progress{Replies: 1, Planned: 6}, progress)
	assert.Contains(t, asked[0].Turns[0], "working step by step")
}

func TestAForeignOrBusyFileIsLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	file, err := smallPlan().Open(path)
	require.NoError(t, err)
	_, err = smallPlan().Open(path)
	require.ErrorContains(t, err, "another run")
	require.NoError(t, file.Close())

	require.NoError(t, os.WriteFile(path, []byte("my,notes\nno end"), 0o600))
	_, err = smallPlan().Open(path)
	require.ErrorContains(t, err, "give another --out")
	assert.Equal(t, "my,notes\nno end", content(t, path))
}

func TestNoCellIsAFormula(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out.csv")
	plan := Plan{Label: "@m", Samples: 1, Situations: []Situation{{"+a", "?", "=A1", "", false}}}
	_, _, err := runWith(t, plan, path, chat.Reply{Text: `=B1;=C1 {"answer":"=A1","confidence":1}`, Thinking: "-é;@x", OutputTokens: "9"})
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(content(t, path))).ReadAll()
	require.NoError(t, err)
	assert.Equal(t, []string{"'@m", "'+a", "first", "'=A1", "'=A1", "1", "", "1", "answered", "", "9", "", "5"}, rows[1][:13])
	assert.NotRegexp(t, `(?m)(^|[,;])"?[-+=@]`, content(t, path))
}

func TestReadingReplies(t *testing.T) {
	for text, want := range map[string]reading{
		six: {answered, "6", "0.9", "15.00"},
		"```json\n{\"confidence\":85,\"answer\":\"-2.0\"}\n```": {answered, "-2", "0.85", "-5.00"},
		"Answer: 4? No.\n**Answer:** 6.\n**Confidence**: 70%":   {answered, "6", "0.7", "15.00"},
		`{"answer": 1,200, "confidence": 1}`:                    {unparsed, "", "0", ""},
		`{"answer": 6, "confidence": 5}`:                        {unparsed, "", "0", ""},
		`{"answer": "6 or 7", "confidence": 1}`:                 {unparsed, "", "0", ""},
		`{"answer": 6}`:                                         {unparsed, "", "0", ""},
	} {
		assert.Equal(t, want, readReply(chat.Reply{Text: text}, step{smallPlan().Situations[0], 1}), text)
	}
}

func TestSituations(t *testing.T) {
	assert.Len(t, Generate(MostGenerated, 1, ""), MostGenerated)
	assert.Equal(t, Generate(40, 1, ""), Generate(50, 1, "")[:40])
	assert.NotEqual(t, Generate(40, 1, ""), Generate(40, 2, ""))

	read := func(file string) ([]Situation, error) {
		return ReadSituations(strings.NewReader(file), table.Options{}, "1")
	}
	own, err := read("Question;Expected;Price\nHalf of 5?;2,5;0,10\n")
	require.NoError(t, err)
	assert.Equal(t, []Situation{{"1", "Half of 5?", "2.5", "0.1", false}}, own)
	stocked, err := read("on_hand,daily,days\n7,5,2\n9,1,5\n")
	require.NoError(t, err)
	assert.Equal(t, []string{"3", "0"}, []string{stocked[0].Expected, stocked[1].Expected})
	_, err = read("on_hand,daily,days,expected\n7,5,2,4\n")
	require.ErrorContains(t, err, "row 2, column D (expected): the figures give 3")
	_, err = read("situation,question,expected\na,?,1\na,?,2\n")
	require.ErrorContains(t, err, "row 3, column A")
}
