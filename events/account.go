package events

import (
	"crypto/ed25519"
	"time"
)

// Role says what a credential may do.
type Role string

// The roles.
const (
	Agent    Role = "agent"
	Operator Role = "operator"
	Auditor  Role = "auditor"
	Feed     Role = "feed"
	Admin    Role = "admin"
)

// Opened is an account's first event. It names the key that signs its commits.
type Opened struct {
	PublicKey ed25519.PublicKey `json:"public_key"`
}

// Limits is what a reader of the log needs from a policy without compiling it.
type Limits struct {
	Currency Currency `json:"currency"`
	// Ceiling bounds all that is ever spent and reserved. Zero means none.
	Ceiling        Amount   `json:"ceiling,omitzero"`
	AutomaticLimit Amount   `json:"automatic_limit,omitzero"`
	Operators      []string `json:"operators"`
	Budgets        []Budget `json:"budgets,omitempty"`
	// Mandates is zero unless the policy offers them.
	Mandates MandateOffer `json:"mandates,omitzero"`
	// Observe is as the policy states it, whether or not its time has passed.
	Observe Observation `json:"observe,omitzero"`
	// Signed has the need of each signed rule, and of each rule about approvers that
	// may match the same order as one. A [ChangeProposed] needs them all.
	Signed []Need `json:"signed,omitempty"`
}

// AccountCreated lists another account in the log of the account "default".
type AccountCreated struct {
	Name string `json:"name"`
	By   string `json:"by"`
}

// PolicySet installs a policy. Versions count from 1.
type PolicySet struct {
	Version int    `json:"version"`
	Source  string `json:"source"`
	Limits  Limits `json:"limits"`
	// Raised describes each limit that this policy raised or removed, on request.
	Raised []string `json:"raised,omitempty"`
	By     string   `json:"by"`
}

// RecordSet creates or replaces a record.
type RecordSet struct {
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	Value JSON   `json:"value"`
	By    string `json:"by"`
}

// RecordDeleted removes a record.
type RecordDeleted struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	By   string `json:"by"`
}

// TokenIssued makes a credential. The log holds only the token's SHA-256.
type TokenIssued struct {
	ID   string `json:"id"`
	Hash string `json:"hash"`
	Name string `json:"name"`
	Role Role   `json:"role"`
	// Telegram is format 1's way to write an Identity. [TokenIssued.OutsideIdentity] reads either.
	Telegram int64 `json:"telegram,omitzero"`
	// Identity is set for a credential that has no token that anyone knows.
	Identity Identity `json:"identity,omitzero"`
	// Passkey is set if the provider is [PasskeyProvider].
	Passkey *Passkey `json:"passkey,omitzero"`
	// ExpiresAt is zero for a credential that lasts until it is revoked or replaced.
	ExpiresAt time.Time `json:"expires_at,omitzero"`
	// Replaces is the id of a credential that can make no request from here on.
	Replaces string `json:"replaces,omitzero"`
	// By is empty for a token made on the authority of the signing key.
	By string `json:"by,omitzero"`
}

// TokenRevoked ends a credential for good.
type TokenRevoked struct {
	ID string `json:"id"`
	By string `json:"by"`
}

// TicketSpent ends a sign-in link that was used, or a session that signed out.
type TicketSpent struct {
	Nonce      string `json:"nonce"`
	Credential string `json:"credential"`
	// Browser is a keyed hash that stands for the browser that used a link, which may ask again.
	Browser string `json:"browser,omitzero"`
}

// Paused stops admissions.
type Paused struct {
	By string `json:"by"`
}

// Resumed lets admissions go on.
type Resumed struct {
	By string `json:"by"`
}

// WorkLeased gives an agent's work to one worker, or renews that lease.
type WorkLeased struct {
	Agent      string    `json:"agent"`
	Work       string    `json:"work"`
	Worker     string    `json:"worker"`
	Generation int64     `json:"generation"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// WorkCancelled bars all further proposals and admissions in an agent's work.
type WorkCancelled struct {
	Agent string `json:"agent"`
	Work  string `json:"work"`
	By    string `json:"by"`
}
