package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/events"
)

// Stored approvals depend on these never changing. They were worked out with
// Python's hashlib and uuid.
const (
	sixTubsDigest = "913f6f8b58aa051d748723d6d4077b673fe3b56f115bdeb16ce7849bd3368dd5"
	sixTubsID     = "18ee8b4b29b554b18b56db66fad63d47"
)

func sixTubs() events.Proposed {
	return events.Proposed{Agent: "buyer", Work: "monday", Effect: events.Effect{
		Tool: "order_stock", Arguments: `{"quantity":6,"sku":"SKU-VANILLA"}`, Amount: 1500, Currency: "USD",
		Target: events.Target{Destination: "supplier", Protocol: "receipt", URL: "https://supplier.example/orders/{order}"},
	}}
}

func identify(t *testing.T, account string, p events.Proposed) (digest, id string) {
	t.Helper()
	digest, err := p.Effect.Digest()
	require.NoError(t, err)
	p.Digest = digest
	id, err = events.OrderID(account, p)
	require.NoError(t, err)
	return digest, id
}

func TestSpellingChangesNeitherDigestNorID(t *testing.T) {
	for _, raw := range []string{
		`{"quantity":6,"sku":"SKU-VANILLA"}`,
		"{ \"sku\": \"SKU-VANILLA\",\n\"quantity\": 6 }",
		`{"sku":"SKU\u002dVANILLA","quantity":6.0}`,
	} {
		p := sixTubs()
		p.Arguments, p.Note, p.Credential = canonical(t, raw), raw, raw
		digest, id := identify(t, "shop", p)
		assert.Equal(t, sixTubsDigest, digest)
		assert.Equal(t, sixTubsID, id)
	}
}

func TestEveryPartOfAnEffectChangesItsDigest(t *testing.T) {
	for name, change := range map[string]func(*events.Proposed){
		"tool":        func(p *events.Proposed) { p.Tool = "other" },
		"arguments":   func(p *events.Proposed) { p.Arguments = `{"quantity":"6","sku":"SKU-VANILLA"}` },
		"amount":      func(p *events.Proposed) { p.Amount++ },
		"currency":    func(p *events.Proposed) { p.Currency = "EUR" },
		"destination": func(p *events.Proposed) { p.Target.Destination = "other" },
		"protocol":    func(p *events.Proposed) { p.Target.Protocol = "http" },
		"url":         func(p *events.Proposed) { p.Target.URL += "/" },
	} {
		p := sixTubs()
		change(&p)
		digest, id := identify(t, "shop", p)
		assert.NotEqual(t, sixTubsDigest, digest, name)
		assert.NotEqual(t, sixTubsID, id, name)
	}
}

func TestWhoAsksAndWhyChangesOnlyTheID(t *testing.T) {
	for name, change := range map[string]func(*events.Proposed){
		"agent":      func(p *events.Proposed) { p.Agent = "other" },
		"work":       func(p *events.Proposed) { p.Work = "tuesday" },
		"call":       func(p *events.Proposed) { p.Call = "2" },
		"supersedes": func(p *events.Proposed) { p.Supersedes = sixTubsID },
		"boundary":   func(p *events.Proposed) { p.Agent, p.Work = "buyerm", "onday" },
	} {
		p := sixTubs()
		change(&p)
		digest, id := identify(t, "shop", p)
		assert.Equal(t, sixTubsDigest, digest, name)
		assert.NotEqual(t, sixTubsID, id, name)
	}
	_, id := identify(t, "another", sixTubs())
	assert.NotEqual(t, sixTubsID, id)
}

func TestADigestIsOfTheCanonicalForm(t *testing.T) {
	effect := events.Effect{Tool: "a<\u2028é\x7f", Arguments: `{"a":2.5,"b":"é"}`, Amount: 250, Currency: "USD"}
	want, err := effect.DigestOfCanonical()
	require.NoError(t, err)
	for _, effect.Arguments = range []events.JSON{effect.Arguments, `{"b":"\u00e9", "a":2.50}`} {
		got, err := effect.Digest()
		require.NoError(t, err)
		assert.Equal(t, want, got, effect.Arguments)
	}
}

func TestBothDigestsCoverTheSameMembers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		effect := rapid.Make[events.Effect]().Draw(t, "effect")
		effect.Arguments, effect.Amount = `{"a":[1]}`, effect.Amount%events.MaxAmount
		want, err := effect.Digest()
		require.NoError(t, err)
		got, err := effect.DigestOfCanonical()
		require.NoError(t, err)
		require.Equal(t, want, got)
	})
}
