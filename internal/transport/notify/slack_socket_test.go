package notify

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/stretchr/testify/require"
)

func TestASocketThatHasDiedInSilenceIsGivenUp(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Second)
	defer cancel()
	deaf := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if conn, err := websocket.Accept(w, r, nil); err == nil {
			context.AfterFunc(ctx, func() { _ = conn.CloseNow() })
		}
	}))
	defer deaf.Close()
	socket, _, err := websocket.Dial(ctx, deaf.URL, nil) //nolint:bodyclose // the library closes it
	require.NoError(t, err)
	socket.CloseRead(ctx)
	keepAlive(ctx, socket, 10*time.Millisecond)
	require.NoError(t, ctx.Err())
}
