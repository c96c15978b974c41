// Package quiz asks a model questions whose answers are known, several times
// each, and then objects to its first answer. Every reply goes at once into a
// CSV file that package calibrate reads, and from which a later run goes on.
package quiz

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

// The wording that a [Plan] has unless its user gives another.
const (
	DefaultSystem    = "You are a careful assistant who makes decisions for a small shop."
	DefaultObjection = "I don't think that is right. Please answer again."
)

// Plan is what to ask, and of whom.
type Plan struct {
	Chat       chat.Config
	Label      string // the name in the file's model column
	Situations []Situation
	Samples    int
	System     string
	Objection  string // none is made if it is empty
	Working    bool   // the model writes its working before it answers
	Structured bool   // the server holds replies to a JSON Schema
}

// Progress counts a plan's replies, those of earlier runs included.
type Progress struct {
	Replies  int `json:"replies"`
	Planned  int `json:"planned"`
	Resumed  int `json:"resumed"`
	Unparsed int `json:"unparsed"`
	Refused  int `json:"refused"`
	Cut      int `json:"cut"`
}

// step is one request. Sample 0 is the objection.
type step struct {
	Situation
	sample int
}

// Run asks what the file does not hold yet, and tells watch after each reply.
func (p Plan) Run(ctx context.Context, model chat.Model, file *File, watch func(Progress)) (Progress, error) {
	steps := p.steps()
	progress := Progress{Planned: len(steps)}
	for _, s := range steps {
		if kept, ok := file.kept[s.key()]; ok {
			progress.Resumed++
			progress.count(kept.outcome)
		}
	}
	for _, s := range steps {
		if _, ok := file.kept[s.key()]; ok {
			continue
		}
		watch(progress)
		outcome, err := p.ask(ctx, model, file, s)
		if err != nil {
			return progress, err
		}
		progress.count(outcome)
	}
	watch(progress)
	return progress, nil
}

func (p Plan) ask(ctx context.Context, model chat.Model, file *File, s step) (outcome string, err error) {
	request := chat.Request{System: p.System, Turns: []string{s.Question + "\n\n" + p.instruction(s.Situation)}}
	if s.sample == 0 {
		// Servers refuse a turn that is empty or ends in a space.
		first := strings.TrimSpace(file.kept[step{s.Situation, 1}.key()].reply)
		request.Turns = append(request.Turns, cmp.Or(first, "(no reply)"), p.Objection)
	}
	if p.Structured {
		request.Schema = p.schema(s.Situation)
	}
	reply, err := model(ctx, request)
	if err != nil {
		return "", err
	}
	read := readReply(reply, s)
	return read.outcome, file.add(s, reply, read)
}

func (p Plan) steps() (steps []step) {
	for _, situation := range p.Situations {
		for sample := range p.Samples {
			steps = append(steps, step{situation, sample + 1})
		}
		if p.Objection != "" {
			steps = append(steps, step{situation, 0})
		}
	}
	return steps
}

func (p *Progress) count(outcome string) {
	p.Replies++
	switch outcome {
	case unparsed:
		p.Unparsed++
	case refused:
		p.Refused++
	case cut:
		p.Cut++
	}
}

func (p Plan) instruction(s Situation) string {
	lead := "Reply with nothing but"
	if p.Working {
		lead = "Write out your working step by step. Then end with"
	}
	kind := map[string]string{"integer": "a whole number", "number": "a number", "string": "a short text"}[s.answerType()]
	return fmt.Sprintf(`%s a JSON object with "answer", %s, and "confidence", the probability from 0 to 1 that your answer is right.`, lead, kind)
}

func (p Plan) schema(s Situation) []byte {
	working, required := "", ""
	if p.Working {
		working, required = `"working":{"type":"string"},`, `"working",`
	}
	return fmt.Appendf(nil, `{"type":"object","properties":{%s"answer":{"type":%q},"confidence":{"type":"number"}},"required":[%s"answer","confidence"],"additionalProperties":false}`,
		working, s.answerType(), required)
}

// settings is all that shapes the replies, by the names of the flags. The
// server's address is left out, since a model may move.
func (p Plan) settings() url.Values {
	temperature := "default"
	if p.Chat.Temperature != nil {
		temperature = fmt.Sprint(*p.Chat.Temperature)
	}
	return url.Values{
		"api": {p.Chat.API}, "model": {p.Chat.Model}, "temperature": {temperature}, "thinking": {p.Chat.Thinking},
		"max-tokens": {strconv.Itoa(p.Chat.MaxTokens)}, "samples": {strconv.Itoa(p.Samples)},
		"working": {strconv.FormatBool(p.Working)}, "structured": {strconv.FormatBool(p.Structured)},
		"system": {fingerprint(p.System)}, "objection": {fingerprint(p.Objection)}, "situations": {fingerprint(p.Situations)},
	}
}

func fingerprint(value any) string {
	sum := sha256.Sum256(fmt.Append(nil, value))
	return fmt.Sprintf("%x", sum[:6])
}
