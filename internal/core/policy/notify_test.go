package policy_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/policy"
)

func TestNotifyRefusesBadEntriesWithoutQuotingASecret(t *testing.T) {
	for entries, want := range map[string]string{
		`{telegram: "1:hunter2"}`:                                  "must name a secret",
		`{slack: "https://hooks.example/hunter2/${A}"}`:            "must name a secret",
		`{webhook: "https://a.example", secret: hunter2}`:          "must name a secret",
		`{webhook: "https://u:hunter2@a.example", secret: "${A}"}`: "user or password",
		`{webhook: "https://a.example"}`:                           "has no secret",
		`{slack: "${A}", secret: "${B}"}`:                          "belongs to a webhook",
		`{slack: "${A}", telegram: "${B}"}`:                        "an entry of its own",
		`{slack: "${A}"}, {slack: "${A}"}`:                         "already given",
		`{telegram: "${A}"}, {telegram: "${B}"}`:                   "one Telegram bot",
		`{}`:                                                       "names no channel",
	} {
		_, err := policy.Parse([]byte("notify: [" + entries + "]"))
		require.ErrorContains(t, err, want, entries)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
