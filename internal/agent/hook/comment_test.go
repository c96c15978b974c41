package hook_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestEachHostTellsTheModelAnApproversComment(t *testing.T) {
	for host, messages := range reads {
		s := startSiteWith(t, "operators: [admin]\ntools: {Read: {}}")
		run := func(step int) answer {
			return s.hook(`{"cwd":"/shop","tool_name":"Read","tool_input":{},`+messages[step]+`}`, "--for", host, "--wait=0")
		}
		run(0)
		order := s.orders()[0]
		_, err := s.admin.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest, Comment: "Only this once"})
		require.NoError(t, err)
		before := run(0)
		require.Zero(t, before.code, before.stderr)
		told := before.stdout + run(1).stdout
		assert.Equal(t, 1, strings.Count(told, `"additionalContext":"admin approved this call, and commented: \"Only this once\"."`), "%s: %s", host, told)
	}
}
