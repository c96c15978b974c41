// Package blank tells which fields of a struct were never set, and reads its strings.
// Most of an order's are not set, and reflection takes several times as long to say so.
package blank

import (
	"encoding/binary"
	"reflect"
	"unsafe"
)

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

// Text reads a field that is a string, of a struct that has an address.
func (s Struct) Text(f Field) string {
	return *(*string)(unsafe.Pointer(&s[f.offset : f.offset+f.size][0])) //nolint:gosec // it is only read
}

// Blank reports whether every byte of a field is zero. One that is not may
// still be a zero value, such as an empty string that was cut from a longer one.
func (s Struct) Blank(f Field) bool {
	if len(s) == 0 {
		return false
	}
	field := s[f.offset : f.offset+f.size]
	for ; len(field) >= 8; field = field[8:] {
		if binary.NativeEndian.Uint64(field) != 0 {
			return false
		}
	}
	for _, b := range field {
		if b != 0 {
			return false
		}
	}
	return true
}
