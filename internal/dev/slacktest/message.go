package slacktest

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Message is one in the app's direct conversation with a member.
type Message struct {
	Member, Channel, TS string
	// Text is all that the member reads, and Parsed the part in which Slack finds mentions, links, emoji and formatting.
	Text, Parsed string
	// Buttons has each by its label.
	Buttons map[string]Button
	// Blocks is as it was sent.
	Blocks json.RawMessage
	// fieldBlock and fieldAction name its text field, if it has one.
	fieldBlock, fieldAction string
}

// Button is what a press sends back.
type Button struct{ Action, Value string }

type text struct {
	Type, Text string
	Emoji      *bool
}

type block struct {
	Type        string
	ID          string `json:"block_id"`
	Text, Label text
	Elements    []json.RawMessage
	Element     element
}

type element struct {
	Type, Value string
	Action      string `json:"action_id"`
	Text        text
	MaxLength   int `json:"max_length"`
}

// Slack documents these, but for the whole's, which its users have found.
const maxBlocks, maxText, maxLabel, maxButtonText, maxValue, maxID, maxWhole = 50, 3000, 2000, 75, 2000, 255, 13000

var decoded = strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">")

func (m *Message) read(given arguments) error {
	var blocks []block
	if err := json.Unmarshal(given.Blocks, &blocks); err != nil {
		return err
	}
	if len(blocks) > maxBlocks || utf8.RuneCount(given.Blocks) > maxWhole {
		return fmt.Errorf("it has %d blocks, of %d characters", len(blocks), utf8.RuneCount(given.Blocks))
	}
	m.Parsed, m.Blocks, m.Buttons = given.Text, given.Blocks, map[string]Button{}
	var faults []error
	for _, b := range blocks {
		faults = append(faults, m.readBlock(b))
	}
	return errors.Join(faults...)
}

func (m *Message) readBlock(b block) (err error) {
	switch b.Type {
	case "section":
		return m.show(b.Text, maxText)
	case "input":
		if m.fieldBlock, m.fieldAction = b.ID, b.Element.Action; b.Element.Type != "plain_text_input" || b.Element.MaxLength > maxText {
			return errors.New("a field is of no known kind, or takes too much")
		}
		return m.show(b.Label, maxLabel)
	case "context":
		for _, raw := range b.Elements {
			var t text
			err = errors.Join(err, json.Unmarshal(raw, &t), m.show(t, maxText))
		}
		return err
	case "actions":
		return m.readButtons(b.Elements)
	}
	return fmt.Errorf("%q is no kind of block", b.Type)
}

func (m *Message) readButtons(elements []json.RawMessage) error {
	taken := map[string]bool{}
	for _, raw := range elements {
		var e element
		if json.Unmarshal(raw, &e) != nil || e.Type != "button" || e.Text.Type != "plain_text" || len(e.Text.Text) > maxButtonText ||
			len(e.Value) > maxValue || len(e.Action) > maxID || taken[e.Action] {
			return fmt.Errorf("%s is no button, or repeats an action_id", raw)
		}
		m.Buttons[e.Text.Text], taken[e.Action] = Button{e.Action, e.Value}, true
	}
	if len(taken) == 0 {
		return errors.New("a block of actions is empty")
	}
	return nil
}

func (m *Message) show(t text, most int) error {
	if length := utf8.RuneCountInString(t.Text); length == 0 || length > most || t.Type != "plain_text" && (t.Type != "mrkdwn" || t.Emoji != nil) {
		return fmt.Errorf("a text of the type %q has %d characters", t.Type, length)
	}
	if m.Text += decoded.Replace(t.Text) + "\n"; t.Type == "mrkdwn" || t.Emoji == nil || *t.Emoji || strings.Contains(t.Text, "<") {
		m.Parsed += "\n" + t.Text
	}
	return nil
}
