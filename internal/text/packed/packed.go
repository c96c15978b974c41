// Package packed is the form in which caches keep an order: a third the size of
// its JSON, and quicker both to write and to read. A field goes by its place in
// its struct, a zero one is left out, a repeated string is written once, and hex as its bytes.
// Nothing that must outlive a release may be kept in it.
//
// It is ours because whole orders are slower without it. JSON makes the views
// write three times as many pages, and a MessagePack library took twice as long
// as JSON to write an order.
package packed

import (
	"fmt"
	"hash/crc32"
	"reflect"
	"time"

	"github.com/countersign-ledger/countersign/internal/text/blank"
)

// Codec writes and reads values of one type. It is safe for concurrent use.
type Codec[T any] struct{ coder }

// For panics on a type that holds an interface or an unexported field. The type
// may not contain itself. Times come back in UTC, and empty lists and maps as nil.
func For[T any]() Codec[T] { return Codec[T]{coderFor(reflect.TypeFor[T]())} }

// Layout changes whenever the type's fields do. What was written under another cannot be read.
func (c Codec[T]) Layout() uint32 { return crc32.ChecksumIEEE([]byte(c.shape)) }

// Append adds a value to b.
func (c Codec[T]) Append(b []byte, value *T) []byte {
	w := writers.Get().(*writer)
	w.data = b
	c.write(w, reflect.ValueOf(value).Elem())
	b, *w = w.data, writer{}
	writers.Put(w)
	return b
}

// Read returns the one value that data holds.
func (c Codec[T]) Read(data []byte) (*T, error) {
	r, value := &reader{data: data}, new(T)
	if c.read(r, reflect.ValueOf(value).Elem()); r.damaged || len(r.data) > 0 {
		return nil, fmt.Errorf("not a packed %T", *value)
	}
	return value, nil
}

// coder is for one type.
type coder struct {
	shape string
	write func(*writer, reflect.Value)
	read  func(*reader, reflect.Value)
}

func coderFor(t reflect.Type) coder {
	kind, zero := t.Kind(), reflect.Zero(t)
	switch {
	case t == reflect.TypeFor[time.Time]():
		return coder{"time", writeTime, readTime}
	case kind == reflect.String:
		return coder{"text", func(w *writer, v reflect.Value) { w.text(v.String()) },
			func(r *reader, v reflect.Value) { v.SetString(r.text()) }}
	case kind == reflect.Bool:
		return coder{"bool", func(w *writer, v reflect.Value) { w.flag(v.Bool()) },
			func(r *reader, v reflect.Value) { v.SetBool(r.number() != 0) }}
	case zero.CanInt():
		return coder{"int", func(w *writer, v reflect.Value) { w.number(uint64(v.Int())) },
			func(r *reader, v reflect.Value) { v.SetInt(int64(r.number())) }}
	case zero.CanUint():
		return coder{"uint", func(w *writer, v reflect.Value) { w.number(v.Uint()) },
			func(r *reader, v reflect.Value) { v.SetUint(r.number()) }}
	case kind == reflect.Pointer:
		return pointerCoder(t, coderFor(t.Elem()))
	case kind == reflect.Slice:
		return listCoder(coderFor(t.Elem()))
	case kind == reflect.Map:
		return mapCoder(t, coderFor(t.Key()), coderFor(t.Elem()))
	case kind == reflect.Struct:
		return structCoder(t)
	}
	panic(fmt.Sprintf("packed: cannot write a %v", t))
}

var zeroSeconds = time.Time{}.Unix()

func writeTime(w *writer, v reflect.Value) {
	at, _ := reflect.TypeAssert[time.Time](v)
	w.number(uint64(at.Unix() - zeroSeconds))
	w.number(uint64(at.Nanosecond()%1e6*1e3 + at.Nanosecond()/1e6)) // short for whole milliseconds
}

func readTime(r *reader, v reflect.Value) {
	seconds, part := int64(r.number()), int64(r.number())
	v.Set(reflect.ValueOf(time.Unix(seconds+zeroSeconds, part%1e3*1e6+part/1e3).UTC()))
}

func pointerCoder(t reflect.Type, to coder) coder {
	return coder{"*" + to.shape, func(w *writer, v reflect.Value) {
		if w.flag(!v.IsNil()); !v.IsNil() {
			to.write(w, v.Elem())
		}
	}, func(r *reader, v reflect.Value) {
		if r.number() != 0 {
			v.Set(reflect.New(t.Elem()))
			to.read(r, v.Elem())
		}
	}}
}

func listCoder(each coder) coder {
	return coder{"[]" + each.shape, func(w *writer, v reflect.Value) {
		w.number(uint64(v.Len()))
		for i := range v.Len() {
			each.write(w, v.Index(i))
		}
	}, func(r *reader, v reflect.Value) {
		n := r.length(r.number())
		v.Grow(n)
		v.SetLen(n)
		for i := range n {
			each.read(r, v.Index(i))
		}
	}}
}

func mapCoder(t reflect.Type, keys, values coder) coder {
	return coder{"map[" + keys.shape + "]" + values.shape, func(w *writer, v reflect.Value) {
		w.number(uint64(v.Len()))
		for key, value := range v.Seq2() {
			keys.write(w, key)
			values.write(w, value)
		}
	}, func(r *reader, v reflect.Value) {
		for range r.length(r.number()) {
			key, value := reflect.New(t.Key()).Elem(), reflect.New(t.Elem()).Elem()
			keys.read(r, key)
			if values.read(r, value); v.IsNil() {
				v.Set(reflect.MakeMap(t))
			}
			v.SetMapIndex(key, value)
		}
	}}
}

// structCoder writes each field after its place, counted from one, and then a zero.
func structCoder(t reflect.Type) coder {
	fields, places, shape := make([]coder, t.NumField()), make([]blank.Field, t.NumField()), "{"
	isText := make([]bool, t.NumField())
	for i := range fields {
		field := t.Field(i)
		if !field.IsExported() {
			panic(fmt.Sprintf("packed: %v.%s is not exported", t, field.Name))
		}
		fields[i], places[i], isText[i] = coderFor(field.Type), blank.FieldOf(field), field.Type.Kind() == reflect.String
		shape += field.Name + " " + fields[i].shape + ";"
	}
	return coder{shape + "}", func(w *writer, v reflect.Value) {
		memory := blank.StructOf(v)
		for i, place := range places {
			if isText[i] && len(memory) > 0 { // as most are
				if text := memory.Text(place); text != "" {
					w.number(uint64(i + 1))
					w.text(text)
				}
			} else if !memory.Blank(place) {
				w.number(uint64(i + 1))
				fields[i].write(w, v.Field(i))
			}
		}
		w.number(0)
	}, func(r *reader, v reflect.Value) {
		for place := r.number(); place > 0 && r.check(place <= uint64(len(fields))); place = r.number() {
			fields[place-1].read(r, v.Field(int(place-1)))
		}
	}}
}
