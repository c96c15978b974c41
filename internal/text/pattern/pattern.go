// Package pattern compiles regular expressions when they are first used. One with a
// counted repeat can take milliseconds, which every start of the program would pay.
package pattern

import (
	"regexp"
	"sync"
)

// Lazy returns a test of whether a text matches an expression, which must be valid.
func Lazy(expression string) func(text string) bool {
	compiled := sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
	return func(text string) bool { return compiled().MatchString(text) }
}
