package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// replyPatience bounds a reply, which is tried once, since the next update waits for it.
const replyPatience = 5 * time.Second

const usage = "Write /approve ID DIGEST, /decline ID or /revoke ID. A reason may follow the last two."

// action is what a verified sender asks of the ledger. It returns what to tell them.
type action func(*service.Caller) (card, error)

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
		t.reply(ctx, m.From.ID, card{title: fmt.Sprintf("Your Telegram id is %d. An admin makes it an operator's with: countersign token create NAME --role operator --telegram %[1]d", m.From.ID)})
		return nil
	}
	result, err := t.act(ctx, m.From.ID, t.parse(ctx, m, command, words[1:]))
	if result.title != "" {
		t.reply(ctx, m.From.ID, result)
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

func (t *telegram) pressed(ctx context.Context, press *models.CallbackQuery, drained time.Time) error {
	under := press.Message.Message
	if old := press.Message.InaccessibleMessage; old != nil {
		under = &models.Message{Chat: old.Chat}
	}
	kind, id, digest, ok := unpack(press.Data)
	shown, approves := warningsOf(kind)
	if !ok || under == nil || !firstHand(under) || !ownChat(&press.From, under.Chat) || !approves && !slices.Contains([]string{declineButton, approveMandateButton, declineMandateButton}, kind) {
		return nil
	}
	earliest := time.Unix(int64(under.Date), 0)
	if drained.After(earliest) {
		earliest = drained
	}
	result, err := t.act(ctx, press.From.ID, func(c *service.Caller) (card, error) {
		name := "telegram:press:" + press.ID
		switch kind {
		case declineButton:
			return orderOutcome(c.Decline(ctx, id, client.ReasonRequest{}))
		case declineMandateButton:
			return mandateOutcome(c.DeclineMandate(ctx, id, client.ReasonRequest{}))
		case approveMandateButton:
			return mandateOutcome(c.ApproveMandateByMessage(ctx, id, digest, name, earliest))
		}
		return orderOutcome(c.ApproveShown(ctx, service.ShownApproval{Order: id, Digest: digest, Warned: shown.agentRevoked, WarnedOfRestore: shown.restored, WarnedOfBudget: shown.beyond, Message: name, At: earliest}))
	})
	if result.title != "" {
		t.acknowledge(ctx, press, result)
	}
	return err
}

// act returns what to tell the sender, which for a stranger is nothing.
func (t *telegram) act(ctx context.Context, sender int64, do action) (card, error) {
	var result card
	caller, err := t.Service.FromProvider(ctx, t.Account, events.TelegramIdentity(sender))
	if err == nil {
		result, err = do(caller)
	}
	refused, _ := errors.AsType[*refusal.Error](err)
	switch {
	case err == nil:
		return result, nil
	case refused == nil || refused.Code == refusal.TooMany || refused.Code.Status() >= http.StatusInternalServerError:
		return card{}, err
	case refused.Code == refusal.Unauthenticated:
		return card{}, nil
	}
	return card{title: "Nothing was changed.", summary: clipped(quote("Why", refused.Detail), maxErrorChars)}, nil
}

func orderOutcome(order client.Order, err error) (card, error) {
	return card{title: outcome(order), link: order.URL, subject: anOrder, summary: clipped(quote("Held", order.HoldDetail), maxErrorChars)}, err
}

func outcome(order client.Order) string {
	switch {
	case order.Status == events.StatusDraft:
		return "Your approval is recorded. The order waits for more."
	case order.Revoked && order.Status.Open():
		return "The order will not be sent again, but may already have gone through."
	}
	return fmt.Sprintf("The order is %s.", order.Status)
}

// acknowledge stops the button's spinner. A refusal, a hold, or an answer for which
// Telegram says that it is too late, goes to the chat too.
func (t *telegram) acknowledge(ctx context.Context, press *models.CallbackQuery, result card) {
	brief, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	_, err := t.bot.AnswerCallbackQuery(brief, &bot.AnswerCallbackQueryParams{CallbackQueryID: press.ID, Text: result.title})
	if err != nil || len(result.summary) > 0 {
		t.reply(ctx, press.From.ID, result)
	}
}

func (t *telegram) reply(ctx context.Context, to int64, c card) {
	brief, cancel := context.WithTimeout(ctx, replyPatience)
	defer cancel()
	if _, err := (chat{t, to}).send(brief, "", c); err != nil && ctx.Err() == nil {
		t.channel.log.Warn("a reply was not delivered", "error", err)
	}
}
