package mcpgateway

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/stretchr/testify/require"
)

// FuzzFrame holds that a lax server reads an accepted call as the gateway does.
func FuzzFrame(f *testing.F) {
	for _, params := range []string{
		`{"name":"t","arguments":{"a":1.0},"_meta":{"progressToken":1}}`, `{"name":"t","Name":"u"}`, `{"name":"t","arguments":{"a":1,"A":2}}`,
		`{"name":"t","arguments":null}`, `{"requestId":9007199254740993}`, `[]`,
	} {
		f.Add([]byte(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":` + params + `}`))
	}
	f.Fuzz(func(t *testing.T, frame []byte) {
		message, _ := jsonrpc.DecodeMessage(frame)
		request, ok := message.(*jsonrpc.Request)
		if !ok {
			return
		}
		cancelledID(request)
		progressToken(request)
		call, err := readCall(request)
		if err != nil {
			return
		}
		require.True(t, resemblesToolCall(request.Method))
		arguments, err := call.canonicalArguments(nil)
		if err != nil {
			return
		}
		var lax struct {
			Name      string
			Arguments map[string]any
		}
		lax.Arguments = map[string]any{}
		require.NoError(t, json.Unmarshal(request.Params, &lax))
		require.Equal(t, call.Name, lax.Name)
		var approved map[string]any
		require.NoError(t, json.Unmarshal([]byte(arguments), &approved))
		if len(approved)+len(lax.Arguments) > 0 {
			require.Equal(t, approved, lax.Arguments)
		}
	})
}
