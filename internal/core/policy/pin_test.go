package policy_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func TestPin(t *testing.T) {
	p := withTool(t, `{pin: {kind: jobs, name: args.job}, key: args.job, ask_if_repeated: 3d}`)
	against := func(arguments string, record events.JSON) (*policy.Proposal, error) {
		return p.Prepare(intent(t, "t", arguments), func(kind, name string) (events.JSON, bool) {
			return record, kind == "jobs" && name == "j1"
		}, noon)
	}
	digests := map[string]bool{}
	for record, want := range map[events.JSON]events.Pin{
		`{"version":7}`:     {Version: "7"},
		`{"version":1e+21}`: {Version: "1000000000000000000000"},
		`{"version":"v-1"}`: {Version: "v-1"},
		`{"a":1}`:           {Hash: events.Hash([]byte(`{"a":1}`))},
	} {
		pr, err := against(`{"job": "j1"}`, record)
		require.NoError(t, err)
		want.Kind, want.Name = "jobs", "j1"
		assert.Equal(t, want, pr.Pin)
		assert.Equal(t, record, pr.Pinned)
		assert.Equal(t, 72*time.Hour, pr.AskIfRepeated)
		digests[pr.Digest] = true
	}
	assert.Len(t, digests, 4)
	for _, version := range []events.JSON{`""`, `null`, `true`, `[1]`, `"a b"`, `"a\"b"`, `"a\n"`, `"é"`} {
		_, err := against(`{"job": "j1"}`, `{"version":`+version+`}`)
		requireRefusal(t, err, refusal.CheckFailed, "cannot be sent as If-Match")
	}
	_, err := against(`{"job": "j2"}`, `{}`)
	requireRefusal(t, err, refusal.CheckFailed, `no record "j2" of kind "jobs"`)
	_, err = against(`{"job": 1}`, `{}`)
	requireRefusal(t, err, refusal.InvalidArguments, "not a string")
}
