package notify

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// slackLineChars keeps a line within a section's 3,000 characters, even if each is escaped.
const slackLineChars = 500

// maxSlackLines leaves room for the title and the link among a message's 50 blocks.
const maxSlackLines = 48

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// slack is an incoming webhook.
type slack struct {
	*Notifier
	channel policy.Channel
}

type object = map[string]any

// send puts quoted lines only in plain_text, which Slack does not parse.
func (s slack) send(ctx context.Context, _ string, c card) (posted, error) {
	use := s.Secrets(s.Account)
	address, err := use.Header(s.channel.Address)
	if err != nil {
		return posted{}, misconfigured(err)
	}
	blocks := []object{section("mrkdwn", "*"+slackEscapes.Replace(c.title)+"*", "verbatim", true)}
	for _, line := range slackLines(c) {
		blocks = append(blocks, section("plain_text", slackEscapes.Replace(line), "emoji", false))
	}
	if c.link != "" {
		blocks = append(blocks, section("mrkdwn", "<"+slackEscapes.Replace(c.link)+"|Open the "+strings.ToLower(c.subject)+">", "verbatim", true))
	}
	body, err := json.Marshal(object{
		"text": slackEscapes.Replace(strings.TrimSpace(c.title + " " + c.link)), "blocks": blocks, "unfurl_links": false, "unfurl_media": false,
	}, json.Deterministic(true))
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

func section(kind, text, option string, value bool) object {
	return object{"type": "section", "text": object{"type": kind, "text": text, option: value}}
}
