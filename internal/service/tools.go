package service

import (
	"context"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// Tools lists the policy's tools, and where each is sent.
func (c *Caller) Tools(ctx context.Context) (list client.ToolList, err error) {
	rules, err := get(ctx, c, decide.ToReadOrders, func(s *decide.State) *policy.Policy { return s.Rules })
	if err != nil {
		return list, err
	}
	for _, route := range rules.ToolRoutes() {
		list.Tools = append(list.Tools, client.Tool(route))
	}
	return list, nil
}
