package wire

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"work":"w","tool":"t","arguments":{"a":[1,{"b":null}]},"generation":2,"attach":true}`, `{"work":"w","work":"x"}`,
		`{"work":null}`, `{"arguments" : {} , "work":"\ud800"}`, `[]`, `{} {}`, "", `{"job":1}`, `{"generation":1e99}`,
	} {
		f.Add([]byte(seed))
	}
	decode := DecoderFor[client.Intent]()
	f.Fuzz(func(t *testing.T, body []byte) {
		got, err := decode(body)
		if err != nil {
			var refused *refusal.Error
			require.ErrorAs(t, err, &refused)
			require.True(t, jsontext.Value(Problem(refused, refused.Code.Status())).IsValid())
			return
		}
		var want client.Intent
		require.NoError(t, json.Unmarshal(body, &want, json.RejectUnknownMembers(true)))
		require.Equal(t, want, got)
	})
}
