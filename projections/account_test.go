package projections_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

func TestFoldRefusesWhatCannotFollow(t *testing.T) {
	proposed := events.Proposed{Order: "a"}
	for complaint, list := range map[string][]events.Event{
		"never proposed":    {events.Expired{Order: "a"}},
		"already proposed":  {proposed, proposed},
		"cannot open again": {proposed, events.Declined{Order: "a"}, events.Admitted{Order: "a"}},
		"never issued":      {events.TokenRevoked{ID: "t"}},
	} {
		require.ErrorContains(t, new(projections.Account).Fold(events.Commit{Events: list}), complaint)
	}
}

func TestAnAccountCanBeWrittenAsJSON(t *testing.T) {
	var account projections.Account
	require.NoError(t, account.Fold(events.Commit{Events: []events.Event{
		events.RecordSet{Kind: "products", Name: "mint", Value: `{"price":3}`},
		events.WorkCancelled{Agent: "buyer", Work: "monday", By: "lucy"},
	}}))
	written, err := json.Marshal(account)
	require.NoError(t, err)
	require.Contains(t, string(written), `"Records":{"products":{"mint":{"price":3}}}`)
	require.True(t, account.Work["buyer"]["monday"].Cancelled)
}
