package compat_test

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// Format 1 has no word of hearing. A claim's report stands for it, and what the
// service sent is unheard.
func TestARetryJoinsAnOrderOfFormat1(t *testing.T) {
	dir, was := unpack(t, "testdata/format-1.zip")
	running := start(t, filepath.Join(dir, "data"), was)
	agent := enrol(t, running, connect(t, running, was.Token), "buyer", events.Agent)
	retry := func(tool string, arguments events.JSON) client.Order {
		order, err := agent.Propose(t.Context(), client.Intent{Work: "later", Tool: tool, Arguments: arguments, Attach: true})
		require.NoError(t, err)
		return order
	}
	for amount, want := range map[int]string{
		10: "later DRAFT", 11: "later DRAFT", 12: "w UNKNOWN", 20: "w DECLINED", 21: "w DRAFT", 30: "w APPROVED", 60: "w DRAFT",
	} {
		order := retry("pay", events.JSON(fmt.Sprintf(`{"amount":%d,"memo":"rent é"}`, amount)))
		assert.Equal(t, want, order.Work+" "+string(order.Status), amount)
	}

	const sku = `{"sku":"007"}`
	sent := retry("buy", sku)
	assert.Equal(t, []any{"w", events.StatusConfirmed, true}, []any{sent.Work, sent.Status, sent.Unheard})
	_, err := agent.Heard(t.Context(), sent.ID)
	require.NoError(t, err)
	assert.Equal(t, "later", retry("buy", sku).Work)

	_, err = replay.Verify(replay.Lines(bytes.NewReader(get(t, running.URL()+"/v1/log", was.Token))), replay.Options{})
	require.NoError(t, err)
}
