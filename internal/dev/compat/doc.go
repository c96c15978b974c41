// Package compat is tests only. They hold each release to the Go API, the HTTP
// API and the stored data of those before it.
package compat
