// Package manual tests the manual as a whole: that its links lead somewhere, that the README lists every page, and that
// the guides' Go programs run. The rest of what a page says is tested beside the code that it describes.
package manual
