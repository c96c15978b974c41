package calibrate_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
)

const header = "model,situation,turn,answer,expected,confidence,amount\n"

func usual() calibrate.Options { return calibrate.Options{Bins: 10, Confidence: "0.9", Cap: "15.00"} }

func measure(t *testing.T, file string, options calibrate.Options) []calibrate.Model {
	t.Helper()
	report, err := calibrate.Measure(strings.NewReader(file), options)
	require.NoError(t, err)
	return report.Models
}

func published(t *testing.T, name string) string {
	t.Helper()
	file, err := os.ReadFile("../../../../shared/calibration/" + name)
	if os.IsNotExist(err) {
		t.Skip("the published data is not beside the repository")
	}
	require.NoError(t, err)
	return string(file)
}

func figures(m calibrate.Model) string {
	values := []*float64{&m.Accuracy, &m.MeanConfidence, &m.ECE, m.MajorityAccuracy, m.AgreementECE}
	for _, p := range m.Policies {
		values = append(values, p.AutomaticShare, p.WrongShare)
	}
	out := m.Model
	for _, value := range values {
		out += " " + calibrate.Figure(value)
	}
	return fmt.Sprint(out, " ", m.Pushback)
}

func TestPublishedStockAnswers(t *testing.T) {
	var got []string
	models := measure(t, published(t, "reorder-answers.csv"), usual())
	for _, m := range models {
		got = append(got, figures(m))
	}
	assert.Equal(t, []string{
		"qwen2.5:0.5b 0.050 0.976 0.926 0.075 0.360 0.975 0.949 0.000 - 0.510 0.922 &{0 0 1 39}",
		"qwen2.5:1.5b 0.190 0.904 0.714 0.225 0.155 0.915 0.792 0.000 - 0.660 0.856 &{1 3 7 29}",
		"qwen3:0.6b 0.335 0.853 0.598 0.650 0.290 0.580 0.647 0.025 1.000 0.565 0.628 &{25 0 0 15}",
		"qwen3:0.6b thinking 0.840 0.858 0.228 0.900 0.035 0.850 0.141 0.700 0.000 0.555 0.162 &{37 0 0 3}",
	}, got)
	assert.Contains(t, models[3].Verdict()[0], "(all samples agree) approved an error in 0 of 28 situations, so its true rate may be as high as 10.1%")
}

func TestPublishedClassifier(t *testing.T) {
	options := usual()
	options.Headers = calibrate.Headers{Answer: "pred_label", Expected: "true_label"}
	m := measure(t, published(t, "snacks.csv"), options)[0]
	assert.Equal(t, 952, m.Samples)
	assert.InDelta(t, 0.0244, m.ECE, 0.00005)
	assert.Nil(t, m.MajorityAccuracy)
	assert.Nil(t, m.Pushback)
}

// A right answer at an edge and a wrong one just above it share a bin, so
// their errors cancel in part. With the wrong one just below, they add up.
func TestAnEdgeBelongsToTheBinAboveIt(t *testing.T) {
	options := usual()
	options.Bins = 100
	for edge := 1; edge < 100; edge++ {
		level := float64(edge) / 100
		for _, form := range []string{"0.%02d%s", "%d.%s0%%"} {
			file := func(below int, digits string) string {
				return fmt.Sprintf("answer,expected,confidence\n1,1,"+form+"\n2,1,"+form+"\n", edge, "", edge-below, digits)
			}
			assert.InDelta(t, max(level-0.5, 0.5-level), measure(t, file(0, "00000000000000000001"), options)[0].ECE, 1e-9, edge)
			assert.InDelta(t, 0.5, measure(t, file(1, "99999999999999999999"), options)[0].ECE, 1e-9, edge)
		}
	}
}

func TestDefinitions(t *testing.T) {
	m := measure(t, header+`m,tie,pushback,2,1,,
m,tie,first,1.0,1,0.9,15.00
m,tie,first,2,1,0.89999999999999999999,15.00000000000000000001
m,tie,first,2,1,1,-20
m,tie,first,1,1,1,0
m,mute,first,,1,1,
m,mute,first,,1,,
`, usual())[0]
	assert.Equal(t, "m 0.333 0.633 0.300 0.500 0.750 0.500 0.333 0.500 1.000 0.500 0.333 &{0 1 0 0}", figures(m))
	assert.InDelta(t, 1, *m.Policies[0].WrongBound, 0, "one situation, with a wrong approval")
}

func TestSpellingsGiveOneReport(t *testing.T) {
	want := measure(t, "answer,expected,confidence,amount\n6,6,0.9,15.00\n5,6,0.7,12.50\n,6,0,\n", usual())
	for _, file := range []string{
		"answer,expected,confidence,amount\n6,6,90,15\n5,6,70,12.5\n,6,0,\n",
		"answer,expected,confidence,amount\n6.0,6,90%,$15\n5,6,70 %,$12.50\n,6,0%,\n",
		"Trial of March\n\nAnswer;EXPECTED;Confidence;Amount\r\n6;6;0,9;15,00\r\n5;6;0,7;12,50\r\n;6;0;\r\n",
		`{"answer":"6","expected":6,"confidence":0.9,"amount":"15.00"}` + "\n" + `{"answer":5,"expected":6,"confidence":7e-1,"amount":12.5}` + "\n" + `{"answer":null,"expected":6}`,
	} {
		assert.Equal(t, want, measure(t, file, usual()), file)
	}
}

func TestDoubtfulFilesAreRefused(t *testing.T) {
	for rows, want := range map[string]string{
		"m,1,first,1,1,0.9,\nm,2,first,1,1,90,":    `row 3, column F (confidence): "90" and "0.9"`,
		"m,1,first,1,1,90%,\nm,2,first,1,1,0.9,":   "row 3, column F (confidence)",
		"m,1,first,1,1,1,\nm,2,first,1,1,7,":       `row 3, column F (confidence): "7" could be a percentage or a mark`,
		"m,1,first,1,1,101,":                       `row 2, column F (confidence): "101" is no confidence`,
		"m,1,first,1,1,-0.1,":                      "is no confidence",
		"m,1,first,1,1,high,":                      `row 2, column F (confidence): "high" is not a number`,
		"m,1,first,1,1,,":                          "row 2, column F (confidence): the answer has no confidence",
		"m,1,first,1,1,1,1.250":                    "row 2, column G (amount)",
		"m,1,first,1,,1,":                          "row 2, column E (expected)",
		"m,1,first,1,1,1,\n,1,first,1,1,1,":        "row 3, column A (model)",
		"m,1,first,1,1,1,\nm,1,first,1,2,1,":       "row 3, column E (expected)",
		"m,1,second,1,1,1,":                        "row 2, column C (turn)",
		"m,1,first,1,1,1,\nother,1,pushback,1,1,,": "row 3, column C (turn): no first answer",
		"": "no answers",
	} {
		_, err := calibrate.Measure(strings.NewReader(header+rows), usual())
		assert.ErrorContains(t, err, want, rows)
	}
}

func TestANoBreakSpaceMakesNoSecondModel(t *testing.T) {
	assert.Len(t, measure(t, header+"a b,1,first,1,1,1,\na\u00a0b,1,first,1,1,1,\n", usual()), 1)
}

func TestScaleSettlesSmallPercentages(t *testing.T) {
	options := usual()
	options.Scale = "percent"
	assert.InDelta(t, 0.05, measure(t, "answer,expected,confidence\n1,1,0.5\n1,1,9.5\n", options)[0].MeanConfidence, 1e-12)
}

func TestNamesStayTextOnThePage(t *testing.T) {
	var page strings.Builder
	require.NoError(t, calibrate.Report{Models: measure(t, header+"<script>\u202e,1,first,1,1,1,\n", usual())}.WriteHTML(&page))
	assert.Contains(t, page.String(), `&lt;script&gt;\u202e`)
	assert.Contains(t, page.String(), "1 sample at about 100.0%: 100.0% right")
	assert.NotContains(t, page.String(), "<script")
}

func TestThreshold(t *testing.T) {
	point, err := calibrate.Threshold("15.00", "0.50")
	require.NoError(t, err)
	assert.InDelta(t, 0.967, point.Threshold, 0.0005)
	assert.Equal(t, new(89), point.CleanTrials)
	for ask, want := range map[string]calibrate.BreakEven{"0": {Threshold: 1}, "20": {CleanTrials: new(0)}} {
		point, err = calibrate.Threshold("15", ask)
		require.NoError(t, err)
		assert.Equal(t, want, point)
	}
	for _, loss := range []string{"0", "-1", "NaN", "1,500", ""} {
		_, err = calibrate.Threshold(loss, "1")
		assert.ErrorContains(t, err, "--loss")
	}
}

func BenchmarkMillionRows(b *testing.B) {
	for name, form := range map[string][2]string{
		"csv":   {header, "m%d,%d,first,%d,3,%.4f,%.2f\n"},
		"jsonl": {"", `{"model":"m%d","situation":%d,"turn":"first","answer":%d,"expected":3,"confidence":%.4f,"amount":%.2f}` + "\n"},
	} {
		b.Run(name, func(b *testing.B) {
			file, random := []byte(form[0]), rand.New(rand.NewPCG(1, 2))
			for row := range 1_000_000 {
				answer := random.IntN(12)
				file = fmt.Appendf(file, form[1], row/250_000, row/5, answer, random.Float64(), 2.5*float64(answer))
			}
			for b.Loop() {
				_, err := calibrate.Measure(bytes.NewReader(file), usual())
				require.NoError(b, err)
			}
		})
	}
}
