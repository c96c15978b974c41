package policy

import (
	"net/mail"
	"slices"
	"strconv"
	"strings"
)

// The kinds of [Channel].
const (
	Telegram = "telegram"
	Slack    = "slack"
	SlackBot = "slack_bot"
	Email    = "email"
	Webhook  = "webhook"
)

// personal has the kinds that reach each operator by an identity, and what an account has one of.
var personal = map[string]string{Telegram: "Telegram bot", SlackBot: "Slack app", Email: "mail server"}

const maxChannels = 20 // each follows the log by itself

// Channel is one place to which notifications go. It holds no secret's value.
type Channel struct {
	Kind string
	// Address is the bot's token or the URL, with its ${NAME} placeholders.
	Address string
	// Secret names the key that signs a webhook, or a Slack app's own token.
	Secret string
	// From is the sender of mail.
	From string
}

// Same reports whether two entries are one channel, whatever signs them.
func (c Channel) Same(other Channel) bool { return c.Kind == other.Kind && c.Address == other.Address }

// AddressIsSecret reports whether the address is one ${NAME} and nothing else.
func (c Channel) AddressIsSecret() bool { return onlySecret(c.Address) }

func onlySecret(text string) bool { return text != "" && secret.FindString(text) == text }

func (r *reader) notify(n *node) {
	if len(n.list()) > maxChannels {
		r.fail(n, "notify has too many entries; keep it within %d", maxChannels)
	}
	for _, item := range n.list() {
		channel := r.channel(item)
		if slices.ContainsFunc(r.policy.Notify, channel.Same) {
			r.fail(item, "this %s entry is already given; keep one of them", channel.Kind)
		}
		if one := personal[channel.Kind]; one != "" && slices.ContainsFunc(r.policy.Notify, func(c Channel) bool { return c.Kind == channel.Kind }) {
			r.fail(item, "an account has one %s, which serves all of its operators; keep one entry", one)
		}
		r.policy.Notify = append(r.policy.Notify, channel)
	}
}

func (r *reader) channel(n *node) (c Channel) {
	kind := func(read func(*node) string) func(*node) {
		return func(v *node) {
			if c.Kind != "" {
				r.fail(v, "one entry has both %s and %s; give each an entry of its own", c.Kind, v.key)
			}
			c.Kind, c.Address = v.key, read(v)
		}
	}
	r.fields(n, "a notify entry", fields{
		{Telegram, kind(r.secretName)},
		{Slack, kind(r.secretName)},
		{SlackBot, kind(r.secretName)},
		{Email, kind(r.secretName)},
		{Webhook, kind(r.webhookAddress)},
		{"secret", func(v *node) { c.Secret = r.secretName(v) }},
		{"slack_app", func(v *node) { c.Secret = r.secretName(v) }},
		{"from", func(v *node) { c.From = r.sender(v) }},
	})
	if c.Kind == "" {
		r.fail(n, `a notify entry names no channel; write telegram, slack, slack_bot, email or webhook, as in {slack: "${SLACK_WEBHOOK_URL}"}`)
	}
	for _, own := range []struct{ kind, what, key, example string }{
		{Webhook, "a webhook", "secret", `"${HOOK_SECRET}"`},
		{SlackBot, "a slack_bot entry", "slack_app", `"${SLACK_APP_TOKEN}"`},
		{Email, "an email entry", "from", "countersign@shop.example"},
	} {
		if c.Kind == own.kind {
			r.require(n, own.what, own.key, own.example)
		} else {
			r.forbid(n, "belongs to "+own.what+" only; remove it", own.key)
		}
	}
	return c
}

func (r *reader) sender(n *node) string {
	text := r.text(n)
	if from, err := mail.ParseAddress(text); err != nil || strconv.QuoteToASCII(from.Address) != `"`+from.Address+`"` || strings.ContainsAny(from.Address, " $") {
		r.fail(n, `from must be one address, in ASCII and with no placeholder; write countersign@shop.example, or "Approvals <countersign@shop.example>"`)
	}
	return text
}

// secretName never quotes the value, which may be the secret itself.
func (r *reader) secretName(n *node) string {
	text := r.text(n)
	if !onlySecret(text) {
		r.fail(n, `%s must name a secret, since the policy stays in the log for good; write "${NAME}", and put the value among the account's secrets`, n.key)
	}
	return text
}

func (r *reader) webhookAddress(n *node) string {
	address := r.text(n)
	if onlySecret(address) {
		return address
	}
	if secretBeforePath.MatchString(address) || strings.Contains(address, orderPlaceholder) {
		r.fail(n, `webhook: write one "${NAME}" for the whole address, or an address with no placeholder but secrets in its path or query`)
	}
	r.failOn(n, checkSecrets(address))
	r.failOn(n, checkURL(address))
	r.checkQuery(n, address)
	r.checkEncrypted(n, address, nil, "use https")
	return address
}
