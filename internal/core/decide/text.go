package decide

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	maxNameLength  = 128  // an agent, person, tool or kind of record
	maxLabelLength = 256  // work, a call, a worker or a record's name
	maxProseLength = 4000 // a note or a reason
)

// checkName accepts what can stand in a policy's globs and be told apart on a screen.
func checkName(field, name string) error {
	if err := checkText(field, name, 1, maxNameLength); err != nil {
		return err
	}
	if strings.ContainsFunc(name, func(r rune) bool { return r == '/' || r == ' ' || !unicode.IsPrint(r) }) {
		return refusal.New(refusal.InvalidRequest, "%s holds a slash, a space or an invisible character. Choose one without.", field)
	}
	return nil
}

func checkLabel(field, label string) error {
	if strings.ContainsFunc(label, unicode.IsControl) {
		return refusal.New(refusal.InvalidRequest, "%s holds a control character, such as a line break. Leave it out.", field).In(field)
	}
	return checkText(field, label, 1, maxLabelLength)
}

func checkOptionalLabel(field, label string) error {
	if label == "" {
		return nil
	}
	return checkLabel(field, label)
}

func checkProse(field, text string) error { return checkText(field, text, 0, maxProseLength) }

func checkText(field, text string, least, most int) error {
	switch length := utf8.RuneCountInString(text); {
	case !utf8.ValidString(text):
		return refusal.New(refusal.InvalidRequest, "%s is not valid UTF-8. Send it as UTF-8.", field).In(field)
	case length < least:
		return refusal.New(refusal.InvalidRequest, "%s is missing or empty. Give it.", field).In(field)
	case length > most:
		return refusal.New(refusal.InvalidRequest, "%s has %d characters, and the limit is %d. Shorten it.", field, length, most).In(field)
	}
	return nil
}
