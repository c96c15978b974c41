package quickjson

import (
	"cmp"
	"reflect"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/internal/text/blank"
)

// member is a struct's field. An embedded one has the members that it lends.
type member struct {
	index int
	place blank.Field
	// omitBlank says that its zero value is left out.
	omitBlank bool
	// isText says that it is a string with no way of its own to be written or left out.
	isText bool
	// key is the name in quotes, between a comma and a colon.
	key       string
	write     writer
	omit      func(reflect.Value) bool
	omitEmpty bool
	lent      members
}

type members []member

// membersOf reports whether the struct is plain: all of its fields are exported,
// no name hides another, and no tag has an option but omitzero or omitempty.
func membersOf(t reflect.Type, names map[string]bool) (list members, plain bool) {
	for i := range t.NumField() {
		field := t.Field(i)
		m, tag := member{index: i, place: blank.FieldOf(field)}, field.Tag.Get("json")
		switch {
		case tag == "-":
			continue
		case !field.IsExported():
			return nil, false
		case field.Anonymous && tag == "":
			plain = m.lend(field.Type, names)
		default:
			plain = m.name(field, names)
		}
		if !plain {
			return nil, false
		}
		list = append(list, m)
	}
	return list, true
}

func (m *member) lend(t reflect.Type, names map[string]bool) (plain bool) {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if t.Kind() == reflect.Struct && !writesItself(t) {
		m.lent, plain = membersOf(t, names)
	}
	return plain && len(m.lent) > 0
}

func (m *member) name(field reflect.StructField, names map[string]bool) (plain bool) {
	name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
	name = cmp.Or(name, field.Name)
	m.key, m.write, m.omitEmpty = `,"`+name+`":`, writerFor(field.Type), option == "omitempty"
	switch kind := field.Type.Kind(); {
	case option == "omitzero":
		m.omit = zeroTest(field.Type)
	case m.omitEmpty && (kind == reflect.Slice || kind == reflect.Map || kind == reflect.String) && !writesItself(field.Type):
		m.omit = func(v reflect.Value) bool { return v.Len() == 0 }
	}
	m.omitBlank = m.omit != nil && m.omit(reflect.New(field.Type).Elem())
	m.isText = field.Type.Kind() == reflect.String && !writesItself(field.Type) && !has[zeroer](field.Type)
	unusual := func(r rune) bool { return r != '_' && (r < '0' || r > '9') && (r|0x20 < 'a' || r|0x20 > 'z') }
	plain = !names[name] && !strings.ContainsFunc(name, unusual) && (option == "" || m.omit != nil || m.omitEmpty)
	names[name] = true
	return plain
}

type zeroer interface{ IsZero() bool }

// zeroTest is nil for a type whose method only the library knows how to call.
func zeroTest(t reflect.Type) func(reflect.Value) bool {
	switch {
	case t == reflect.TypeFor[time.Time]():
		return func(v reflect.Value) bool { at, _ := reflect.TypeAssert[time.Time](v); return at.IsZero() }
	case t.Kind() == reflect.Struct && t.Implements(reflect.TypeFor[zeroer]()):
		return func(v reflect.Value) bool { return as[zeroer](v).IsZero() }
	case has[zeroer](t) || t.Implements(reflect.TypeFor[zeroer]()):
		return nil
	}
	return reflect.Value.IsZero
}

func (list members) write(b []byte, v reflect.Value) ([]byte, bool) {
	start := len(b)
	b, ok := list.writeEach(b, v)
	if !ok || len(b) == start {
		return append(b, "{}"...), ok
	}
	b[start] = '{' // in place of the first comma
	return append(b, '}'), true
}

func (list members) writeEach(b []byte, v reflect.Value) (_ []byte, ok bool) {
	memory, ok := blank.StructOf(v), true
	for i := 0; ok && i < len(list); i++ {
		m := &list[i]
		if m.isText && len(memory) > 0 { // as most are
			if text := memory.Text(m.place); text != "" || !m.omitBlank {
				b, ok = appendString(append(b, m.key...), text)
			}
			continue
		}
		if m.omitBlank && memory.Blank(m.place) {
			continue
		}
		switch field := v.Field(m.index); {
		case m.lent != nil:
			if field = reflect.Indirect(field); field.IsValid() {
				b, ok = m.lent.writeEach(b, field)
			}
		case m.omit == nil || !m.omit(field):
			start := len(b)
			if b, ok = m.write(append(b, m.key...), field); ok && m.omitEmpty && isEmpty(b[start+len(m.key):]) {
				b = b[:start]
			}
		}
	}
	return b, ok
}

func isEmpty(value []byte) bool {
	switch string(value) {
	case "null", `""`, "{}", "[]":
		return true
	}
	return false
}
