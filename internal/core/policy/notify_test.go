package policy_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func TestNotifyRefusesBadEntriesWithoutQuotingASecret(t *testing.T) {
	for entries, want := range map[string]string{
		`{telegram: "1:hunter2"}`:                                                "must name a secret",
		`{slack: "https://hooks.example/hunter2/${A}"}`:                          "must name a secret",
		`{webhook: "https://a.example", secret: hunter2}`:                        "must name a secret",
		`{webhook: "https://u:hunter2@a.example", secret: "${A}"}`:               "user or password",
		`{webhook: "https://a.example"}`:                                         "has no secret",
		`{slack: "${A}", secret: "${B}"}`:                                        "belongs to a webhook",
		`{slack: "${A}", telegram: "${B}"}`:                                      "an entry of its own",
		`{slack: "${A}"}, {slack: "${A}"}`:                                       "already given",
		`{telegram: "${A}"}, {telegram: "${B}"}`:                                 "one Telegram bot",
		`{slack_bot: "xoxb-hunter2", slack_app: "${A}"}`:                         "must name a secret",
		`{slack_bot: "${A}", slack_app: "xapp-hunter2"}`:                         "must name a secret",
		`{slack_bot: "${A}"}`:                                                    "has no slack_app",
		`{slack: "${A}", slack_app: "${B}"}`:                                     "belongs to a slack_bot entry",
		`{email: "smtp://u:hunter2@a.example", from: a@b.example}`:               "must name a secret",
		`{email: "${A}"}`:                                                        "has no from",
		`{email: "${A}", from: "a@b.example, c@d.example"}`:                      "one address",
		`{email: "${A}", from: "a@b.example\nBcc: c@d.example"}`:                 "one address",
		`{email: "${A}", from: "${B}"}`:                                          "one address",
		`{email: "${A}", from: a@b.example}, {email: "${B}", from: a@b.example}`: "one mail server",
		`{}`: "names no channel",
	} {
		_, err := policy.Parse([]byte("notify: [" + entries + "]"))
		require.ErrorContains(t, err, want, entries)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}

func TestRemindersThatCouldNeverActAreRefusedOrWarnedOf(t *testing.T) {
	const base = "operators: [ana, lucy]\nrules: [{name: hers, effect: ask, from: [lucy]}]\n"
	for text, want := range map[string]string{
		"remind_after: 1d":                       "expires after 24h",
		"remind_after: 4":                        "not a duration",
		"escalate: {after: 2d, to: [ana]}":       "expires after 24h",
		"escalate: {after: 12h}":                 "has no to",
		"escalate: {to: [ana]}":                  "has no after",
		"escalate: {after: 12h, to: []}":         "names nobody",
		"escalate: {after: 12h, to: [ana, bob]}": `"bob" is not one of the operators`,
	} {
		_, err := policy.Parse([]byte(base + text))
		assert.ErrorContains(t, err, want, text)
	}
	p, err := policy.ParseNew([]byte(base + "escalate: {after: 2d, to: ana}\nquestion_ttl: 3d"))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(p.Warnings, "\n"), `may approve under the rule "hers"`)
	assert.Contains(t, strings.Join(p.Warnings, "\n"), "reaches nobody")
}
