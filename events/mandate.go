package events

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"

	"github.com/countersign-ledger/countersign/internal/text/quickjson"
)

// MandateStatus is where a mandate stands.
type MandateStatus string

// The statuses of a mandate. The first two are open.
const (
	MandateStatusDraft    MandateStatus = "DRAFT"
	MandateStatusActive   MandateStatus = "ACTIVE"
	MandateStatusDeclined MandateStatus = "DECLINED"
	MandateStatusRevoked  MandateStatus = "REVOKED"
	MandateStatusFinished MandateStatus = "FINISHED"
	MandateStatusExpired  MandateStatus = "EXPIRED"
)

// MandateStatuses lists every status of a mandate, the open ones first.
func MandateStatuses() []MandateStatus {
	return []MandateStatus{MandateStatusDraft, MandateStatusActive, MandateStatusDeclined, MandateStatusRevoked, MandateStatusFinished, MandateStatusExpired}
}

// Open reports whether a mandate covers new orders, or may yet.
func (s MandateStatus) Open() bool { return s == MandateStatusDraft || s == MandateStatusActive }

// MaxHandOffs is how many ancestors a mandate may have.
const MaxHandOffs = 3

// Milliseconds is a length of time, as the log holds it.
type Milliseconds int64

// Duration is the same length of time.
func (m Milliseconds) Duration() time.Duration { return time.Duration(m) * time.Millisecond }

// MandateOffer bounds the mandates that people may approve. The zero offer allows none.
type MandateOffer struct {
	UpTo Amount       `json:"up_to"`
	TTL  Milliseconds `json:"ttl_ms"`
}

// Offers reports whether a policy with these limits allows a root with some terms.
func (l Limits) Offers(t Terms) bool {
	return t.TTL > 0 && t.TTL <= l.Mandates.TTL && t.Total <= l.Mandates.UpTo && t.Currency == l.Currency
}

// Terms is the class of orders that a mandate covers. Terms never change.
type Terms struct {
	// Agent is the holder.
	Agent string `json:"agent"`
	// Work, if set, is the only work whose orders are covered. A child repeats its parent's.
	Work  string `json:"work,omitzero"`
	Tools Globs  `json:"tools"`
	// Covers is the policy's tools that Tools matched as the mandate was made,
	// in order of name. A child has only those that its parent has.
	Covers []Covered `json:"covers"`
	// Command and File are patterns, as in an allow rule. None of File starts with ./ or ~/.
	Command []string `json:"command,omitempty"`
	File    []string `json:"file,omitempty"`
	// When is a condition in CEL.
	When     string   `json:"when,omitzero"`
	Total    Amount   `json:"total"`
	Currency Currency `json:"currency"`
	// Each is the most for one order, and Count the most orders. Zero states none.
	Each  Amount `json:"each,omitzero"`
	Count int    `json:"count,omitzero"`
	// TTL runs from when the mandate becomes ACTIVE. A child with none ends with its parent.
	TTL Milliseconds `json:"ttl_ms,omitzero"`
	// Purpose is its maker's own words, which nothing has checked.
	Purpose string `json:"purpose,omitzero"`
	// HandTo names the agents who may be given a child. Unlike other globs, an empty list matches nobody.
	HandTo Globs  `json:"hand_to,omitempty"`
	Parent string `json:"parent,omitzero"`
	// Call tells apart two mandates with otherwise equal terms.
	Call string `json:"call,omitzero"`
}

// Covered is one entry of a policy's tools, and where it led.
type Covered struct {
	// Tool is the entry's name, which may be a glob.
	Tool string `json:"tool"`
	// Destination and its URL, as the policy writes it, are empty for a tool that its caller runs.
	Destination string `json:"destination,omitzero"`
	URL         string `json:"url,omitzero"`
}

// Digest is the SHA-256, in hex, of the terms' canonical JSON.
func (t Terms) Digest() (string, error) {
	data, err := quickjson.Append(nil, &t)
	canonical := jsontext.Value(data)
	if err := cmp.Or(err, canonical.Canonicalize()); err != nil {
		return "", err
	}
	return Hash(canonical), nil
}

// MandateID derives a mandate's id: the UUIDv5, as 32 hex digits, of the text "mandate ACCOUNT NUMBER DIGEST".
func MandateID(account string, p MandateProposed) string {
	id := uuid.NewSHA1(orderNamespace, fmt.Appendf(nil, "mandate %s %d %s", account, p.Number, p.Digest))
	return hex.EncodeToString(id[:])
}

// MandateEvent is an event that names one mandate.
type MandateEvent interface {
	Event
	MandateID() string
}

// MandateProposed makes a mandate: a DRAFT, or with a parent one that is ACTIVE at once.
type MandateProposed struct {
	Mandate string `json:"mandate"`
	// Number counts the account's mandates from 1.
	Number int64  `json:"number"`
	Terms  Terms  `json:"terms"`
	Digest string `json:"digest"`
	// By is the agent that asked or handed on, or the operator who made or edited it.
	By string `json:"by"`
	// ByOperator says which of those By is.
	ByOperator bool `json:"by_operator,omitzero"`
	// Credential is the id of the agent's token that asked or handed on. An edit
	// keeps it, and a mandate that an operator made has none.
	Credential string `json:"credential,omitzero"`
	// Supersedes is the mandate of which this is an edit.
	Supersedes string `json:"supersedes,omitzero"`
	// ExpiresAt is when a child ends, or a draft that nobody has answered.
	ExpiresAt time.Time `json:"expires_at"`
}

// MandateApproved adds or renews one person's approval of a root. The first makes it ACTIVE.
type MandateApproved struct {
	Mandate    string `json:"mandate"`
	Digest     string `json:"digest"`
	By         string `json:"by"`
	Credential string `json:"credential"`
	Policy     int    `json:"policy"`
	// Message names the chat message that gave it, if one did.
	Message string `json:"message,omitzero"`
	// Assertion is set if By signed it. Credential is then their passkey.
	Assertion *Assertion `json:"assertion,omitzero"`
}

// MandateDeclined closes a draft by an operator's word.
type MandateDeclined struct {
	Mandate string `json:"mandate"`
	By      string `json:"by"`
	Reason  string `json:"reason,omitzero"`
}

// MandateRevoked ends a mandate and its descendants.
type MandateRevoked struct {
	Mandate string `json:"mandate"`
	By      string `json:"by"`
	// Withdrawn says that By is an agent: the holder, or an ancestor's.
	Withdrawn bool   `json:"withdrawn,omitzero"`
	Reason    string `json:"reason,omitzero"`
	// Replacement is the operator's edit that comes next in the commit.
	Replacement string `json:"replacement,omitzero"`
}

// MandateFinished is the holder's word that a mandate and its descendants are
// to cover no new order. Those that are approved go on.
type MandateFinished struct {
	Mandate string `json:"mandate"`
}

func (e MandateProposed) MandateID() string { return e.Mandate }
func (e MandateApproved) MandateID() string { return e.Mandate }
func (e MandateDeclined) MandateID() string { return e.Mandate }
func (e MandateRevoked) MandateID() string  { return e.Mandate }
func (e MandateFinished) MandateID() string { return e.Mandate }
