package events

func init() {
	register[Opened]()
	register[FormatMoved]()
	register[KeyRotated]()
	register[AccountCreated]()
	register[PolicySet]()
	register[RecordSet]()
	register[RecordDeleted]()
	register[RecordFetched]()
	register[RecordForgotten]()
	register[TokenIssued]()
	register[TokenRevoked]()
	register[TicketSpent]()
	register[Paused]()
	register[Resumed]()
	register[Restored]()
	register[Reconciled]()
	register[SentEarlier]()
	register[WorkLeased]()
	register[WorkCancelled]()
	register[Proposed]()
	register[Approved]()
	register[Reserved]()
	register[Released]()
	register[Spent]()
	register[Adjusted]()
	register[Declined]()
	register[Expired]()
	register[Revoked]()
	register[Superseded]()
	register[Admitted]()
	register[NothingSent]()
	register[Uncertain]()
	register[Pending]()
	register[Settled]()
	register[Heard]()
	register[Requested]()
	register[Contradicted]()
	register[Flagged]()
	register[TrustReset]()
	register[Undelivered]()
	register[AlarmAcknowledged]()
	register[MandateProposed]()
	register[MandateApproved]()
	register[MandateDeclined]()
	register[MandateRevoked]()
	register[MandateFinished]()
	register[ChangeProposed]()
	register[ChangeSigned]()
	register[ChangeRefused]()
	register[ChangeAccepted]()
	register[ChangeDropped]()
}

func (Opened) Type() string         { return "opened" }
func (FormatMoved) Type() string    { return "format_moved" }
func (KeyRotated) Type() string     { return "key_rotated" }
func (AccountCreated) Type() string { return "account_created" }
func (PolicySet) Type() string      { return "policy_set" }
func (RecordSet) Type() string      { return "record_set" }
func (RecordDeleted) Type() string  { return "record_deleted" }
func (TokenIssued) Type() string    { return "token_issued" }
func (TokenRevoked) Type() string   { return "token_revoked" }
func (TicketSpent) Type() string    { return "ticket_spent" }
func (Paused) Type() string         { return "paused" }
func (Resumed) Type() string        { return "resumed" }
func (Restored) Type() string       { return "restored" }
func (Reconciled) Type() string     { return "reconciled" }
func (SentEarlier) Type() string    { return "sent_earlier" }
func (WorkLeased) Type() string     { return "work_leased" }
func (WorkCancelled) Type() string  { return "work_cancelled" }
func (Proposed) Type() string       { return "proposed" }
func (Approved) Type() string       { return "approved" }
func (Reserved) Type() string       { return "reserved" }
func (Released) Type() string       { return "released" }
func (Spent) Type() string          { return "spent" }
func (Adjusted) Type() string       { return "adjusted" }
func (Declined) Type() string       { return "declined" }
func (Expired) Type() string        { return "expired" }
func (Revoked) Type() string        { return "revoked" }
func (Superseded) Type() string     { return "superseded" }
func (Admitted) Type() string       { return "admitted" }
func (NothingSent) Type() string    { return "nothing_sent" }
func (Uncertain) Type() string      { return "uncertain" }
func (Pending) Type() string        { return "pending" }
func (Settled) Type() string        { return "settled" }
func (Heard) Type() string          { return "heard" }
func (Requested) Type() string      { return "requested" }
func (Contradicted) Type() string   { return "contradicted" }
func (Flagged) Type() string        { return "flagged" }
func (TrustReset) Type() string     { return "trust_reset" }
func (Undelivered) Type() string    { return "undelivered" }

func (AlarmAcknowledged) Type() string { return "alarm_acknowledged" }

func (RecordFetched) Type() string   { return "record_fetched" }
func (RecordForgotten) Type() string { return "record_forgotten" }

func (MandateProposed) Type() string { return "mandate_proposed" }
func (MandateApproved) Type() string { return "mandate_approved" }
func (MandateDeclined) Type() string { return "mandate_declined" }
func (MandateRevoked) Type() string  { return "mandate_revoked" }
func (MandateFinished) Type() string { return "mandate_finished" }

func (ChangeProposed) Type() string { return "change_proposed" }
func (ChangeSigned) Type() string   { return "change_signed" }
func (ChangeRefused) Type() string  { return "change_refused" }
func (ChangeAccepted) Type() string { return "change_accepted" }
func (ChangeDropped) Type() string  { return "change_dropped" }

func (e Proposed) OrderID() string     { return e.Order }
func (e Approved) OrderID() string     { return e.Order }
func (e Reserved) OrderID() string     { return e.Order }
func (e Released) OrderID() string     { return e.Order }
func (e Spent) OrderID() string        { return e.Order }
func (e Adjusted) OrderID() string     { return e.Order }
func (e Declined) OrderID() string     { return e.Order }
func (e Expired) OrderID() string      { return e.Order }
func (e Revoked) OrderID() string      { return e.Order }
func (e Superseded) OrderID() string   { return e.Order }
func (e SentEarlier) OrderID() string  { return e.Order }
func (e Admitted) OrderID() string     { return e.Order }
func (e NothingSent) OrderID() string  { return e.Order }
func (e Uncertain) OrderID() string    { return e.Order }
func (e Pending) OrderID() string      { return e.Order }
func (e Settled) OrderID() string      { return e.Order }
func (e Heard) OrderID() string        { return e.Order }
func (e Requested) OrderID() string    { return e.Order }
func (e Contradicted) OrderID() string { return e.Order }
func (e Flagged) OrderID() string      { return e.Order }
