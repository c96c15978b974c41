// Package streams keeps an account's log in NATS JetStream. It appends a
// message at an expected place, reads a range, and follows what arrives. It
// does not judge what it carries: pass each message to an [events.Chain].
//
// The log of the account "default" is the stream COUNTERSIGN_default, whose
// only subject is countersign.log.default. A message's body is its commit, and
// the header Countersign-Signature holds the signature in standard base64.
// A restored log stores its messages under the same subject, but is appended
// to on another: see [ErrRestored].
package streams
