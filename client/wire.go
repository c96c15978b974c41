// Package client calls a Countersign server, and holds the types that travel
// over its API. Amounts are decimal strings in the account's currency, and
// durations are strings such as "90m" or "7d".
package client

import (
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Intent is what an agent asks for.
type Intent struct {
	Work       string         `json:"work" doc:"The agent's run, thread or assignment."`
	Tool       string         `json:"tool"`
	Arguments  events.JSON    `json:"arguments" doc:"The tool's arguments, as a JSON object."`
	Call       string         `json:"call,omitempty" doc:"Tells two deliberate, identical intents in one work apart."`
	Note       string         `json:"note,omitempty" doc:"The agent's own words, shown to operators as untrusted."`
	Generation int64          `json:"generation,omitzero" doc:"The generation of the lease, once the work has been leased."`
	Attach     bool           `json:"attach,omitzero" doc:"Join this agent's latest order for the same tool and arguments, in any work, until the agent has heard its outcome."`
	Machine    events.Machine `json:"machine,omitzero" doc:"What rules on files need to know of the caller's machine. Without it, paths are judged as text."`
	Claim      *ClaimAtOnce   `json:"claim,omitzero" doc:"Claim the order in the same commit, if it can be. It then comes back SENDING, with next set to claim."`

	Definition    events.ToolParts `json:"definition,omitempty" doc:"How the tool is described, as named parts. If that differs from the last that was accepted, only a person may approve."`
	DefinitionWas events.ToolParts `json:"definition_was,omitempty" doc:"How it was described before, if the caller has seen it change."`

	IdempotencyKey string `json:"idempotency_key,omitempty" doc:"Logged with the order that this makes or joins. The same agent and key always get that order, and are refused with another tool or other arguments."`
	MaybeRetry     bool   `json:"maybe_retry,omitzero" doc:"The caller cannot tell a second call from a retry whose answer was lost. If the same such call was confirmed lately, only a person may approve."`
}

// ClaimAtOnce is a claim that goes with a proposal.
type ClaimAtOnce struct {
	Attempt string `json:"attempt" doc:"A fresh random string. Use it again only to retry this very call."`
}

// Next is what an order's caller does next.
type Next string

// The things that a caller can do next.
const (
	// NextWait is for a person, a hold or the service's own send.
	NextWait Next = "wait"
	// NextClaim says that a claim could win or, if the order is SENDING, that the caller's has.
	NextClaim Next = "claim"
	// NextFollow leads to SupersededBy: an operator's edit, or a new price.
	NextFollow Next = "follow"
	// NextDone says that the order was run or sent, and its status is the outcome.
	NextDone Next = "done"
	// NextStop says that the call is refused or withdrawn, or is another attempt's to run.
	NextStop Next = "stop"
)

// Order is a proposal and all that has happened to it.
type Order struct {
	ID           string        `json:"id" doc:"The operation id that the receiver sees."`
	Digest       string        `json:"digest" doc:"Names the exact effect. An approval must quote it."`
	Status       events.Status `json:"status" enum:"DRAFT,APPROVED,SENDING,UNKNOWN,CONFIRMED,REJECTED,DECLINED,EXPIRED,REVOKED"`
	Next         Next          `json:"next" enum:"wait,claim,follow,done,stop" doc:"What its caller does next."`
	Unheard      bool          `json:"unheard,omitzero" doc:"An intent that attaches is given this outcome, until the agent says that it has heard it."`
	Routine      bool          `json:"routine,omitzero" doc:"It is for its caller to run, is free, and no person approved it. A caller that attaches, and loses it to another, may make one of its own."`
	Hold         string        `json:"hold,omitempty" doc:"Why an open order is not moving now."`
	HoldDetail   string        `json:"hold_detail,omitempty" doc:"The hold in a sentence, with what to do about it."`
	Wants        string        `json:"wants,omitempty" enum:"approve,reapprove,resolve,review,others" doc:"What it wants of the person who reads it. Absent if it waits for nobody."`
	May          Choices       `json:"may,omitempty" doc:"What the reader may do with it now."`
	Basis        events.Basis  `json:"basis,omitempty"`
	Would        string        `json:"would,omitempty" doc:"For an order that was only observed, what the rules would have done: ask or deny."`
	WouldDetail  string        `json:"would_detail,omitempty" doc:"The same in sentences, with the reason."`
	Mandate      string        `json:"mandate,omitempty" doc:"The mandate that approved it, and that it counts against."`
	Restored     bool          `json:"restored,omitzero" doc:"This open order may have been sent in a history that a restore from a backup lost. Only a person can approve it."`
	AgentRevoked bool          `json:"agent_revoked,omitzero" doc:"The token that proposed this open order has been revoked. An approval given now lets it go all the same."`

	Agent       string      `json:"agent"`
	Work        string      `json:"work"`
	Call        string      `json:"call,omitempty"`
	Tool        string      `json:"tool"`
	Destination string      `json:"destination,omitempty"`
	Intent      events.JSON `json:"intent" doc:"The arguments as the agent sent them."`
	Arguments   events.JSON `json:"arguments" doc:"The prepared arguments, which are what is sent."`
	Private     []string    `json:"private,omitempty" doc:"The private arguments. Their values show only in one open order, to its agent and to operators; elsewhere they are keyed hashes."`
	Ignored     []string    `json:"ignored,omitempty" doc:"The arguments in which a retry may differ, and still be given this order. It runs with the order's own."`
	Commands    []Command   `json:"commands,omitempty" doc:"The commands of a shell line, as they were judged when the order was made."`
	Links       []string    `json:"links,omitempty" doc:"The symbolic links that its paths lead through, each in a sentence. The caller's own word."`
	ToolChanges []string    `json:"tool_changes,omitempty" doc:"What has changed in the definition of its tool, each in a sentence. The caller's own word."`
	Request     string      `json:"request,omitempty" doc:"The method and URL that it is sent to. Shown to all but agents."`
	Pin         *Pin        `json:"pin,omitempty"`
	Amount      string      `json:"amount"`
	Cost        string      `json:"cost,omitempty" doc:"What a CONFIRMED order really cost."`
	Currency    string      `json:"currency"`
	Description string      `json:"description"`
	Note        string      `json:"note,omitempty" doc:"The agent's own words. Untrusted."`
	CreatedAt   time.Time   `json:"created_at"`
	URL         string      `json:"url"`

	Labels map[string]string `json:"labels,omitempty" doc:"What it is about, by the names that its tool gives. A value may be the agent's own text."`

	Rule              string     `json:"rule,omitempty" doc:"The rule that decided when the order was made."`
	RuleErrors        []string   `json:"rule_errors,omitempty" doc:"Conditions that failed to evaluate."`
	Why               string     `json:"why,omitempty" doc:"Why a person is asked."`
	Beyond            string     `json:"beyond,omitempty" doc:"By how much this open order passes budgets that only a person may pass. Once it is approved, by how much it did then."`
	Earlier           string     `json:"earlier,omitempty" doc:"An order that this one may duplicate."`
	Earned            *Earning   `json:"earned,omitzero" doc:"The agent's track record as the order was made, where only an earned rule could allow it."`
	Approvals         []Approval `json:"approvals,omitempty"`
	ApprovalsNeeded   int        `json:"approvals_needed,omitzero" doc:"How many people must approve it, in all."`
	QuestionExpiresAt time.Time  `json:"question_expires_at,omitzero"`
	ApprovalExpiresAt time.Time  `json:"approval_expires_at,omitzero"`
	ReservedAt        time.Time  `json:"reserved_at,omitzero" doc:"Since when the amount has been reserved."`

	Revoked      bool   `json:"revoked,omitzero" doc:"Set also on an order that was revoked after it was admitted."`
	DecidedBy    string `json:"decided_by,omitempty"`
	Reason       string `json:"reason,omitempty" doc:"Why it was declined or revoked."`
	Comment      string `json:"comment,omitempty" doc:"What those who approved it wrote for the agent. Each one's begins a line."`
	FlaggedBy    string `json:"flagged_by,omitempty" doc:"The operator who counted it as wrong in the agent's track record."`
	EditedBy     string `json:"edited_by,omitempty" doc:"The operator whose edit made this order."`
	Supersedes   string `json:"supersedes,omitempty"`
	SupersededBy string `json:"superseded_by,omitempty"`

	ClaimToken  string      `json:"claim_token,omitempty" doc:"For a tool that its caller runs, and only in the answer to proposing it."`
	LeaseEndsAt time.Time   `json:"lease_ends_at,omitzero" doc:"When a SENDING order becomes UNKNOWN, if nothing is reported."`
	Failure     string      `json:"failure,omitempty" doc:"Why the latest send gave no outcome."`
	Receipt     events.JSON `json:"receipt,omitzero"`
	Result      *Response   `json:"result,omitzero" doc:"The receiver's answer, kept for keep_result. Given only in one order, to its agent and to operators."`
	Reference   string      `json:"reference,omitempty" doc:"The receiver's own number for what it did."`
	Evidence    string      `json:"evidence,omitempty" doc:"What an operator gave for its outcome, or for its latest adjustment."`
	SettledAt   time.Time   `json:"settled_at,omitzero"`
}

// Pin is the record that an order was prepared against, as it was then.
type Pin struct {
	Kind    string      `json:"kind"`
	Name    string      `json:"name"`
	Version string      `json:"version" doc:"The record's own version, or else its hash."`
	Record  events.JSON `json:"record"`
}

// Approval is one person's approval of an order.
type Approval struct {
	By        string    `json:"by"`
	At        time.Time `json:"at"`
	ExpiresAt time.Time `json:"expires_at"`
	Comment   string    `json:"comment,omitempty"`
	Signed    bool      `json:"signed,omitzero" doc:"It was signed with a passkey."`
}

// OrderFilter selects orders. An empty field selects all.
type OrderFilter struct {
	// Status is one status, or several with commas between.
	Status string
	Agent  string
	Work   string
	Tool   string
	// Mandate selects the orders under a mandate and its descendants.
	Mandate string
	// Label is a label's name and value, as in customer:cus_42.
	Label string
	// Since and Until bound when it was proposed. Each is a time in RFC 3339, or a
	// day in the account's zone. Until excludes its time, and includes its day.
	Since, Until string
	// Settled selects the CONFIRMED and REJECTED orders, and makes Since and Until bound when they settled.
	Settled bool
	// Flagged selects the orders that an operator marked as wrong.
	Flagged bool
	// IDPrefix is the first digits of the order's id.
	IDPrefix string
	// Search is words, each of which is in the description, id, agent, work, tool,
	// reference or arguments, whatever their case and accents.
	Search string
	// Limit is the size of a page: 50 by default and 500 at most.
	Limit  int
	Cursor string
}

// OrderPage is one page of orders, newest first.
type OrderPage struct {
	Orders []Order `json:"orders"`
	Next   string  `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
}

// ApproveRequest approves the proposal that has a digest.
type ApproveRequest struct {
	Digest  string `json:"digest" doc:"The digest of the proposal that the approver saw."`
	TTL     string `json:"ttl,omitempty" doc:"How long the approval lasts: the policy's approval_ttl by default, a day at most."`
	Comment string `json:"comment,omitempty" doc:"Told to the agent. It changes nothing of what is sent."`
}

// ReasonRequest declines, revokes or flags an order.
type ReasonRequest struct {
	Reason string `json:"reason,omitempty" doc:"Told to the agent."`
}

// ReviseRequest is an operator's edit of the proposal that has a digest.
type ReviseRequest struct {
	Digest    string      `json:"digest"`
	Arguments events.JSON `json:"arguments" doc:"All of the arguments, as an agent would send them. Unchanged ones reprice the order."`
}

// ResolveRequest is an operator's evidence of what became of an UNKNOWN order.
type ResolveRequest struct {
	Digest    string        `json:"digest"`
	Status    events.Status `json:"status" enum:"CONFIRMED,REJECTED"`
	Evidence  string        `json:"evidence" doc:"How the operator knows."`
	Reference string        `json:"reference,omitempty" doc:"The receiver's own number for what it did."`
}

// AdjustRequest corrects what a CONFIRMED order cost.
type AdjustRequest struct {
	Amount   string `json:"amount" doc:"What it really cost, in all."`
	Evidence string `json:"evidence" doc:"How the operator knows."`
}

// ClaimRequest presents the call that is about to run.
type ClaimRequest struct {
	ClaimToken string      `json:"claim_token"`
	Attempt    string      `json:"attempt" doc:"A fresh random string. Use it again only to retry this very claim."`
	Work       string      `json:"work" doc:"The order's work."`
	Tool       string      `json:"tool"`
	Arguments  events.JSON `json:"arguments" doc:"The order's prepared arguments, as they are about to run. Any others revoke the order."`
	Generation int64       `json:"generation,omitzero" doc:"The generation of the lease, once the work has been leased."`
	CallerWork string      `json:"caller_work,omitempty" doc:"The caller's own work, if it joined an order of other work. The generation is then this work's."`
	Definition string      `json:"definition,omitempty" doc:"The hash of the tool's definition. It is needed if the proposal gave one."`
}

// OutcomeRequest says what came of a claimed call.
type OutcomeRequest struct {
	Attempt   string        `json:"attempt" doc:"The attempt that won the claim."`
	Status    events.Status `json:"status" enum:"CONFIRMED,REJECTED,UNKNOWN" doc:"REJECTED only if the call certainly had no effect."`
	Amount    string        `json:"amount,omitempty" doc:"What it cost, if that was less than approved."`
	Reference string        `json:"reference,omitempty" doc:"The receiver's own number for what it did."`
	Heard     *bool         `json:"heard,omitzero" doc:"False from a caller that has yet to pass the result on, and will say when it has."`
}

// LeaseRequest takes or renews the lease of some work.
type LeaseRequest struct {
	Worker     string `json:"worker"`
	TTL        string `json:"ttl,omitempty" doc:"How long the lease lasts: a minute by default, a day at most."`
	Generation int64  `json:"generation,omitzero" doc:"The generation to renew. Leave it out to take the lease."`
}

// Lease is a worker's hold on some work.
type Lease struct {
	Generation int64     `json:"generation"`
	ExpiresAt  time.Time `json:"expires_at"`
}

// CancelRequest cancels some work.
type CancelRequest struct {
	Agent      string `json:"agent,omitempty" doc:"Whose work it is. Operators must say; an agent cancels only its own."`
	Worker     string `json:"worker,omitempty" doc:"If given, the cancellation is refused unless this worker had the lease last."`
	Generation int64  `json:"generation,omitzero" doc:"If given, the cancellation is refused unless it is the latest."`
}

// CancelledWork is work that takes no more proposals or admissions.
type CancelledWork struct {
	Agent    string `json:"agent"`
	Work     string `json:"work"`
	Stopped  int    `json:"stopped" doc:"Unsent orders that this request stopped."`
	InFlight int    `json:"in_flight" doc:"Orders that were already admitted, and keep their reservations."`
}

// Event is one step of an account's history.
type Event struct {
	// ID is "SEQUENCE.INDEX": the commit, and the event's place in it.
	ID   string      `json:"id"`
	Time time.Time   `json:"time"`
	Type string      `json:"type"`
	Data events.JSON `json:"data"`
}

// Problem is a refusal, as RFC 9457 describes.
type Problem struct {
	Title  string `json:"title"`
	Status int    `json:"status"`
	Code   string `json:"code" doc:"Names the kind of refusal, and never changes."`
	Detail string `json:"detail" doc:"What went wrong, and what to do next."`
	Order  string `json:"order,omitempty" doc:"The order that stands in the way."`
	Hold   string `json:"hold,omitempty"`
}

func (p *Problem) Error() string { return p.Code + ": " + p.Detail }
