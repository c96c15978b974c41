//go:build !linux

package cli

import "os"

// peekPipe returns nothing, since only Linux can look into a pipe without taking from it.
func peekPipe(*os.File) []byte { return nil }
