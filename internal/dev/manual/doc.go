// Package manual holds the tests of the manual as a whole: that its links lead somewhere, and that the README lists
// every page. What a page says is tested beside the code that it describes.
package manual
