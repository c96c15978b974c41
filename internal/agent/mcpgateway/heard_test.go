package mcpgateway_test

import (
	"context"
	"io"
	"net"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"
)

// brokenOutput fails every write, and says when one is tried.
type brokenOutput chan string

func (b brokenOutput) Write(line []byte) (int, error) {
	b <- string(line)
	return 0, io.ErrClosedPipe
}

func (brokenOutput) Close() error { return nil }

func TestAnOutcomeThatCannotBeWrittenStaysUnheard(t *testing.T) {
	w := newWorld(t)
	up := w.fakeUpstream()
	near, far := net.Pipe()
	output, ended := make(brokenOutput, 1), make(chan struct{})
	w.background(func(ctx context.Context) error {
		defer close(ended)
		return w.gateway(patient).Serve(ctx, &mcp.IOTransport{Reader: far, Writer: output})
	})
	buy := request("tools/call", `{"name":"buy"}`)
	wire{conn: near}.send(buy)
	up.next()
	up.send(answer(`{}`))
	require.Contains(t, receive(w, output), "result")
	require.NoError(t, near.Close())
	receive(w, ended)
	first := w.await("CONFIRMED", 1)[0]
	require.True(t, first.Unheard)

	down, up := w.bothWires()
	down.send(buy)
	require.Contains(t, down.next(), first.ID)
	require.Empty(t, up.lines)
	require.Len(t, w.orders(""), 1)
}
