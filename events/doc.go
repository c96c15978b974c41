// Package events is the vocabulary of the ledger: the typed events, money,
// canonical JSON, digests, and the signed commits that carry events in a log.
//
// An account's log is a sequence of messages. The body of each is one commit:
//
//	{"format":2,"account":"default","sequence":2,"id":"7KQ2…",
//	 "time":"2026-01-05T09:30:00.125Z","previous":"5f1c…",
//	 "events":[{"type":"paused","data":{"by":"lucy"}}]}
//
// "previous" is the SHA-256, in hex, of the body of the commit before, and is
// empty in the first. Beside the body travels the Ed25519 signature of its
// exact bytes. The first event of the first commit names the public key.
package events
