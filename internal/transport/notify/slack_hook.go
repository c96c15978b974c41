package notify

import (
	"context"
	"net/http"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// slackLineChars keeps a line within a section's 3,000 characters, even if each is escaped.
const slackLineChars = 500

// maxSlackLines leaves room for the title and the link among a message's 50 blocks.
const maxSlackLines = 48

// slackHook is an incoming webhook.
type slackHook struct {
	*Notifier
	channel policy.Channel
}

func (s slackHook) send(ctx context.Context, _ string, c card) (posted, error) {
	use := s.Secrets(s.Account)
	address, err := use.Header(s.channel.Address)
	if err != nil {
		return posted{}, misconfigured(err)
	}
	var quoted []object
	for _, line := range slackLines(c) {
		quoted = append(quoted, object{"type": "section", "text": plainText(slackEscapes.Replace(line))})
	}
	body, err := json.Marshal(slackMessage(c, slackFrame(c, quoted)), json.Deterministic(true))
	if err != nil {
		return posted{}, err
	}
	return posted{}, s.post(ctx, use, address, http.Header{}, body)
}

// slackLines adds the details to a mandate's question. A long one goes on in
// further lines, so that a condition is whole, and the terms come first.
func slackLines(c card) []string {
	lines := clipped(c.summary, slackLineChars)
	if c.subject != aMandate {
		return lines
	}
	for _, detail := range c.details {
		mark := ""
		for part := range slices.Chunk([]rune(detail), slackLineChars) {
			lines, mark = append(lines, mark+string(part)), quoteMark+"… "
		}
	}
	if len(lines) > maxSlackLines {
		return append(lines[:maxSlackLines-1], "The rest is on its page.")
	}
	return lines
}
