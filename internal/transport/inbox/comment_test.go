package inbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestACommentOutlastsARenewalTheOrderAndARestart(t *testing.T) {
	s, ctx := openShop(t), t.Context()
	order := s.propose(vanilla("monday", 6))
	_, err := s.lucy.Pause(ctx)
	require.NoError(t, err)
	_, err = s.lucy.Approve(ctx, order.ID, client.ApproveRequest{Digest: order.Digest, Comment: strings.Repeat("a", 4001)})
	require.ErrorContains(t, err, "comment has 4001 characters")
	for _, comment := range []string{"Buy <fewer> next week", " "} {
		_, err = s.lucy.Approve(ctx, order.ID, client.ApproveRequest{Digest: order.Digest, Comment: comment})
		require.NoError(t, err)
	}
	_, err = s.lucy.Resume(ctx)
	require.NoError(t, err)
	_, err = s.agent.Wait(ctx, order.ID, time.Minute)
	require.NoError(t, err)
	s.Restart()
	order = s.propose(vanilla("monday", 6))
	require.Equal(t, []any{events.StatusConfirmed, "Buy <fewer> next week"}, []any{order.Status, order.Comment})
	require.Contains(t, s.signIn("lucy").get("/orders/"+order.ID).body, "Buy &lt;fewer&gt; next week")
}
