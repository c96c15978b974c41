package events

import (
	"fmt"
	"time"
)

// ChangeWait is how long operators have to refuse a change that too few have signed for.
const ChangeWait = 72 * time.Hour

// ChangeKind says what a change would alter.
type ChangeKind string

// The kinds of change.
const (
	// ChangeOfPasskey lets a new passkey's signatures count.
	ChangeOfPasskey ChangeKind = "passkey"
	// ChangeOfPolicy installs a policy that may weaken a signed rule.
	ChangeOfPolicy ChangeKind = "policy"
	// ChangeOfRecords lets signed rules rely on records that have been written.
	ChangeOfRecords ChangeKind = "records"
)

// ChangeProposed begins a change that could get round a signed rule, and so
// waits until enough people have signed for it, or for [ChangeWait].
type ChangeProposed struct {
	// Change counts the account's changes from 1.
	Change int64      `json:"change"`
	Kind   ChangeKind `json:"kind"`
	Digest string     `json:"digest"`
	// By is empty for records, which the service proposes.
	By string `json:"by,omitzero"`
	// Passkey is the id of the new passkey's credential.
	Passkey string `json:"passkey,omitzero"`
	// Source is the new policy, and Weakens describes each way in which it may weaken a signed rule.
	Source  string   `json:"source,omitzero"`
	Weakens []string `json:"weakens,omitempty"`
}

// PasskeyDigest is the digest of the change that lets a person's passkey count.
func PasskeyDigest(name string, key Passkey) string {
	return Hash(fmt.Appendf(nil, "%s %s %s", name, key.RelyingParty, key.Fingerprint()))
}

// ChangeSigned is one operator's signature for a change.
type ChangeSigned struct {
	Change int64  `json:"change"`
	By     string `json:"by"`
	// Credential is the id of the passkey that signed.
	Credential string    `json:"credential"`
	Assertion  Assertion `json:"assertion"`
}

// ChangeRefused keeps a change from ever taking effect by waiting.
type ChangeRefused struct {
	Change int64 `json:"change"`
	// By is empty for someone who followed the link in a notice.
	By     string `json:"by,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// ChangeAccepted gives a change its effect. For a policy, its [PolicySet] comes next.
type ChangeAccepted struct {
	Change int64 `json:"change"`
}

// ChangeDropped ends a change with no effect.
type ChangeDropped struct {
	Change int64  `json:"change"`
	Reason string `json:"reason"`
}
