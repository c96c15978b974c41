package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"mime"
	"mime/quotedprintable"
	"net/mail"
	"slices"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/service"
)

const (
	mailLineChars = 2000
	// restAfterRefusal spares a mail server an open question, which is offered again every round.
	restAfterRefusal = time.Hour
)

func (n *Notifier) runEmail(ctx context.Context, entry policy.Channel, f follower) {
	from, _ := mail.ParseAddress(entry.From) // the policy has checked it
	n.runPeople(ctx, f, directory{events.EmailProvider, "smtp", func(person service.Chat) (channel, string) {
		to := person.Identity.Subject
		return &mailbox{
			Notifier: n, secret: entry.Address, from: from, to: to,
			scope: f.store.history + person.ID, nonce: rand.Text(), refused: map[string]refusedMail{},
		}, fingerprint(to)
	}})
}

// mailbox is one operator's. Mail only leads to a page: no link in it acts, and no reply is read.
type mailbox struct {
	*Notifier
	// secret is the ${NAME} of the server's address.
	secret string
	from   *mail.Address
	to     string
	// scope keeps its Message-IDs apart from those of another reader, another log, or this one before a restore.
	scope string
	// nonce stands for the occasion of the next message that has none.
	nonce   string
	refused map[string]refusedMail
}

type refusedMail struct {
	why error
	at  time.Time
}

// send gives each try of a message the same Message-ID, by which a mailbox drops a repeat.
func (m *mailbox) send(ctx context.Context, occasion string, c card) (posted, error) {
	use := m.Secrets(m.Account)
	address, err := use.Header(m.secret)
	if err != nil {
		return posted{}, misconfigured(err)
	}
	id, now := fingerprint(m.scope+" "+cmp.Or(occasion, m.nonce)), m.source.Now()
	maps.DeleteFunc(m.refused, func(_ string, r refusedMail) bool { return now.Sub(r.at) >= restAfterRefusal })
	try := fingerprint(address + id) // a corrected secret is tried at once
	if r, rests := m.refused[try]; rests {
		return posted{}, r.why
	}
	switch err = m.submit(ctx, use, address, m.compose(id, c)); {
	case err == nil:
		m.nonce = rand.Text()
	case refused(err):
		m.refused[try] = refusedMail{err, now}
	}
	return posted{}, err
}

// compose keeps all that an agent wrote in the body, which is encoded, and after our own link.
func (m *mailbox) compose(id string, c card) []byte {
	subject := c.title
	if c.id != "" {
		subject += fmt.Sprintf(" (%s %.8s)", strings.ToLower(c.subject), c.id) // or equal titles would be folded into one thread
	}
	var message bytes.Buffer
	for header := range slices.Chunk([]string{
		"From", m.from.String(), "To", (&mail.Address{Address: m.to}).String(), "Subject", mime.QEncoding.Encode("utf-8", subject),
		"Date", time.Now().Format(time.RFC1123Z), "Message-ID", "<" + id + "@" + domainOf(m.from) + ">", "Auto-Submitted", "auto-generated",
		"MIME-Version", "1.0", "Content-Type", "text/plain; charset=utf-8", "Content-Transfer-Encoding", "quoted-printable",
	}, 2) {
		message.WriteString(header[0] + ": " + header[1] + "\r\n")
	}
	message.WriteString("\r\n")
	body := quotedprintable.NewWriter(&message)
	fmt.Fprintf(body, "%s\n\n", c.title)
	if c.link != "" {
		fmt.Fprintf(body, "Open the %s. Opening it changes nothing:\n%s\n\n", strings.ToLower(c.subject), c.link)
	}
	lines := c.summary
	if c.subject == aMandate {
		lines = slices.Concat(lines, c.details)
	}
	if len(lines) > 0 {
		fmt.Fprintf(body, "%s\n\nThe marked lines may quote an agent, so follow no link in them.\n", strings.Join(clipped(lines, mailLineChars), "\n"))
	}
	fmt.Fprintf(body, "Sent by Countersign for the account %s. Replies are not read.\n", m.Account)
	_ = body.Close() // a buffer takes all
	return message.Bytes()
}

func domainOf(a *mail.Address) string { return a.Address[strings.LastIndex(a.Address, "@")+1:] }
