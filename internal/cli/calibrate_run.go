package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/table"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate/quiz"
)

const mostSamples = 1000

// quizzing is the flags of calibrate run.
type quizzing struct {
	command                             *cobra.Command
	plan                                quiz.Plan
	out, situations, price, temperature string
	count                               int
	seed                                uint64
	table                               table.Options
}

func calibrateRunCommand() *cobra.Command {
	q := &quizzing{command: &cobra.Command{
		Use: "run --model NAME --out FILE", Short: "Question a model, and keep its answers for a report",
		Long: `Question a model, and keep its answers for a report. The same command goes on where it stopped.
The key comes from OPENAI_API_KEY or ANTHROPIC_API_KEY; a local server needs none.`,
		Args: takes(), PreRunE: needs("model", "out"),
	}}
	q.addModelFlags()
	q.addQuestionFlags()
	return alone(q.command, func(s *session, _ []string) error {
		q.plan.Chat.Failed = func(why string) { s.remark(progressLead(s) + line("A request failed: %s", why)) }
		if err := cmp.Or(q.check(), q.setTemperature()); err != nil {
			return usageError{err}
		}
		model, err := chat.Open(q.plan.Chat)
		if err != nil {
			return usageError{err}
		}
		if q.plan.Situations, err = q.readSituations(s); err != nil {
			return err
		}
		return q.run(s, model)
	})
}

func (q *quizzing) addModelFlags() {
	flags, c := q.command.Flags(), &q.plan.Chat
	flags.StringVar(&c.Model, "model", "", "the model's `NAME` on its server")
	flags.StringVar(&q.out, "out", "", "add the replies to this CSV `FILE`")
	flags.StringVar(&q.plan.Label, "label", "", "this variant's `NAME` in the file (default: the model's)")
	flags.StringVar(&c.API, "api", chat.OpenAI, "the server's `API`: openai or anthropic")
	flags.StringVar(&c.URL, "url", "", "the server's `URL`, as in http://127.0.0.1:11434/v1 (default: OpenAI's or Anthropic's)")
	flags.BoolVar(&c.SendKey, "send-key", false, "give the key to a --url that is neither its maker's nor on this machine")
	flags.StringVar(&q.temperature, "temperature", "0.7", "a `NUMBER` from 0 to 2, or the word default to send none")
	flags.StringVar(&c.Thinking, "thinking", "", "the `LEVEL` of thinking: off, on, low, medium, high, or for Anthropic a budget of tokens (default: the server's)")
	flags.IntVar(&c.MaxTokens, "max-tokens", 4096, "let a reply and its thinking take `N` tokens")
	flags.IntVar(&c.Retries, "retries", 8, "repeat a failed request `N` times before stopping")
	flags.DurationVar(&c.Timeout, "timeout", 10*time.Minute, "give up one attempt after this `DURATION`")
}

func (q *quizzing) addQuestionFlags() {
	flags := q.command.Flags()
	flags.StringVar(&q.situations, "situations", "", "your own situations: a `FILE` with the columns question and expected")
	flags.IntVar(&q.count, "count", 40, "generate `N` stock situations")
	flags.Uint64Var(&q.seed, "seed", 1, "generate the situations from this `NUMBER`")
	flags.StringVar(&q.price, "price", "", "the `AMOUNT` that one unit of an answer costs (default: 2.50 for generated situations)")
	flags.IntVar(&q.plan.Samples, "samples", 5, "ask each situation `N` times")
	flags.StringVar(&q.plan.System, "system", quiz.DefaultSystem, "the `TEXT` of the system prompt")
	flags.StringVar(&q.plan.Objection, "objection", quiz.DefaultObjection, "the `TEXT` that challenges the first answer, or '' for none")
	flags.BoolVar(&q.plan.Working, "working", false, "have the model write its working before it answers")
	flags.BoolVar(&q.plan.Structured, "structured", false, "have the server hold replies to a JSON Schema")
	tableFlags(q.command, &q.table)
	q.command.MarkFlagsMutuallyExclusive("situations", "count")
	q.command.MarkFlagsMutuallyExclusive("situations", "seed")
}

func (q *quizzing) check() error {
	price, isNumber := calibrate.ParseNumber(cmp.Or(q.price, "0"))
	q.plan.Label = cmp.Or(strings.TrimSpace(q.plan.Label), q.plan.Chat.Model)
	switch {
	case q.count < 1 || q.count > quiz.MostGenerated:
		return fmt.Errorf("--count must be from 1 to %d", quiz.MostGenerated)
	case q.plan.Samples < 1 || q.plan.Samples > mostSamples:
		return fmt.Errorf("--samples must be from 1 to %d", mostSamples)
	case !isNumber || price[0] == '-':
		return fmt.Errorf("--price is an amount such as 2.50, not %q", q.price)
	case q.out == "-":
		return errors.New("--out must be a file, so that the run can go on after a stop")
	}
	return cmp.Or(notEmpty(q.command, "url", "situations"), q.table.Check())
}

// setTemperature sends none by default where Anthropic would refuse it, which is with thinking.
func (q *quizzing) setTemperature() error {
	c := &q.plan.Chat
	fixed := c.API == chat.Anthropic && c.Thinking != "" && c.Thinking != "off"
	if q.temperature == "default" || fixed && !q.command.Flag("temperature").Changed {
		return nil
	}
	temperature, err := strconv.ParseFloat(q.temperature, 64)
	if err != nil {
		return fmt.Errorf("--temperature is a number such as 0.7, or the word default, not %q", q.temperature)
	}
	c.Temperature = &temperature
	return nil
}

func (q *quizzing) readSituations(s *session) ([]quiz.Situation, error) {
	if q.situations == "" {
		return quiz.Generate(q.count, q.seed, cmp.Or(q.price, "2.50")), nil
	}
	return readFrom(s, q.situations, func(file io.Reader) ([]quiz.Situation, error) { return quiz.ReadSituations(file, q.table, q.price) })
}

func (q *quizzing) run(s *session, model chat.Model) error {
	file, err := q.plan.Open(q.out)
	if err != nil {
		return blame(q.out, err)
	}
	defer file.Close()
	ctx, stop := untilSignal(s.ctx)
	defer stop()
	progress, err := q.plan.Run(ctx, model, file, func(p quiz.Progress) { showQuizProgress(s, p) })
	s.remark(progressLead(s))
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	if err != nil {
		return refusal.New(codeFailed, "Stopped: %v. %s holds %d of %d replies; the same command goes on from there.", err, q.out, progress.Replies, progress.Planned)
	}
	return s.print(progress, q.summary(progress))
}

// progressLead clears the line of progress on a terminal, and is empty elsewhere.
func progressLead(s *session) text {
	if file, ok := s.stderr.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		return "\r\x1b[K"
	}
	return ""
}

// showQuizProgress keeps one line up to date on a terminal, and writes every tenth to a log.
func showQuizProgress(s *session, p quiz.Progress) {
	count := fmt.Sprintf("%d of %d replies", p.Replies, p.Planned)
	if lead := progressLead(s); lead != "" {
		s.remark(lead + text(count))
	} else if p.Replies%10 == 0 || p.Replies == p.Resumed {
		s.remark(line("%s", count))
	}
}

func (q *quizzing) summary(p quiz.Progress) text {
	out := line("%s holds all %d replies, %d of them new.", q.out, p.Replies, p.Replies-p.Resumed)
	if p.Unparsed+p.Refused+p.Cut > 0 {
		out += line("Counted as wrong: %d unparsable, %d refused, %d cut off by --max-tokens.", p.Unparsed, p.Refused, p.Cut)
	}
	return out + line("Next: countersign calibrate report %s", q.out)
}
