package quiz

import (
	"regexp"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/tools/calibrate"
	"github.com/countersign-ledger/countersign/internal/tools/calibrate/chat"
)

// What became of a reply. All but the first have an empty answer, which is wrong.
const (
	answered = "answered"
	unparsed = "unparsed"
	refused  = "refused"
	cut      = "cut"
)

// These find a member of a JSON object, and also a line such as "**Answer:** 6".
// A bare value keeps a comma between digits, so that 1,200 is not read as 1.
var (
	answerField     = field("answer")
	confidenceField = field("confidence")
)

func field(name string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)\b` + name + `["'*]*\s*[:=][\s*]*("(?:[^"\\]|\\.)*"|(?:[^,}\n]|,\d)+)`)
}

type reading struct{ outcome, answer, confidence, amount string }

func readReply(reply chat.Reply, s step) reading {
	switch {
	case reply.Refused:
		return reading{outcome: refused, confidence: "0"}
	case reply.Cut:
		return reading{outcome: cut, confidence: "0"}
	}
	answer := lastValue(answerField, reply.Text)
	if s.numeric() {
		answer, _ = calibrate.ParseNumber(answer)
	}
	confidence, stated := calibrate.ParseConfidence(lastValue(confidenceField, reply.Text))
	if answer == "" || !stated && s.sample > 0 {
		return reading{outcome: unparsed, confidence: "0"}
	}
	return reading{answered, answer, confidence, product(answer, s.Price)}
}

// lastValue takes the last mention, since working may hold earlier tries.
func lastValue(field *regexp.Regexp, text string) (value string) {
	matches := field.FindAllStringSubmatch(text, -1)
	if matches == nil {
		return ""
	}
	written := matches[len(matches)-1][1]
	if json.Unmarshal([]byte(written), &value) != nil {
		value = strings.Trim(strings.TrimRight(written, "*'`. \t\r"), "'`")
	}
	return strings.TrimSpace(value)
}

// product is exact, and empty unless both are numbers.
func product(quantity, price string) string {
	quantity, isNumber := calibrate.ParseNumber(quantity)
	a, _, errQuantity := apd.NewFromString(quantity)
	b, _, errPrice := apd.NewFromString(price)
	if !isNumber || errQuantity != nil || errPrice != nil {
		return ""
	}
	if _, err := apd.BaseContext.Mul(a, a, b); err != nil {
		return ""
	}
	return a.Text('f')
}
