package notify

import (
	"slices"
	"strings"
)

type object = map[string]any

var slackEscapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

// plainText is text that Slack does not parse, and the only place for a quoted line.
func plainText(escaped string) object {
	return object{"type": "plain_text", "text": escaped, "emoji": false}
}

// slackFrame puts a card's title before some blocks, and its link after them.
func slackFrame(c card, quoted []object) []object {
	ours := func(text string) object {
		return object{"type": "section", "text": object{"type": "mrkdwn", "text": text, "verbatim": true}}
	}
	blocks := slices.Concat([]object{ours("*" + slackEscapes.Replace(c.title) + "*")}, quoted)
	if c.link != "" {
		blocks = append(blocks, ours("<"+slackEscapes.Replace(c.link)+"|Open the "+strings.ToLower(c.subject)+">"))
	}
	return blocks
}

// slackText is what a phone shows of a message. Slack parses it, so it holds only our own words.
func slackText(c card) string { return slackEscapes.Replace(strings.TrimSpace(c.title + " " + c.link)) }

func slackMessage(c card, blocks []object) object {
	return object{"text": slackText(c), "blocks": blocks, "unfurl_links": false, "unfurl_media": false}
}
