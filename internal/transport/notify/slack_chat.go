package notify

import (
	"context"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

const (
	// maxSectionBytes is Slack's limit, which counts characters.
	maxSectionBytes = 3000
	// maxBlocksBytes keeps below where Slack answers msg_blocks_too_long, at about 13,000.
	maxBlocksBytes = 11000
	// shortSlackChars lets every line of a summary fit, even if each character is escaped.
	shortSlackChars = 150
	// maxReasonChars is the most that Slack lets a field take.
	maxReasonChars = 3000

	// Slack keeps what is typed in a field over an update of its message, if its ids stay the same.
	reasonField = "reason"
)

// slackChat is the app's direct conversation with one person.
type slackChat struct {
	*slackApp
	user string
}

func (c slackChat) send(ctx context.Context, _ string, content card) (posted, error) {
	m := slackMessage(content, nil)
	m["channel"] = c.user
	sent, err := c.write(ctx, "chat.postMessage", m, content)
	return posted{Conversation: sent.Channel, Timestamp: sent.Timestamp}, err
}

// edit succeeds too if the message was deleted, or can never be changed again.
func (c slackChat) edit(ctx context.Context, at posted, content card) error {
	answer, err := c.write(ctx, "chat.update", object{"channel": at.Conversation, "ts": at.Timestamp, "text": slackText(content)}, content)
	if slices.Contains([]string{"message_not_found", "edit_window_closed", "cant_update_message"}, answer.Error) {
		return nil
	}
	return err
}

// write gives a message its blocks. Slack does not say how it counts their length,
// so one that it finds too long goes as a summary and a link.
func (c slackChat) write(ctx context.Context, method string, message object, content card) (answer slackAnswer, err error) {
	for _, short := range []bool{false, true} {
		message["blocks"] = slackBlocks(content, short)
		if answer, err = c.call(ctx, c.botToken, method, message); answer.Error != "msg_blocks_too_long" {
			break
		}
	}
	return answer, err
}

// slackBlocks offers Approve only on a message that shows the whole proposal.
func slackBlocks(c card, short bool) []object {
	quoted, fits := quotedSections(slices.Concat(c.summary, c.details))
	whole, footer := fits && !short && !c.private, c.names()
	if !whole {
		quoted, _ = quotedSections(clipped(c.summary, shortSlackChars))
		footer = c.whyNotWhole() + " Read it in the inbox."
	}
	blocks := slackFrame(c, quoted)
	if footer != "" {
		blocks = append(blocks, object{"type": "context", "elements": []object{plainText(footer)}})
	}
	var buttons []object
	for _, b := range c.buttons(whole) {
		button := object{"type": "button", "text": plainText(b.label), "action_id": strings.ToLower(b.label), "value": b.kind + " " + c.id + " " + c.digest}
		if b.label == approveLabel {
			button["style"] = "primary"
		}
		buttons = append(buttons, button)
	}
	if len(buttons) == 0 {
		return blocks
	}
	return append(blocks, object{
		"type": "input", "block_id": reasonField, "optional": true, "label": plainText("Reason, which the agent is told"),
		"element": object{"type": "plain_text_input", "action_id": reasonField, "max_length": maxReasonChars},
	}, object{"type": "actions", "elements": buttons})
}

// quotedSections packs whole lines into sections that Slack does not fold, and says whether they fit in a message.
func quotedSections(lines []string) (sections []object, fits bool) {
	var texts []string
	for _, line := range lines {
		switch line, last := slackEscapes.Replace(line), len(texts)-1; {
		case len(line) > maxSectionBytes:
			return nil, false
		case last >= 0 && len(texts[last])+len("\n")+len(line) <= maxSectionBytes:
			texts[last] += "\n" + line
		default:
			texts = append(texts, line)
		}
	}
	for _, text := range texts {
		sections = append(sections, object{"type": "section", "text": plainText(text), "expand": true})
	}
	encoded, err := json.Marshal(sections)
	return sections, err == nil && len(encoded) <= maxBlocksBytes
}
