//go:build !(linux || darwin || freebsd)

package broker

import "math"

// FreeSpace is the most there could be, since it is not measured on this system.
func FreeSpace(string) uint64 { return math.MaxUint64 }
