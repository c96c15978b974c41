package natsapi

import (
	"errors"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/transport/wire"
)

// importedReply begins the subject that a broker puts in place of a reply
// subject in another NATS account. It lets no client name one.
const importedReply = "_R_."

// isInbox guards every reply, since a broker checks the permissions of the one
// who replies and not of the one who chose the subject.
func (a *API) isInbox(subject string) bool {
	own, _, _ := strings.Cut(a.Conn.Opts.InboxPrefix, ".") // which the inboxes of all the service's connections share
	first, _, _ := strings.Cut(subject, ".")
	return strings.HasPrefix(subject, importedReply) || first == "_INBOX" ||
		strings.HasPrefix(first, "_INBOX_") && first != own
}

// reply does not use the request's own methods, which are unsafe once micro's
// handler has returned. A reply that is lost is recovered by asking again.
func (a *API) reply(inbox string, answer any) error {
	return wire.Answer(answer, func(body []byte) error {
		if !errors.Is(a.Conn.Publish(inbox, body), nats.ErrMaxPayload) {
			return nil
		}
		return refusal.New(refusal.TooLarge,
			"The request was carried out, but its answer has %d bytes and the broker carries %d. Ask for less, or repeat the request over HTTP.",
			len(body), a.Conn.MaxPayload())
	})
}

func (a *API) fail(e endpoint, r micro.Request, err error) {
	a.refuse(r.Reply(), wire.Disclose(a.ctx, a.Log, err, "endpoint", e.name))
}

func (a *API) refuse(inbox string, refused *refusal.Error) {
	if inbox == "" {
		return
	}
	status := refused.Code.Status()
	message := &nats.Msg{Subject: inbox, Data: wire.Problem(refused, status), Header: nats.Header{
		micro.ErrorCodeHeader: {strconv.Itoa(status)},
		micro.ErrorHeader:     {string(refused.Code)},
	}}
	if errors.Is(a.Conn.PublishMsg(message), nats.ErrMaxPayload) {
		brief := *refused
		brief.Detail = "The reason is too long for the broker to carry. It begins " + wire.Quote(refused.Detail) + "."
		message.Data = wire.Problem(&brief, status)
		_ = a.Conn.PublishMsg(message)
	}
}
