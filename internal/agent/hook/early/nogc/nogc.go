// Package nogc holds the garbage collector off for a program's first moments,
// since collecting what its packages allocate as they initialise would be a
// fifth of the processor time that the hook takes to start. It is a package by
// itself so that it comes first.
package nogc

import (
	"runtime/debug"
	"time"
)

// briefRun is longer than most commands live.
const briefRun = 50 * time.Millisecond

func init() {
	percent := debug.SetGCPercent(-1)
	time.AfterFunc(briefRun, func() { debug.SetGCPercent(percent) })
}
