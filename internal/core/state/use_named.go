package state

import (
	"iter"
	"strings"

	"github.com/countersign-ledger/countersign/internal/text/fold"
)

// Named keeps the subjects that have some text in their names, whatever its case and accents.
func Named(all iter.Seq2[Subject, Use], text string) iter.Seq2[Subject, Use] {
	if text = fold.String(text); text == "" {
		return all
	}
	return func(yield func(Subject, Use) bool) {
		for subject, use := range all {
			if strings.Contains(fold.String(subject.Agent+" "+subject.Tool+subject.Work+subject.Label), text) && !yield(subject, use) {
				return
			}
		}
	}
}
