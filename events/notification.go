package events

// Undelivered reports a notification channel that refuses messages, or has long
// failed to take one. It raises an alarm, and changes nothing else.
type Undelivered struct {
	// Channel is its kind and its address as the policy gives it, with no secret filled in.
	Channel string `json:"channel"`
	Reason  string `json:"reason"`
}

// The providers, beside [TelegramProvider], at whose identities operators are notified.
const (
	SlackProvider = "slack"
	EmailProvider = "email"
)
