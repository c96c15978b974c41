package client

import (
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// Budget is an account's money at one sequence of its log.
type Budget struct {
	Currency     string      `json:"currency"`
	Ceiling      string      `json:"ceiling,omitempty"`
	Reserved     string      `json:"reserved"`
	Spent        string      `json:"spent"`
	Available    string      `json:"available,omitempty" doc:"What is left under the ceiling, never below zero."`
	Budgets      []BudgetUse `json:"budgets"`
	Paused       bool        `json:"paused"`
	Observing    *Observing  `json:"observing,omitempty" doc:"Set while the account is observing."`
	Unreconciled bool        `json:"unreconciled,omitzero" doc:"The account was restored from a backup, and no admin has recorded that it is reconciled. Only people approve."`
	Sequence     uint64      `json:"sequence"`
}

// ResumeRequest qualifies the end of a pause.
type ResumeRequest struct {
	Reconciled bool `json:"reconciled,omitzero" doc:"For an admin: the log has all that was sent after the backup from which it was restored."`
}

// BudgetUse is one budget in its present period or window, for one agent, tool,
// work or value of a label if it is kept for each.
type BudgetUse struct {
	Name      string    `json:"name"`
	Per       string    `json:"per" doc:"account, agent, tool, work or the name of a label."`
	Period    string    `json:"period,omitempty" enum:"day,week,month"`
	Zone      string    `json:"zone,omitempty"`
	Window    string    `json:"window,omitempty" doc:"How long a confirmed order counts, such as 30d."`
	Beyond    string    `json:"beyond,omitempty" enum:"ask" doc:"Set if a person may approve past the budget."`
	Agent     string    `json:"agent,omitempty"`
	Tool      string    `json:"tool,omitempty"`
	Work      string    `json:"work,omitempty"`
	Label     string    `json:"label,omitempty" doc:"The value of the label that per names."`
	Limit     string    `json:"limit"`
	Reserved  string    `json:"reserved"`
	Spent     string    `json:"spent"`
	Available string    `json:"available"`
	CountOnly bool      `json:"count_only,omitzero" doc:"The budget bounds no money, so its limit is the most that an account can count."`
	Count     int       `json:"count,omitzero" doc:"The most orders, if the budget has a count."`
	Used      int       `json:"used,omitzero" doc:"How many orders count against that."`
	ResetsAt  time.Time `json:"resets_at,omitzero"`
	FreesAt   time.Time `json:"frees_at,omitzero" doc:"When the oldest confirmed order leaves the window."`
	Unlisted  int       `json:"unlisted,omitzero" doc:"On a budget's last entry: how many more were found to have used it. Only the fullest are listed."`
}

// PolicyPreview is what installing a policy would do now.
type PolicyPreview struct {
	ETag    string       `json:"etag" doc:"Of the installed policy. Send it as If-Match to change just what was previewed."`
	Raised  []string     `json:"raised" doc:"The limits that it raises or removes."`
	Orders  []HoldChange `json:"orders" doc:"The first 500 open orders whose hold it would change."`
	Changed int          `json:"changed" doc:"How many such orders there are in all."`
	Signing []string     `json:"signing,omitempty" doc:"That it would wait as a change, or that too few people could sign for one of its rules."`
}

// HoldChange is an open order's hold now, and under another policy.
type HoldChange struct {
	ID          string        `json:"id"`
	Status      events.Status `json:"status"`
	Description string        `json:"description"`
	Amount      string        `json:"amount"`
	Was         string        `json:"was,omitempty"`
	Hold        string        `json:"hold,omitempty"`
	HoldDetail  string        `json:"hold_detail,omitempty"`
}

// TrialRequest asks what would become of an intent, and makes no order.
type TrialRequest struct {
	Tool      string         `json:"tool"`
	Arguments events.JSON    `json:"arguments"`
	Agent     string         `json:"agent,omitempty" doc:"The agent to try it as. Default: agent."`
	Policy    string         `json:"policy,omitempty" doc:"A policy file to try in place of the installed one."`
	Machine   events.Machine `json:"machine,omitzero" doc:"As in a proposal."`
}

// Trial is the order that an intent would make in new work.
type Trial struct {
	Order   Order    `json:"order"`
	Effect  string   `json:"effect" enum:"deny,ask,allow"`
	Matched []string `json:"matched" doc:"Every rule that matched."`
}

// AccountRequest asks for a new account.
type AccountRequest struct {
	Name   string `json:"name" doc:"1 to 32 of a-z, 0-9 and -."`
	Admin  string `json:"admin,omitempty" doc:"The name on its first token. Default: admin."`
	Policy string `json:"policy,omitempty" doc:"Its policy file. Default: a starter that asks about everything."`
}

// Account is one tenant: one log, one currency and one policy.
type Account struct {
	Name      string    `json:"name"`
	Token     string    `json:"token,omitempty" doc:"Its first admin's token. It is shown once, when the account is made."`
	CreatedAt time.Time `json:"created_at,omitzero"`
}

// AccountList is all of a service's accounts.
type AccountList struct {
	Accounts []Account `json:"accounts"`
}

// PolicyVersion describes an installed policy.
type PolicyVersion struct {
	Version int     `json:"version"`
	ETag    string  `json:"etag"`
	Pending *Change `json:"pending,omitzero" doc:"The policy that was sent is not installed. It may weaken a signed rule, and waits as this change."`
}

// Record is a trusted JSON object.
type Record struct {
	Name  string      `json:"name"`
	Value events.JSON `json:"value"`
	ETag  string      `json:"etag"`
}

// RecordPage is one page of the records of a kind, by name.
type RecordPage struct {
	Records []Record `json:"records"`
	Next    string   `json:"next,omitempty" doc:"The cursor of the next page. Absent on the last."`
}

// TokenRequest asks for a credential.
type TokenRequest struct {
	Name     string      `json:"name" doc:"The agent or person that it identifies."`
	Role     events.Role `json:"role" enum:"agent,operator,auditor,feed,admin"`
	TTL      string      `json:"ttl,omitempty" doc:"How long it lasts, such as 90d. By default for ever, or as long as the one that it replaces did."`
	Replaces string      `json:"replaces,omitempty" doc:"The id of a credential of the same name and role. That ends at once, and its orders stand."`
	Identity string      `json:"identity,omitempty" doc:"Makes a person's outside identity, PROVIDER:SUBJECT, which has no secret."`
	Telegram int64       `json:"telegram,omitzero" doc:"The same as the identity telegram:ID."`
}

// Token is a credential.
type Token struct {
	ID         string      `json:"id"`
	Token      string      `json:"token,omitempty" doc:"The secret. It is shown once, when it is made."`
	Name       string      `json:"name"`
	Role       events.Role `json:"role"`
	Identity   string      `json:"identity,omitempty" doc:"PROVIDER:SUBJECT, for an outside identity."`
	Telegram   int64       `json:"telegram,omitzero"`
	CreatedAt  time.Time   `json:"created_at"`
	CreatedBy  string      `json:"created_by,omitempty" doc:"The admin who made it. Absent if it was made on the authority of the signing key."`
	ExpiresAt  time.Time   `json:"expires_at,omitzero"`
	ReplacedBy string      `json:"replaced_by,omitempty"`
	ReplacedAt time.Time   `json:"replaced_at,omitzero"`
	RevokedAt  time.Time   `json:"revoked_at,omitzero"`
	Ended      bool        `json:"ended,omitzero" doc:"It has expired, or been replaced or revoked, and can make no request."`
	Warning    string      `json:"warning,omitempty" doc:"On an admin's, says that the account has no admin token that lasts for ever, and when the last ends."`
}

// TokenList is some of an account's credentials.
type TokenList struct {
	Tokens []Token `json:"tokens"`
}

// Login is a link that signs its maker in to the inbox, once.
type Login struct {
	URL       string    `json:"url"`
	ExpiresAt time.Time `json:"expires_at"`
}

// Alarm is something that a person should look at.
type Alarm struct {
	Kind   string    `json:"kind" enum:"contradiction,burned,stray,clock,stalled,undelivered,policy,admin"`
	At     time.Time `json:"at"`
	Order  string    `json:"order,omitempty"`
	Agent  string    `json:"agent,omitempty"`
	Detail string    `json:"detail"`
	Count  int       `json:"count" doc:"How often it has happened. at is the latest time."`

	ID             string    `json:"id,omitempty" doc:"What to acknowledge. It is another each time that the alarm happens."`
	Next           string    `json:"next,omitempty" doc:"What a person should do about it."`
	AcknowledgedBy string    `json:"acknowledged_by,omitempty" doc:"Who has acknowledged it since it last happened."`
	AcknowledgedAt time.Time `json:"acknowledged_at,omitzero"`
}

// AlarmList is an account's latest alarms, newest first.
type AlarmList struct {
	Alarms []Alarm `json:"alarms"`

	MayAcknowledge bool `json:"may_acknowledge,omitzero" doc:"The reader may acknowledge them."`
}

// AcknowledgeRequest names the alarms that a person has seen.
type AcknowledgeRequest struct {
	Alarms []string `json:"alarms" doc:"Their ids."`
}
