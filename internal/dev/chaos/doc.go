// Package chaos tests the built programs under load while they and their
// brokers are killed, frozen and cut off. It believes only the receiver's own
// record and what callers were told. Run it with `make chaos`.
package chaos
