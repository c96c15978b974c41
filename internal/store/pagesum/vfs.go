package pagesum

import (
	"sync"
	"unsafe"

	"modernc.org/libc"
	sqlite3 "modernc.org/sqlite/lib"
)

// This file wraps SQLite's own file system, and so keeps its locks and shared
// memory, by which other programs read the database while it is written. A file
// system of modernc.org/sqlite/vfs would replace those.

const (
	vfsName     = "pagesum"
	idParameter = "checker"
)

// The signatures of SQLite's methods, as they are translated from C.
type (
	openMethod     = func(tls *libc.TLS, vfs, name, file uintptr, flags int32, outFlags uintptr) int32
	transferMethod = func(tls *libc.TLS, file, buffer uintptr, length int32, offset int64) int32
	deviceMethod   = func(tls *libc.TLS, file uintptr) int32
)

// wrapping follows each native file, in the memory that SQLite gives it.
type wrapping struct {
	methods sqlite3.Tsqlite3_io_methods
	native  uintptr // the file's own methods
	checker int64
	inLog   bool
}

// These are set once, and are addresses in SQLite's memory.
var nativeVFS, idParameterText uintptr

// at reads an address in SQLite's memory, which Go's collector does not manage.
func at[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

// pointerTo and function convert a top-level function to and from a C function pointer.
func pointerTo[F any](f F) uintptr      { return *(*uintptr)(unsafe.Pointer(&f)) }
func function[F any](pointer uintptr) F { return *(*F)(unsafe.Pointer(&pointer)) }

var register = sync.OnceFunc(func() {
	tls := libc.NewTLS()
	defer tls.Close()
	text := func(s string) uintptr {
		address := sqlite3.Xsqlite3_malloc(tls, int32(len(s)+1))
		copy(libc.GoBytes(address, len(s)+1), s+"\x00")
		return address
	}
	nativeVFS, idParameterText = sqlite3.Xsqlite3_vfs_find(tls, 0), text(idParameter)
	address := sqlite3.Xsqlite3_malloc(tls, int32(unsafe.Sizeof(sqlite3.Tsqlite3_vfs{})))
	vfs := at[sqlite3.Tsqlite3_vfs](address)
	*vfs = *at[sqlite3.Tsqlite3_vfs](nativeVFS)
	vfs.FzName, vfs.FxOpen = text(vfsName), pointerTo[openMethod](open)
	vfs.FszOsFile += int32(unsafe.Sizeof(wrapping{}))
	sqlite3.Xsqlite3_vfs_register(tls, address, 0) // if it fails, so does every connection
})

func wrappingOf(file uintptr) *wrapping {
	return at[wrapping](file + uintptr(at[sqlite3.Tsqlite3_vfs](nativeVFS).FszOsFile))
}

func (w *wrapping) nativeMethods() *sqlite3.Tsqlite3_io_methods {
	return at[sqlite3.Tsqlite3_io_methods](w.native)
}

func (w *wrapping) findChecker() (*Checker, bool) {
	found, _ := checkers.Load(w.checker)
	checker, ok := found.(*Checker)
	return checker, ok
}

func open(tls *libc.TLS, _, name, file uintptr, flags int32, outFlags uintptr) int32 {
	code := function[openMethod](at[sqlite3.Tsqlite3_vfs](nativeVFS).FxOpen)(tls, nativeVFS, name, file, flags, outFlags)
	if code != sqlite3.SQLITE_OK || flags&(sqlite3.SQLITE_OPEN_MAIN_DB|sqlite3.SQLITE_OPEN_WAL) == 0 {
		return code
	}
	opened, w := at[sqlite3.Tsqlite3_file](file), wrappingOf(file)
	w.native, w.inLog = opened.FpMethods, flags&sqlite3.SQLITE_OPEN_WAL != 0
	w.checker = sqlite3.Xsqlite3_uri_int64(tls, name, idParameterText, 0)
	w.methods = *w.nativeMethods()
	w.methods.FiVersion = min(w.methods.FiVersion, 2) // the third maps the file, and so goes round read
	w.methods.FxRead, w.methods.FxWrite = pointerTo[transferMethod](read), pointerTo[transferMethod](write)
	w.methods.FxDeviceCharacteristics = pointerTo[deviceMethod](wholePagesOnly)
	opened.FpMethods = uintptr(unsafe.Pointer(&w.methods))
	return code
}

func read(tls *libc.TLS, file, buffer uintptr, length int32, offset int64) int32 {
	w := wrappingOf(file)
	code := function[transferMethod](w.nativeMethods().FxRead)(tls, file, buffer, length, offset)
	checker, ok := w.findChecker()
	switch {
	case !ok:
		return sqlite3.SQLITE_IOERR_READ
	case code != sqlite3.SQLITE_OK && code != sqlite3.SQLITE_IOERR_SHORT_READ:
		return code
	case !checker.intact(w.inLog, libc.GoBytes(buffer, int(length)), offset):
		checker.damaged.Store(true)
		return sqlite3.SQLITE_IOERR_DATA
	}
	return code
}

func write(tls *libc.TLS, file, buffer uintptr, length int32, offset int64) int32 {
	w := wrappingOf(file)
	checker, ok := w.findChecker()
	if !ok {
		return sqlite3.SQLITE_IOERR_WRITE
	}
	checker.beforeWrite(w.inLog, libc.GoBytes(buffer, int(length)), offset)
	return function[transferMethod](w.nativeMethods().FxWrite)(tls, file, buffer, length, offset)
}

// wholePagesOnly keeps SQLite from reading part of a page of a large row.
func wholePagesOnly(tls *libc.TLS, file uintptr) int32 {
	return function[deviceMethod](wrappingOf(file).nativeMethods().FxDeviceCharacteristics)(tls, file) &^ sqlite3.SQLITE_IOCAP_SUBPAGE_READ
}
