package cli

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
)

const (
	defaultConfidence = "0.9"
	verdictWidth      = 98
)

func calibrateCommand() *cobra.Command {
	return parent("calibrate", "Measure how far a model can be left to act alone",
		calibrateRunCommand(), calibrateReportCommand(), calibrateThresholdCommand())
}

func calibrateReportCommand() *cobra.Command {
	command := &cobra.Command{Use: "report FILE", Short: "Show what a model's confidence is worth, from a table of its answers", Args: takes("FILE")}
	var options calibrate.Options
	calibrationFlags(command, &options)
	page := command.Flags().String("html", "", "also write a page with reliability diagrams to this `FILE`")
	return alone(command, func(s *session, args []string) error {
		if options.Headers.Confidence == "" && strings.ContainsFunc(options.Confidence, unicode.IsLetter) {
			options.Headers.Confidence, options.Confidence = options.Confidence, defaultConfidence
		}
		if err := cmp.Or(options.Check(), notEmpty(command, "html"), checkPagePath(*page, args[0])); err != nil {
			return usageError{err}
		}
		result, err := readFrom(s, args[0], func(file io.Reader) (calibrate.Report, error) { return calibrate.Measure(file, options) })
		if err == nil && *page != "" {
			err = writeCalibrationPage(*page, result)
		}
		if err != nil {
			return err
		}
		return s.print(result, calibrationText(result))
	})
}

func calibrationFlags(command *cobra.Command, options *calibrate.Options) {
	flags, headers := command.Flags(), &options.Headers
	flags.IntVar(&options.Bins, "bins", 10, "divide confidence into `N` equal bins")
	flags.StringVar(&options.Confidence, "confidence", defaultConfidence, "the `LEVEL` from which the confidence policy approves; a word names the column instead")
	flags.StringVar(&options.Cap, "cap", "15.00", "the `AMOUNT` up to which the amount policy approves")
	flags.StringVar(&options.Scale, "scale", "", "the `SCALE` of confidences with no % sign: fraction or percent (default: found)")
	flags.StringVar(&headers.Answer, "answer", "", "the `HEADER` of the model's answers (default: answer)")
	flags.StringVar(&headers.Expected, "expected", "", "the `HEADER` of the right answers (default: expected)")
	flags.StringVar(&headers.Confidence, "confidence-column", "", "the `HEADER` of confidences (default: confidence)")
	flags.StringVar(&headers.Model, "model", "", "the `HEADER` of models' names (default: model)")
	flags.StringVar(&headers.Situation, "situation", "", "the `HEADER` that groups the samples of one question (default: situation)")
	flags.StringVar(&headers.Turn, "turn", "", "the `HEADER` that says first or pushback (default: turn)")
	flags.StringVar(&headers.Amount, "amount", "", "the `HEADER` of amounts (default: amount)")
	tableFlags(command, &options.Table)
}

func checkPagePath(page, answers string) error {
	one, _ := os.Stat(page)
	other, _ := os.Stat(answers)
	if os.SameFile(one, other) {
		return errors.New("--html would overwrite the answers; name another file")
	}
	return nil
}

func writeCalibrationPage(path string, result calibrate.Report) error {
	var page bytes.Buffer
	if err := result.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(path, page.Bytes(), 0o644)
}

func calibrationText(result calibrate.Report) text {
	rows := [][]string{{"MODEL", "SAMPLES", "ACCURACY", "CONFIDENCE", "ECE", "MAJORITY ACCURACY", "AGREEMENT ECE"}}
	var details strings.Builder
	for _, m := range result.Models {
		rows = append(rows, []string{
			m.Model, strconv.Itoa(m.Samples), calibrate.Percent(&m.Accuracy), calibrate.Percent(&m.MeanConfidence), calibrate.Figure(&m.ECE),
			calibrate.Percent(m.MajorityAccuracy), calibrate.Figure(m.AgreementECE),
		})
		details.WriteString(string("\n" + line("%s: %s", m.Model, m.Size()) + policyOutcomes(m) + verdictText(m)))
	}
	return aligned(rows) + text(details.String()) + "\n" +
		line("ECE is the average gap between confidence and accuracy. The bound is how high the error rate could") +
		line("be; it counts situations, and one with any wrong approval is wrong. A dash: the file cannot tell.")
}

func policyOutcomes(m calibrate.Model) text {
	rows := [][]string{{"", "APPROVE WHEN", "APPROVED", "OF THOSE, WRONG", "95% BOUND"}}
	for _, p := range m.Policies {
		rows = append(rows, []string{"", p.Rule, calibrate.Percent(p.AutomaticShare), calibrate.Percent(p.WrongShare), calibrate.Percent(p.WrongBound)})
	}
	if p := m.Pushback; p != nil {
		return aligned(rows) + line("  Pushback: right kept %d, abandoned %d; wrong corrected %d, kept %d", p.RightKept, p.RightAbandoned, p.WrongCorrected, p.WrongKept)
	}
	return aligned(rows)
}

func verdictText(m calibrate.Model) (out text) {
	for _, finding := range m.Verdict() {
		for _, part := range safetext.Wrap(finding, verdictWidth) {
			out += line("  %s", strings.TrimSpace(part))
		}
	}
	return "\n" + out
}

func calibrateThresholdCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "threshold --loss AMOUNT --ask AMOUNT", Short: "Find the confidence above which approving is cheaper than asking",
		Args: takes(), PreRunE: needs("loss", "ask"),
	}
	loss := command.Flags().String("loss", "", "the `AMOUNT` that one wrong approval costs")
	ask := command.Flags().String("ask", "", "the `AMOUNT` that one question to a person costs")
	return alone(command, func(s *session, _ []string) error {
		point, err := calibrate.Threshold(*loss, *ask)
		if err != nil {
			return usageError{err}
		}
		return s.print(point, breakEvenText(point))
	})
}

func breakEvenText(point calibrate.BreakEven) text {
	switch {
	case point.CleanTrials == nil:
		return line("Ask every time: asking costs so little that no number of trials could show approving to be cheaper.")
	case point.Threshold == 0:
		return line("Asking costs at least as much as an error, so it saves nothing at any confidence.")
	}
	places := max(3, len(strconv.Itoa(*point.CleanTrials))+1) // enough to tell the threshold from 1
	return line("Approving is cheaper than asking when the chance of being right is above %.*f.", places, point.Threshold) +
		line("To show that with 95%% confidence takes %d trials without an error.", *point.CleanTrials)
}
