package simulation

import (
	"context"
	"maps"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// vault keeps private values by handle, and never loses one.
type vault map[string]map[string]events.JSON

func keyedHash(value events.JSON) string { return events.Hash([]byte("key" + value)) }

func (v vault) Reveal(_ context.Context, order *projections.Order) (events.JSON, error) {
	arguments := decoded[map[string]events.JSON](order.Arguments)
	maps.Copy(arguments, v[order.Vault])
	return events.Canonical(must(json.Marshal(arguments)))
}
