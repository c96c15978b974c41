// Package mutate shows that the tests guard the guards. Each mutant is one edit
// that takes a safeguard out of the source, through the compiler's overlay, and
// some test must then fail. `make mutate` tries them all.
package mutate
