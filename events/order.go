package events

import (
	"maps"
	"slices"
	"time"
)

// Status is where an order stands.
type Status string

// The statuses. The first four are open, and the rest closed.
const (
	StatusDraft     Status = "DRAFT"
	StatusApproved  Status = "APPROVED"
	StatusSending   Status = "SENDING"
	StatusUnknown   Status = "UNKNOWN"
	StatusConfirmed Status = "CONFIRMED"
	StatusRejected  Status = "REJECTED"
	StatusDeclined  Status = "DECLINED"
	StatusExpired   Status = "EXPIRED"
	StatusRevoked   Status = "REVOKED"
)

// Statuses lists every status, the open ones first.
func Statuses() []Status {
	rank := map[Status]int{ // as a map, so that the linter misses none
		StatusDraft: 1, StatusApproved: 2, StatusSending: 3, StatusUnknown: 4,
		StatusConfirmed: 5, StatusRejected: 6, StatusDeclined: 7, StatusExpired: 8, StatusRevoked: 9,
	}
	return slices.SortedFunc(maps.Keys(rank), func(a, b Status) int { return rank[a] - rank[b] })
}

// stage is the table of what each status means.
func (s Status) stage() (stage struct{ unsent, inFlight, reserves bool }) {
	switch s {
	case StatusDraft:
		stage.unsent = true
	case StatusApproved:
		stage.unsent, stage.reserves = true, true
	case StatusSending, StatusUnknown:
		stage.inFlight, stage.reserves = true, true
	case StatusConfirmed, StatusRejected, StatusDeclined, StatusExpired, StatusRevoked:
	}
	return stage
}

// Unsent reports whether an order is open and nothing of it has left.
func (s Status) Unsent() bool { return s.stage().unsent }

// InFlight reports whether an order was admitted and has no outcome yet.
func (s Status) InFlight() bool { return s.stage().inFlight }

// Open reports whether an order has yet to close.
func (s Status) Open() bool { return s.Unsent() || s.InFlight() }

// Reserves reports whether an order's amount counts as reserved.
func (s Status) Reserves() bool { return s.stage().reserves }

// Basis is the kind of authority that an order has.
type Basis string

// The bases.
const (
	BasisOperator  Basis = "OPERATOR"
	BasisAutomatic Basis = "AUTOMATIC"
	// BasisMandate is the approval that people gave a mandate beforehand.
	BasisMandate Basis = "MANDATE"
	// BasisObserved is nobody's: the account was observing, so the rules asked nobody and stopped nothing.
	BasisObserved Basis = "OBSERVED"
	// BasisUnknown is an earlier system's approval, which nobody here saw
	// given. It holds a reservation and authorizes no send.
	BasisUnknown Basis = "UNKNOWN"
)

// Ruling is what a policy's rules made of a proposal.
type Ruling struct {
	// Policy is the version that ruled.
	Policy int `json:"policy"`
	// Effect is "deny", "ask" or "allow".
	Effect string `json:"effect"`
	// Rule is the rule that decided, and is empty when none matched.
	Rule    string   `json:"rule,omitzero"`
	Matched []string `json:"matched,omitempty"`
	// Errors describes each condition that failed to evaluate.
	Errors []string `json:"errors,omitempty"`
	// Needs has an entry for each matching ask rule that wants more than one
	// approver, names who, or is signed. With none, any one operator will do.
	Needs []Need `json:"needs,omitempty"`
	// Commands has an entry for each command of a shell line, in order.
	Commands []CommandRuling `json:"commands,omitempty"`
	// EachTime names a matching rule that no mandate may answer, if there is one.
	EachTime string `json:"each_time,omitzero"`
}

// Need is the approvals that one ask rule wants, from distinct people.
type Need struct {
	Rule      string `json:"rule"`
	Approvers int    `json:"approvers"`
	// From is empty when any operator counts.
	From []string `json:"from,omitempty"`
	// Signed says that only approvals with an [Assertion] count for the order.
	Signed bool `json:"signed,omitzero"`
}

// Proposed makes a DRAFT. It is the whole proposal, which never changes.
type Proposed struct {
	Order string `json:"order"`
	Agent string `json:"agent"`
	// Credential is the id of the token that proposed.
	Credential string `json:"credential"`
	Work       string `json:"work"`
	Call       string `json:"call,omitzero"`
	// Intent is the arguments as the agent sent them.
	Intent JSON `json:"intent"`
	// IntentHash is set when some arguments are private. It is a keyed hash of
	// all of them as sent, by which a repeat is known under any later policy.
	IntentHash string `json:"intent_hash,omitzero"`
	// Ignored is set when the tool ignores some arguments.
	Ignored Ignored `json:"ignored,omitzero"`
	// Machine is what the caller said of its machine.
	Machine Machine `json:"machine,omitzero"`
	// Definition is what the caller said of the tool.
	Definition Definition `json:"definition,omitzero"`
	// Vault names where the private values wait, outside the log.
	Vault string `json:"vault,omitzero"`
	Effect
	Digest string `json:"digest"`
	// Labels says what the order is about, by the names that its tool gives.
	Labels map[string]string `json:"labels,omitzero"`
	// Key is the value of the tool's key, if it has one.
	Key        JSON   `json:"key,omitzero"`
	Supersedes string `json:"supersedes,omitzero"`
	// Claim is set for a tool that its caller runs.
	Claim ClaimToken `json:"claim,omitzero"`
	// Editor is the operator whose edit this is, if it is one.
	Editor string `json:"editor,omitzero"`
	// Pinned is the pinned record, as it was.
	Pinned JSON `json:"pinned,omitzero"`
	// Reads has the [RecordKey] of each live record that judging it read.
	Reads []string `json:"reads,omitempty"`
	// Description is what operators are shown, as the policy rendered it.
	Description string `json:"description"`
	// Note is the agent's own words, which nothing has checked.
	Note   string `json:"note,omitzero"`
	Ruling Ruling `json:"ruling"`
	// Earned is set where only an earned rule could allow the order.
	Earned Earning `json:"earned,omitzero"`
	// Why says why a person is asked, where one is.
	Why string `json:"why,omitzero"`
	// MaybeRetry says that the caller cannot tell a second call from a retry whose answer was lost.
	MaybeRetry bool `json:"maybe_retry,omitzero"`
	// Earlier is an order that this one may duplicate.
	Earlier           string    `json:"earlier,omitzero"`
	QuestionExpiresAt time.Time `json:"question_expires_at"`
	// Imported is set for an order that an earlier system approved.
	Imported Import `json:"imported,omitzero"`
	// Restored says that the same may have been sent in a history that a restore
	// lost, so that only a person may approve it.
	Restored bool `json:"restored,omitzero"`
	Caller
}

// Caller says which worker of an agent proposed or claimed.
type Caller struct {
	// Generation is that of the lease that it held, or 0 in work that was never leased.
	Generation int64 `json:"generation,omitzero"`
	// CallerWork is its own work, if that is not the order's. The lease is then of that work.
	CallerWork string `json:"caller_work,omitzero"`
}

// Import says where an imported order came from. Its [Proposed] has no
// Credential, and is followed in the same commit by an [Approved] with
// [BasisUnknown], which names nobody and has no expiry, and by [Reserved].
type Import struct {
	// Source names the file.
	Source string `json:"source"`
	// By is the admin who imported it.
	By string `json:"by"`
	// ApprovedBy is who the file says approved it, which nothing has checked.
	ApprovedBy string `json:"approved_by,omitzero"`
	// Sent says that the earlier system had sent it. The commit then goes on
	// with an imported [Admitted] and an [Uncertain].
	Sent bool `json:"sent,omitzero"`
	// KeptID says that the order's id is the earlier system's, and so is not
	// derived from the proposal.
	KeptID bool `json:"kept_id,omitzero"`
	// Row is a keyed hash of what the file said, by which the row is known if
	// it is imported again.
	Row string `json:"row,omitzero"`
}

// ClaimToken is what the log holds of a claim token.
type ClaimToken struct {
	// Seed gives the token, but only together with the signing key.
	Seed string `json:"seed"`
	Hash string `json:"hash"`
}

// Approved adds or renews one approval. It is [Reserved] that ends the draft.
type Approved struct {
	Order  string `json:"order"`
	Digest string `json:"digest"`
	Basis  Basis  `json:"basis"`
	// By and Credential are empty in an automatic or an imported approval.
	By         string    `json:"by,omitzero"`
	Credential string    `json:"credential,omitzero"`
	Policy     int       `json:"policy"`
	ExpiresAt  time.Time `json:"expires_at"`
	// Message names the chat message that gave it, if one did.
	Message string `json:"message,omitzero"`
	// AgentRevoked says that the proposing credential was already revoked, or
	// that there is none because the order comes from an import.
	AgentRevoked bool `json:"agent_revoked,omitzero"`
	// Restores counts the [Restored] events before it.
	Restores int `json:"restores,omitzero"`
	// Beyond says by how much the order passed budgets that a person may pass.
	Beyond string `json:"beyond,omitzero"`
	// Mandate is set with [BasisMandate], which names nobody in By.
	Mandate string `json:"mandate,omitzero"`
	// Would and Why are set with [BasisObserved], to what the rules would have done, "ask" or "deny", and the reason.
	Would string `json:"would,omitzero"`
	Why   string `json:"why,omitzero"`
	// Comment is the person's own words for the agent.
	Comment *string `json:"comment,omitzero"`
	// Assertion is set if By signed it. Credential is then their passkey.
	Assertion *Assertion `json:"assertion,omitzero"`
}

// Reserved sets an order's amount aside and makes it APPROVED.
type Reserved struct {
	Order  string `json:"order"`
	Amount Amount `json:"amount"`
}

// Released frees an order's reservation.
type Released struct {
	Order  string `json:"order"`
	Amount Amount `json:"amount"`
}

// Spent records what a confirmed order cost.
type Spent struct {
	Order  string `json:"order"`
	Amount Amount `json:"amount"`
}

// Adjusted corrects what a confirmed order cost. It counts in the period in
// which the order settled.
type Adjusted struct {
	Order    string `json:"order"`
	From     Amount `json:"from"`
	To       Amount `json:"to"`
	By       string `json:"by"`
	Evidence string `json:"evidence"`
}

// Declined closes a draft, by an operator's word or a deny rule's.
type Declined struct {
	Order  string `json:"order"`
	By     string `json:"by,omitzero"`
	Rule   string `json:"rule,omitzero"`
	Reason string `json:"reason,omitzero"`
}

// Expired closes a draft that nobody answered in time.
type Expired struct {
	Order string `json:"order"`
}

// Revoked withdraws an order's authority. It closes an unsent order, and bars
// any further send of one in flight.
type Revoked struct {
	Order string `json:"order"`
	// By is empty when the service revoked the order.
	By     string `json:"by,omitzero"`
	Reason string `json:"reason,omitzero"`
	// Burned says that its claim token was presented with another call.
	Burned bool `json:"burned,omitzero"`
	// Withdrawn says that By is the order's own agent, and no operator.
	Withdrawn bool `json:"withdrawn,omitzero"`
}

// Superseded points a revoked order at the one that replaces it.
type Superseded struct {
	Order       string `json:"order"`
	Replacement string `json:"replacement"`
}
