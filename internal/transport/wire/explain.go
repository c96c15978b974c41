package wire

import (
	"errors"
	"fmt"
	"io"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// codeFor tells a fault in a tool's arguments from one in the request round them.
func codeFor(field string) refusal.Code {
	if field == "arguments" {
		return refusal.InvalidArguments
	}
	return refusal.InvalidRequest
}

// refuseSyntax explains why a field's value, or with no field the body itself,
// could not be read.
func refuseSyntax(field string, err error) error {
	var path jsontext.Pointer
	if field != "" {
		path = path.AppendToken(field)
	}
	fault := "is not valid JSON. Send one well-formed JSON object"
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		path = syntax.JSONPointer
		fault = fmt.Sprintf("is not valid JSON near byte %d: %v. Send well-formed JSON in UTF-8", syntax.ByteOffset, syntax.Err)
	}
	switch {
	case errors.Is(err, events.ErrTooDeep):
		fault = fmt.Sprintf("is nested deeper than the limit of %d levels. Flatten it", maxDepth)
	case errors.Is(err, jsontext.ErrDuplicateName):
		fault = "has a key that appears twice. Give it once"
	case errors.Is(err, io.ErrUnexpectedEOF):
		fault = "ends in the middle of its JSON. Close every string, array and object"
	}
	if path == "" {
		return refusal.New(codeFor(field), "The body %s.", fault)
	}
	return refusal.New(codeFor(field), "At %s, the body %s.", Quote(string(path)), fault)
}

func refuseNonObject(decoder *jsontext.Decoder, body []byte) error {
	value, err := readValue(decoder, body)
	if err != nil {
		return refuseSyntax("", err)
	}
	return refusal.New(refusal.InvalidRequest, "The body is %s. Send a JSON object.", found(value))
}

func refuseType(field string, want reflect.Type, value jsontext.Value) error {
	if field == "amount" && value.Kind() == '0' {
		return refusal.New(refusal.InvalidRequest, `At "/amount", the body has %s. An amount is a string, so that it stays exact: quote it, as in %s.`,
			found(value), Quote(string(value)))
	}
	return refusal.New(codeFor(field), "At %q, the body has %s. Send %s there.", "/"+field, found(value), wanted(want))
}

// RefuseUnknownName refuses a field or parameter, and lists those that there are.
func RefuseUnknownName(what, name string, known []string) error {
	takes := "none"
	if len(known) > 0 {
		takes = "only " + strings.Join(known, ", ")
	}
	return refusal.New(refusal.InvalidRequest, "The %s %s is unknown. Leave it out: this route takes %s.", what, Quote(name), takes)
}

func wanted(t reflect.Type) string {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case t == rawJSON, t.Kind() == reflect.Struct, t.Kind() == reflect.Map:
		return "a JSON object"
	case t.Kind() == reflect.Slice:
		return "an array"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Bool:
		return "true or false"
	}
	return "a whole number of at most 18 digits"
}

func found(value jsontext.Value) string {
	switch value.Kind() {
	case '{':
		return "an object"
	case '[':
		return "an array"
	case '"':
		return "a string"
	case '0':
		return "the number " + shorten(string(value))
	}
	return string(value)
}

// Quote makes a caller's text safe to show in a terminal.
func Quote(text string) string { return strconv.Quote(shorten(text)) }

func shorten(text string) string {
	const most = 160
	if short := fmt.Sprintf("%.*s", most, text); len(short) < len(text) {
		return short + "…"
	}
	return text
}
