package mcpgateway_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func TestTheModelIsToldAnApproversComment(t *testing.T) {
	r := stdio(t)
	answer := r.connect(patient, nil).start("write", `{"path":"a"}`)
	draft := r.await("DRAFT", 1)[0]
	must(r.admin.Approve(r.ctx, draft.ID, client.ApproveRequest{Digest: draft.Digest, Comment: "Only this once"}))
	require.Contains(t, <-answer, `admin approved this call, and commented: "Only this once".`)
	require.Equal(t, []string{`write {"path":"a"}`}, r.ran())
}
