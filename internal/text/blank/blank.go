// Package blank tells which fields of a struct were never set. Most of an order's
// are not, and reflection takes several times as long to say so.
package blank

import (
	"reflect"
	"unsafe"
)

var zeros [1024]byte

// Field is where a field lies in its struct.
type Field struct{ offset, size uintptr }

// FieldOf finds a field that [reflect.Type.Field] gave.
func FieldOf(f reflect.StructField) Field { return Field{f.Offset, f.Type.Size()} }

// Struct is the memory of a struct.
type Struct []byte

// StructOf is empty for a struct that has no address, and no field of that one is blank.
func StructOf(v reflect.Value) Struct {
	if !v.CanAddr() {
		return nil
	}
	return unsafe.Slice((*byte)(v.Addr().UnsafePointer()), v.Type().Size()) //nolint:gosec // it is only read, and within its size
}

// Blank reports whether every byte of a field is zero. One that is not may
// still be a zero value, such as an empty string that was cut from a longer one.
func (s Struct) Blank(f Field) bool {
	return len(s) > 0 && f.size <= uintptr(len(zeros)) && string(s[f.offset:f.offset+f.size]) == string(zeros[:f.size])
}
