package client

import (
	"context"
	"net/http"
	"strconv"
	"time"
)

// Passkey is a key with which a person signs in, and signs approvals.
type Passkey struct {
	ID           string    `json:"id" doc:"That of its credential, by which an admin revokes it."`
	Name         string    `json:"name"`
	Fingerprint  string    `json:"fingerprint" doc:"The SHA-256 of its public key."`
	RelyingParty string    `json:"relying_party"`
	CreatedAt    time.Time `json:"created_at"`
	Counts       bool      `json:"counts" doc:"It was enrolled while no rule was signed, or has been accepted since."`
	Ended        bool      `json:"ended,omitzero" doc:"It has expired or been revoked."`
	Change       int64     `json:"change,omitzero" doc:"The change that waits to let it count."`
}

// PasskeyList is an account's passkeys, oldest first.
type PasskeyList struct {
	Passkeys []Passkey `json:"passkeys"`
}

// PasskeyRequest enrols a passkey that a browser has made.
type PasskeyRequest struct {
	ID        string `json:"id" doc:"The authenticator's id for the key, in base64url."`
	PublicKey string `json:"public_key" doc:"Its SubjectPublicKeyInfo, as getPublicKey() gives it, in base64url."`
}

// ChallengeRequest names what the signer saw.
type ChallengeRequest struct {
	Digest string `json:"digest"`
}

// Challenge is what a browser needs to have a passkey sign.
type Challenge struct {
	Challenge    string    `json:"challenge" doc:"In base64url."`
	RelyingParty string    `json:"relying_party"`
	ExpiresAt    time.Time `json:"expires_at" doc:"Send it back with the signature, which covers it."`
	Passkeys     []string  `json:"passkeys" doc:"The ids of the caller's passkeys that count."`
}

// SignRequest is a passkey's answer to a [Challenge].
type SignRequest struct {
	Digest            string    `json:"digest"`
	ExpiresAt         time.Time `json:"expires_at"`
	Passkey           string    `json:"passkey" doc:"The authenticator's id for the key. This and the rest are in base64url."`
	ClientData        string    `json:"client_data"`
	AuthenticatorData string    `json:"authenticator_data"`
	Signature         string    `json:"signature"`
}

// Change is a new passkey, a policy or written records, any of which could get round a signed rule.
type Change struct {
	Number      int64          `json:"number"`
	Kind        string         `json:"kind" enum:"passkey,policy,records"`
	Digest      string         `json:"digest"`
	Status      string         `json:"status" enum:"waiting,refused,accepted,dropped" doc:"One that is refused can still be signed for."`
	Description string         `json:"description" doc:"What it would do."`
	Detail      string         `json:"detail" doc:"Where it stands, and what happens next."`
	By          string         `json:"by,omitempty"`
	ProposedAt  time.Time      `json:"proposed_at"`
	DueAt       time.Time      `json:"due_at" doc:"When it takes effect, unless it is refused."`
	SignedBy    []string       `json:"signed_by"`
	Fingerprint string         `json:"fingerprint,omitempty" doc:"The new passkey's."`
	Policy      string         `json:"policy,omitempty" doc:"The new file, when one change is read."`
	Records     []RecordChange `json:"records,omitempty" doc:"The first 200 records that bear on a signed rule, when one change is read."`
	MoreRecords int            `json:"more_records,omitzero"`
	May         Choices        `json:"may,omitempty"`
	URL         string         `json:"url"`
}

// RecordChange is a record as it was last accepted, and as it would be. Each is JSON, and null for none.
type RecordChange struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	Was  string `json:"was"`
	Is   string `json:"is"`
}

// ChangeList is the changes that wait and the latest that have ended, newest first.
type ChangeList struct {
	Changes []Change `json:"changes"`
}

// Passkeys lists the account's passkeys.
func (c *Client) Passkeys(ctx context.Context) (PasskeyList, error) {
	return call[PasskeyList](ctx, c, request{method: http.MethodGet, path: []string{"passkeys"}})
}

// Changes lists the changes that wait, and the latest that have ended.
func (c *Client) Changes(ctx context.Context) (ChangeList, error) {
	return call[ChangeList](ctx, c, request{method: http.MethodGet, path: []string{"changes"}})
}

// Change returns one change, with its policy or its records.
func (c *Client) Change(ctx context.Context, number int64) (Change, error) {
	return call[Change](ctx, c, request{method: http.MethodGet, path: []string{"changes", strconv.FormatInt(number, 10)}})
}

// RefuseChange keeps a change from taking effect by waiting.
func (c *Client) RefuseChange(ctx context.Context, number int64, reason ReasonRequest) (Change, error) {
	return call[Change](ctx, c, request{method: http.MethodPost, path: []string{"changes", strconv.FormatInt(number, 10), "refuse"}, body: reason, repeatable: true})
}
