// Package browser tests the inbox in Chromium, against a real server and
// supplier, and takes the manual's screenshots. Its files need the build tag
// "browser": run `make test-browser` or `make screenshots`.
package browser
