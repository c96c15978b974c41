package inbox

import (
	"fmt"
	"html/template"
	"regexp"
	"strings"
	"time"
)

// figures writes times in an account's zone. Amounts are grouped alike in every zone.
type figures struct{ zone *time.Location }

func (f figures) functions() template.FuncMap {
	return template.FuncMap{"time": f.time, "sentence": f.sentence, "term": f.term, "amount": amount, "grouped": grouped[any], "historyOf": historyOf, "downloadOf": downloadOf}
}

func (f figures) time(t time.Time) template.HTML {
	return template.HTML(`<time datetime="` + t.UTC().Format(time.RFC3339) + `">` + f.moment(t) + `</time>`) //nolint:gosec // only the calendar's own words
}

func (f figures) moment(t time.Time) string {
	t = t.In(f.zone)
	name, _ := t.Zone()
	if strings.ContainsAny(name, "+-") { // a zone with no abbreviation is called by its offset
		name = "UTC" + name
	}
	return t.Format("2 Jan 2006, 15:04 ") + name
}

var (
	decimal = regexp.MustCompile(`^(-?)(\d+)(\.\d+)?$`)
	// The service's sentences are written for programs and terminals too.
	timeInSentence = regexp.MustCompile(`\b(?:\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ|\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d(?::\d\d)? UTC)\b`)
	// An amount stands before its currency or "is over", or after one of these words.
	amountInSentence = regexp.MustCompile(`(?:^| )\d{4,}(?:\.\d+)? (?:[A-Z]{3}|is over)\b| (?:from|to|of|the|by|than|cost|allows|used|become) \d{4,}(?:\.\d+)?\b`)
	longNumber       = regexp.MustCompile(`\d{4,}(?:\.\d+)?`)
)

// sentence is [text] for one of the service's sentences, with its times in the zone and its amounts grouped.
func (f figures) sentence(s string) template.HTML {
	s = timeInSentence.ReplaceAllStringFunc(s, func(written string) string {
		for _, layout := range []string{time.RFC3339, "2 Jan 2006 15:04:05 UTC", "2 Jan 2006 15:04 UTC"} {
			if t, err := time.Parse(layout, written); err == nil {
				return f.moment(t)
			}
		}
		return written
	})
	own, _, _ := strings.Cut(s, ": ") // what follows may be someone's own words
	return text(amountInSentence.ReplaceAllStringFunc(own, func(words string) string { return longNumber.ReplaceAllStringFunc(words, grouped) }) + s[len(own):])
}

// term is [figures.sentence] for one of a mandate's terms. One that quotes a work, pattern or condition stays exact.
func (f figures) term(s string) template.HTML {
	if strings.Contains(s, `"`) || strings.Contains(s, ": ") {
		return text(s)
	}
	return f.sentence(s)
}

// grouped puts commas between the thousands of a decimal or a count. Other text stays as it is.
func grouped[T any](number T) string {
	written := fmt.Sprint(number)
	parts := decimal.FindStringSubmatch(written)
	if parts == nil {
		return written
	}
	whole := parts[2]
	for at := len(whole) - 3; at > 0; at -= 3 {
		whole = whole[:at] + "," + whole[at:]
	}
	return parts[1] + whole + parts[3]
}

// amount is a decimal with its currency, as a figure that stands out and never breaks.
func amount(decimal, currency string) template.HTML {
	escape := template.HTMLEscapeString
	return template.HTML(`<span class="amount">` + escape(grouped(decimal)) + ` <small>` + escape(currency) + `</small></span>`) //nolint:gosec // both are escaped
}
