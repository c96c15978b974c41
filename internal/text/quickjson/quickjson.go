// Package quickjson writes the few structs that every order passes through,
// several times sooner than the JSON library and byte for byte as it would with
// [json.Deterministic]. It knows only strings, integers, times, lists, structs
// and maps of strings. Anything else, and any value that may be in error, goes to the library.
//
// It is kept because whole orders are slower without it. In profiles of
// `countersign bench --modes process --callers 256`, the library alone takes
// about twice as long to write this JSON.
package quickjson

import (
	"encoding"
	"encoding/binary"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A writer appends a value, or reports that the library must.
type writer func([]byte, reflect.Value) (_ []byte, ok bool)

var writers sync.Map // reflect.Type → writer

// Append adds a value's JSON to b. The value's type may not contain itself.
func Append(b []byte, value any) ([]byte, error) {
	if v := reflect.ValueOf(value); v.IsValid() {
		write, known := writers.Load(v.Type())
		if !known {
			write, _ = writers.LoadOrStore(v.Type(), addressed(v.Type(), writerFor(v.Type())))
		}
		if longer, ok := write.(writer)(b, v); ok {
			return longer, nil
		}
	}
	return appendByLibrary(b, value)
}

// addressed writes a struct from a copy, since only one with an address shows its blank fields.
func addressed(t reflect.Type, write writer) writer {
	if t.Kind() != reflect.Struct {
		return write
	}
	copies := sync.Pool{New: func() any { return reflect.New(t).Interface() }}
	return func(b []byte, v reflect.Value) ([]byte, bool) {
		pointer := copies.Get()
		defer copies.Put(pointer)
		duplicate := reflect.ValueOf(pointer).Elem()
		defer duplicate.SetZero()
		duplicate.Set(v)
		return write(b, duplicate)
	}
}

func appendByLibrary(b []byte, value any) ([]byte, error) {
	encoded, err := json.Marshal(value, json.Deterministic(true))
	if err != nil {
		return b, err
	}
	return append(b, encoded...), nil
}

func writerFor(t reflect.Type) writer {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return writeTime
	case kind == reflect.String && t.Implements(reflect.TypeFor[json.Marshaler]()) && !has[json.MarshalerTo](t):
		return writeRaw
	case writesItself(t), t == reflect.TypeFor[time.Duration]():
	case kind == reflect.String:
		return writeString
	case kind == reflect.Int || kind == reflect.Int64:
		return func(b []byte, v reflect.Value) ([]byte, bool) { return strconv.AppendInt(b, v.Int(), 10), true }
	case kind == reflect.Uint64:
		return func(b []byte, v reflect.Value) ([]byte, bool) { return strconv.AppendUint(b, v.Uint(), 10), true }
	case kind == reflect.Bool:
		return func(b []byte, v reflect.Value) ([]byte, bool) { return strconv.AppendBool(b, v.Bool()), true }
	case kind == reflect.Pointer:
		return pointerWriter(writerFor(t.Elem()))
	case kind == reflect.Slice && t.Elem().Kind() != reflect.Uint8:
		return listWriter(writerFor(t.Elem()))
	case t == reflect.TypeFor[map[string]string]():
		return writeTexts
	case kind == reflect.Struct:
		if members, plain := membersOf(t, map[string]bool{}); plain && len(members) > 0 {
			return members.write
		}
	}
	return writeByLibrary
}

func has[Method any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[Method]())
}

func writesItself(t reflect.Type) bool {
	return has[json.Marshaler](t) || has[json.MarshalerTo](t) || has[encoding.TextMarshaler](t) || has[encoding.TextAppender](t)
}

// as gives a value's methods without copying it.
func as[Methods any](v reflect.Value) Methods {
	if v.CanAddr() {
		v = v.Addr()
	}
	methods, _ := reflect.TypeAssert[Methods](v)
	return methods
}

func writeByLibrary(b []byte, v reflect.Value) ([]byte, bool) {
	b, err := appendByLibrary(b, v.Interface())
	return b, err == nil
}

func writeString(b []byte, v reflect.Value) ([]byte, bool) { return appendString(b, v.String()) }

func appendString(b []byte, text string) ([]byte, bool) {
	start := len(b)
	if b = append(append(b, '"'), text...); isPlain(b[start+1:]) {
		return append(b, '"'), true
	}
	b, err := jsontext.AppendQuote(b[:start], text)
	return b, err == nil
}

// isPlain reports whether text is ASCII that needs no escape, eight bytes at a time.
func isPlain(text []byte) bool {
	const each, highBits = 0x0101010101010101, 0x8080808080808080
	var odd uint64
	for ; len(text) >= 8; text = text[8:] {
		// Subtracting sets the high bit of a control character, and of a byte that ^ has made zero.
		word := binary.LittleEndian.Uint64(text)
		odd |= word | (word - each*' ') | ((word ^ each*'"') - each) | ((word ^ each*'\\') - each)
	}
	return odd&highBits == 0 && !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c > '~' || c == '"' || c == '\\' })
}

func writeTexts(b []byte, v reflect.Value) (_ []byte, ok bool) {
	texts, _ := reflect.TypeAssert[map[string]string](v)
	names := slices.AppendSeq(make([]string, 0, 8), maps.Keys(texts))
	slices.Sort(names)
	b = append(b, '{')
	for i, name := range names {
		if i > 0 {
			b = append(b, ',')
		}
		if b, ok = appendString(b, name); ok {
			b, ok = appendString(append(b, ':'), texts[name])
		}
		if !ok {
			return b, false
		}
	}
	return append(b, '}'), true
}

func writeRaw(b []byte, v reflect.Value) ([]byte, bool) {
	raw, err := as[json.Marshaler](v).MarshalJSON()
	if err == nil {
		b, err = jsontext.AppendFormat(b, raw)
	}
	return b, err == nil
}

func writeTime(b []byte, v reflect.Value) ([]byte, bool) {
	at, _ := reflect.TypeAssert[time.Time](v)
	b, err := at.AppendText(append(b, '"'))
	return append(b, '"'), err == nil
}

func pointerWriter(write writer) writer {
	return func(b []byte, v reflect.Value) ([]byte, bool) {
		if v.IsNil() {
			return append(b, "null"...), true
		}
		return write(b, v.Elem())
	}
}

func listWriter(write writer) writer {
	return func(b []byte, v reflect.Value) (_ []byte, ok bool) {
		b = append(b, '[')
		for i := range v.Len() {
			if i > 0 {
				b = append(b, ',')
			}
			if b, ok = write(b, v.Index(i)); !ok {
				return b, false
			}
		}
		return append(b, ']'), true
	}
}
