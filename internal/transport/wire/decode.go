package wire

import (
	"bytes"
	"errors"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	maxDepth   = 64 // of a field's value, as in events.Canonical
	whiteSpace = " \t\r\n"
)

var rawJSON = reflect.TypeFor[events.JSON]()

// DecoderFor returns the strict decoder of a request type. It walks the body a
// field at a time, because json.Unmarshal can neither tell that a field is
// missing nor stop at our depth.
func DecoderFor[In any]() func([]byte) (In, error) {
	if t := reflect.TypeFor[In](); t.Kind() == reflect.Slice {
		return func(body []byte) (in In, _ error) {
			reflect.ValueOf(&in).Elem().SetBytes(body)
			return in, nil
		}
	}
	fields := shapeOf(reflect.TypeFor[In]())
	return func(body []byte) (in In, err error) {
		err = fields.decode(body, reflect.ValueOf(&in).Elem())
		return in, err
	}
}

// HasRequired reports whether a request type has a field that must be given.
func HasRequired(t reflect.Type) bool { return len(shapeOf(t).required) > 0 }

// shape is the fields of a request type, in the order of its struct.
type shape struct {
	names    []string
	required []int
}

func shapeOf(t reflect.Type) (s shape) {
	for i := range t.NumField() {
		name, options, _ := strings.Cut(t.Field(i).Tag.Get("json"), ",")
		s.names = append(s.names, name)
		if !strings.Contains(options, "omit") {
			s.required = append(s.required, i)
		}
	}
	return s
}

func (s shape) decode(body []byte, into reflect.Value) error {
	given := make([]bool, len(s.names))
	if len(bytes.TrimLeft(body, whiteSpace)) > 0 {
		if err := s.fill(body, into, given); err != nil {
			return err
		}
	}
	for _, i := range s.required {
		if !given[i] {
			return refusal.New(refusal.InvalidRequest, "The field %q is missing from the JSON body. Add it, as %s.",
				s.names[i], wanted(into.Field(i).Type()))
		}
	}
	return nil
}

// fill sets the fields that the body gives. A null counts as left out.
func (s shape) fill(body []byte, into reflect.Value, given []bool) error {
	return eachMember(body, func(name string, value jsontext.Value) error {
		i := slices.Index(s.names, name)
		if i < 0 {
			return RefuseUnknownName("field", name, s.names)
		}
		if value.Kind() == 'n' {
			return nil
		}
		given[i] = true
		if !assign(into.Field(i), value) {
			return refuseType(name, into.Field(i).Type(), value)
		}
		return nil
	})
}

func assign(field reflect.Value, value jsontext.Value) bool {
	if field.Type() == rawJSON {
		field.SetString(string(value))
		return value.Kind() == '{'
	}
	if field.Type() == reflect.TypeFor[string]() { // as most are
		text, err := jsontext.AppendUnquote(make([]byte, 0, 128), value)
		field.SetString(string(text))
		return err == nil
	}
	return json.Unmarshal(value, field.Addr().Interface(), json.RejectUnknownMembers(true)) == nil
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// eachMember visits the members of a body that must be one JSON object.
func eachMember(body []byte, visit func(name string, value jsontext.Value) error) error {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(body))
	if decoder.PeekKind() != '{' {
		return refuseNonObject(decoder, body)
	}
	_, _ = decoder.ReadToken() // the brace just seen
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return refuseSyntax("", err)
		}
		if token.Kind() == '}' {
			return checkEnd(decoder)
		}
		name := token.String()
		value, err := readValue(decoder, body)
		if err != nil {
			return refuseSyntax(name, err)
		}
		if err := visit(name, value); err != nil {
			return err
		}
	}
}

// readValue returns the next value's own bytes.
func readValue(decoder *jsontext.Decoder, body []byte) (jsontext.Value, error) {
	start, outer := decoder.InputOffset(), decoder.StackDepth()
	for {
		_, err := decoder.ReadToken()
		switch depth := decoder.StackDepth() - outer; {
		case err != nil:
			return nil, err
		case depth > maxDepth:
			return nil, events.ErrTooDeep
		case depth == 0:
			return bytes.TrimLeft(body[start:decoder.InputOffset()], ":"+whiteSpace), nil
		}
	}
}

func checkEnd(decoder *jsontext.Decoder) error {
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return refusal.New(refusal.InvalidRequest, "The body goes on after its JSON object. Send one object and nothing else.")
	}
	return nil
}
