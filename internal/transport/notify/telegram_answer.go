package notify

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

const usage = "Write /approve ID DIGEST, /decline ID or /revoke ID. A reason may follow the last two."

// answer fails only if the ledger has not answered, so that the update comes again.
func (t *telegram) answer(ctx context.Context, update *models.Update, drained time.Time) error {
	if m := update.Message; m != nil && firstHand(m) && m.EditDate == 0 && ownChat(m.From, m.Chat) {
		return t.typed(ctx, m)
	}
	if update.CallbackQuery != nil {
		return t.pressed(ctx, update.CallbackQuery, drained)
	}
	return nil
}

func ownChat(from *models.User, in models.Chat) bool {
	return from != nil && !from.IsBot && in.Type == models.ChatTypePrivate && in.ID == from.ID
}

func firstHand(m *models.Message) bool {
	return m.ForwardOrigin == nil && !m.IsAutomaticForward && m.ViaBot == nil && m.SenderChat == nil &&
		m.SenderBusinessBot == nil && m.BusinessConnectionID == ""
}

func (t *telegram) typed(ctx context.Context, m *models.Message) error {
	words := strings.Fields(m.Text)
	if len(words) == 0 {
		return nil
	}
	command, _, _ := strings.Cut(words[0], "@")
	if command == "/start" {
		reply(ctx, t.channel.log, chat{t, m.From.ID}, card{title: fmt.Sprintf("Your Telegram id is %d. An admin makes it an operator's with: countersign token create NAME --role operator --telegram %[1]d", m.From.ID)})
		return nil
	}
	result, err := t.act(ctx, events.TelegramIdentity(m.From.ID), t.parse(ctx, m, command, words[1:]))
	if result.title != "" {
		reply(ctx, t.channel.log, chat{t, m.From.ID}, result)
	}
	return err
}

// parse reads a command, whose ID is a mandate's or else an order's.
func (t *telegram) parse(ctx context.Context, m *models.Message, command string, words []string) action {
	return func(c *service.Caller) (card, error) {
		if len(words) == 0 {
			return card{}, refusal.New(refusal.InvalidRequest, usage)
		}
		id, reason := words[0], client.ReasonRequest{Reason: strings.Join(words[1:], " ")}
		_, unread := c.Mandate(ctx, id, 0)
		if unread != nil && refusal.CodeOf(unread) != refusal.NotFound {
			return card{}, unread
		}
		name, written := fmt.Sprintf("telegram:%d:%d:%d", t.bot.ID(), m.Chat.ID, m.ID), time.Unix(int64(m.Date), 0)
		switch mandate, approves := unread == nil, command == "/approve" && len(words) == 2; {
		case mandate && approves:
			return mandateOutcome(c.ApproveMandateByMessage(ctx, id, words[1], name, written))
		case mandate && command == "/decline":
			return mandateOutcome(c.DeclineMandate(ctx, id, reason))
		case mandate && command == "/revoke":
			return mandateOutcome(c.RevokeMandate(ctx, id, reason))
		case approves:
			return orderOutcome(c.ApproveByMessage(ctx, id, words[1], name, written))
		case command == "/decline":
			return orderOutcome(c.Decline(ctx, id, reason))
		case command == "/revoke":
			return orderOutcome(c.Revoke(ctx, id, reason))
		}
		return card{}, refusal.New(refusal.InvalidRequest, usage)
	}
}

func (t *telegram) pressed(ctx context.Context, query *models.CallbackQuery, drained time.Time) error {
	under := query.Message.Message
	if old := query.Message.InaccessibleMessage; old != nil {
		under = &models.Message{Chat: old.Chat}
	}
	kind, id, digest, ok := unpack(query.Data)
	p := press{kind: kind, id: id, digest: digest, name: "telegram:press:" + query.ID}
	if !ok || under == nil || !firstHand(under) || !ownChat(&query.From, under.Chat) || !p.known() {
		return nil
	}
	earliest := time.Unix(int64(under.Date), 0)
	if drained.After(earliest) {
		earliest = drained
	}
	p.at = earliest
	result, err := t.act(ctx, events.TelegramIdentity(query.From.ID), t.actionOf(ctx, p))
	if result.title != "" {
		t.acknowledge(ctx, query, result)
	}
	return err
}

// acknowledge stops the button's spinner. A refusal, a hold, or an answer for which
// Telegram says that it is too late, goes to the chat too.
func (t *telegram) acknowledge(ctx context.Context, query *models.CallbackQuery, result card) {
	brief, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	_, err := t.bot.AnswerCallbackQuery(brief, &bot.AnswerCallbackQueryParams{CallbackQueryID: query.ID, Text: result.title})
	if err != nil || len(result.summary) > 0 {
		reply(ctx, t.channel.log, chat{t, query.From.ID}, result)
	}
}
