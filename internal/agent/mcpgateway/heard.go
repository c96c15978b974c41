package mcpgateway

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/countersign-ledger/countersign/client"
)

// tells notes the order whose outcome a request's answer will carry.
func (r *request) tells(order client.Order) {
	if order.Unheard {
		r.unheard = order.ID
	}
}

// passOn gives the client an outcome, and only then says that it was heard. If
// the write fails, or the gateway dies in between, the same call is given it again.
func (s *session) passOn(r *request, response *jsonrpc.Response) {
	told := make(chan struct{})
	s.telling.Store(r.key, told)
	defer close(told)
	defer s.telling.CompareAndDelete(r.key, told)
	if !s.toClient(response) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(s.ctx), reportTimeout)
	defer cancel()
	if _, err := s.config.API.Heard(ctx, r.unheard); err != nil {
		s.config.Log.Warn("the service was not told that an outcome was heard, so the same call will be given it again", "order", r.unheard, "error", err)
	}
}

// awaitHeard lets a client that has an outcome make the same call again at once, as a new order.
func (g *Gateway) awaitHeard(ctx context.Context, key string) {
	if told, found := g.telling.Load(key); found {
		select {
		case <-told.(chan struct{}):
		case <-ctx.Done():
		}
	}
}
