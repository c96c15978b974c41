package notify

import (
	"context"
	"encoding/ascii85"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"
)

const (
	maxMessageUnits = 4096
	// shortLineChars lets every line of a summary fit, at two units a character.
	shortLineChars = 200

	idBytes, digestBytes = 16, 32
)

var noPreview = &models.LinkPreviewOptions{IsDisabled: bot.True()}

// chat is the private chat with one person.
type chat struct {
	*telegram
	id int64
}

func (c chat) send(ctx context.Context, _ string, content card) (posted, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	m := fit(content)
	sent, err := c.bot.SendMessage(ctx, &bot.SendMessageParams{ChatID: c.id, Text: m.text, Entities: m.entities, ReplyMarkup: m.markup(), LinkPreviewOptions: noPreview})
	if err != nil {
		return posted{}, c.failed(err)
	}
	return posted{Message: sent.ID}, nil
}

// edit succeeds too if the message already says so, or was deleted.
func (c chat) edit(ctx context.Context, at posted, content card) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	m := fit(content)
	_, err := c.bot.EditMessageText(ctx, &bot.EditMessageTextParams{ChatID: c.id, MessageID: at.Message, Text: m.text, Entities: m.entities, ReplyMarkup: m.markup(), LinkPreviewOptions: noPreview})
	if errors.Is(err, bot.ErrorBadRequest) && (strings.Contains(err.Error(), "not modified") || strings.Contains(err.Error(), "to edit not found")) {
		return nil
	}
	return c.failed(err)
}

type message struct {
	text     string
	entities []models.MessageEntity
	buttons  []models.InlineKeyboardButton
}

func (m message) markup() models.ReplyMarkup {
	if len(m.buttons) == 0 {
		return nil
	}
	return models.InlineKeyboardMarkup{InlineKeyboard: [][]models.InlineKeyboardButton{m.buttons}}
}

// fit offers Approve only on a message that shows the whole proposal.
func fit(c card) message {
	m := compose(c.title, slices.Concat(c.summary, c.details), c.link+"\n"+c.names())
	whole := !c.private && units(m.text) <= maxMessageUnits
	if !whole {
		m = compose(c.title, clipped(c.summary, shortLineChars), c.whyNotWhole()+" Read it in the inbox:\n"+c.link)
	}
	for _, b := range c.buttons(whole) {
		m.buttons = append(m.buttons, button(b.label, b.kind, c))
	}
	return m
}

// compose marks the quoted lines as preformatted. Telegram finds commands,
// mentions and links in any text, with no parse mode too, but not within that.
func compose(title string, quoted []string, footer string) message {
	if len(quoted) == 0 {
		return message{text: strings.TrimSpace(title + "\n" + footer)}
	}
	block := strings.TrimSpace(strings.Join(quoted, "\n"))
	return message{
		text:     strings.TrimSpace(title + "\n" + block + "\n" + footer),
		entities: []models.MessageEntity{{Type: models.MessageEntityTypePre, Offset: units(title) + 1, Length: units(block)}},
	}
}

// button packs the action, the id and the whole digest into 61 of the 64
// bytes allowed: a letter, and then 48 bytes in Ascii85.
func button(label, action string, c card) models.InlineKeyboardButton {
	raw, _ := hex.DecodeString(c.id + c.digest) // both are hex in the log
	packed := make([]byte, ascii85.MaxEncodedLen(len(raw)))
	return models.InlineKeyboardButton{Text: label, CallbackData: action + string(packed[:ascii85.Encode(packed, raw)])}
}

func unpack(data string) (action, order, digest string, ok bool) {
	if data == "" {
		return "", "", "", false
	}
	raw := make([]byte, 4*len(data)) // one character can stand for four zero bytes
	size, _, err := ascii85.Decode(raw, []byte(data[1:]), true)
	if err != nil || size != idBytes+digestBytes {
		return "", "", "", false
	}
	return data[:1], hex.EncodeToString(raw[:idBytes]), hex.EncodeToString(raw[idBytes:size]), true
}

// units is a text's length as Telegram counts it.
func units(text string) int { return len(utf16.Encode([]rune(text))) }
