package policy_test

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/examples/shop"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const sixVanilla = `{"sku": "SKU-VANILLA", "quantity": 6}`

var noon = time.Date(2026, time.March, 2, 12, 0, 0, 0, time.UTC)

func parse(t testing.TB, file string) *policy.Policy {
	t.Helper()
	p, err := policy.Parse([]byte(file))
	require.NoError(t, err)
	return p
}

// withTool is a policy whose one tool, t, has the given entry.
func withTool(t testing.TB, entry string) *policy.Policy {
	t.Helper()
	return parse(t, "ceiling: 100\ntools:\n  t: "+entry)
}

func canonical(t testing.TB, text string) events.JSON {
	t.Helper()
	value, err := events.Canonical([]byte(text))
	require.NoError(t, err)
	return value
}

func intent(t testing.TB, tool, arguments string) *policy.Intent {
	t.Helper()
	i, err := policy.NewIntent("buyer", tool, canonical(t, arguments))
	require.NoError(t, err)
	return i
}

func products(t testing.TB) policy.Records {
	t.Helper()
	var raw map[string]jsontext.Value
	require.NoError(t, json.Unmarshal(shop.Products, &raw))
	records := map[string]events.JSON{}
	for name, value := range raw {
		records[name] = canonical(t, string(value))
	}
	return func(kind, name string) (events.JSON, bool) {
		record, found := records[name]
		return record, found && kind == "products"
	}
}

func prepare(t testing.TB, p *policy.Policy, tool, arguments string) *policy.Proposal {
	t.Helper()
	pr, err := p.Prepare(intent(t, tool, arguments), products(t), noon)
	require.NoError(t, err)
	return pr
}

func requireRefusal(t testing.TB, err error, code refusal.Code, detail string) {
	t.Helper()
	require.Equal(t, code, refusal.CodeOf(err), "%v", err)
	require.ErrorContains(t, err, detail)
}
