package inbox

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// termsForm is the terms that a person may change, as they are typed.
type termsForm struct{ Tools, Total, Each, Count, TTL, Work, When, Command, File, HandTo string }

func termsFormOf(terms client.MandateRequest) termsForm {
	form := termsForm{
		Tools: strings.Join(terms.Tools, ", "), Total: terms.Total, Each: terms.Each, TTL: terms.TTL,
		Work: terms.Work, When: terms.When, HandTo: strings.Join(terms.HandTo, ", "),
		Command: strings.Join(terms.Command, "\n"), File: strings.Join(terms.File, "\n"),
	}
	if terms.Count != nil {
		form.Count = strconv.Itoa(*terms.Count)
	}
	return form
}

func (v *visit) typedTerms() termsForm {
	typed := func(name string) string { return strings.TrimSpace(strings.ReplaceAll(v.posted(name), "\r\n", "\n")) }
	return termsForm{
		Tools: typed("tools"), Total: typed("total"), Each: typed("each"), Count: typed("count"), TTL: typed("ttl"),
		Work: v.posted("work"), When: typed("when"), Command: typed("command"), File: typed("file"), HandTo: typed("hand_to"),
	}
}

// over returns some terms with the form's in place of theirs.
func (f termsForm) over(terms client.MandateRequest, currency string) (client.MandateRequest, error) {
	total, unreadTotal := typedAmount("total", f.Total, currency)
	each, unreadEach := typedAmount("each", f.Each, currency)
	terms.Tools, terms.Total, terms.Each, terms.TTL, terms.Count = split(f.Tools, ","), total, each, f.TTL, nil
	terms.Work, terms.When, terms.HandTo = f.Work, f.When, split(f.HandTo, ",")
	terms.Command, terms.File = split(f.Command, "\n"), split(f.File, "\n")
	if f.Count != "" {
		count, err := strconv.Atoi(f.Count)
		if err != nil || count < 1 {
			return terms, refusal.New(refusal.InvalidRequest, "%.30q is no number of orders. Write a whole number from 1, or leave it empty for any number.", f.Count)
		}
		terms.Count = &count
	}
	return terms, cmp.Or(unreadTotal, unreadEach)
}

func (f termsForm) edit(digest, currency string) (client.ReviseMandateRequest, error) {
	t, err := f.over(client.MandateRequest{}, currency)
	if t.Count == nil {
		t.Count = new(0)
	}
	return client.ReviseMandateRequest{
		Digest: digest, Tools: &t.Tools, Total: &t.Total, Each: &t.Each, Count: t.Count, TTL: &t.TTL, Work: &t.Work, When: &t.When, HandTo: &t.HandTo,
		Command: &t.Command, File: &t.File,
	}, err
}

// split reads a list, less its empty entries.
func split(list, between string) (found []string) {
	for name := range strings.SplitSeq(list, between) {
		if name = strings.TrimSpace(name); name != "" {
			found = append(found, name)
		}
	}
	return found
}

// asSent leaves out the spacing that a browser or [visit.typedTerms] may change.
func (f termsForm) asSent() termsForm {
	for _, text := range []*string{&f.Tools, &f.When, &f.Command, &f.File, &f.HandTo} {
		*text = strings.TrimSpace(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(*text))
	}
	return f
}
