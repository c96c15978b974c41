//go:build linux || darwin || freebsd

package broker

import (
	"math"
	"syscall"
)

// FreeSpace is how many bytes can be written under dir, or the most there could be if that is unknown.
func FreeSpace(dir string) uint64 {
	var stat syscall.Statfs_t
	if syscall.Statfs(dir, &stat) != nil || stat.Blocks == 0 {
		return math.MaxUint64
	}
	return uint64(max(stat.Bavail, 0)) * uint64(stat.Bsize) //nolint:unconvert // the types differ by system
}
