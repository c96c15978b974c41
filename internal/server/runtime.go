package server

import (
	"os"
	"runtime"
	"sync"
)

const (
	// syncingAtOnce is the broker and the views. Each keeps a processor from the
	// scheduler while it syncs, which on two cores is much of the machine.
	syncingAtOnce = 2
	ballastBytes  = 32 << 20
)

// ballast is never touched, so it takes no real memory. It keeps the collector
// from running many times a second while the heap is small.
var ballast []byte

// tuneRuntime gives way to the runtime's own settings, where they are given.
var tuneRuntime = sync.OnceFunc(func() {
	runtime.MemProfileRate = 0 // nothing reads that profile
	if os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(runtime.GOMAXPROCS(0) + syncingAtOnce)
	}
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast = make([]byte, ballastBytes)
		runtime.KeepAlive(ballast)
	}
})
