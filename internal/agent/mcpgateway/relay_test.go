//nolint:staticcheck // Roots, sampling and logging are deprecated, but servers use them.
package mcpgateway_test

import (
	"context"
	"errors"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

// chat uses all that a server may send its client during a call.
func chat(ctx context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	roots, rootsErr := r.Session.ListRoots(ctx, nil)
	sample, sampleErr := r.Session.CreateMessage(ctx, &mcp.CreateMessageParams{})
	answer, answerErr := r.Session.Elicit(ctx, question)
	if err := errors.Join(rootsErr, sampleErr, answerErr,
		r.Session.Log(ctx, &mcp.LoggingMessageParams{Level: "error", Data: "logged"}),
		r.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Progress: 1, Message: "halfway"}),
	); err != nil {
		return nil, err
	}
	return says(roots.Roots[0].URI + " " + sample.Model + " " + answer.Action), nil
}

func accept(context.Context, *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
	return &mcp.ElicitResult{Action: "accept"}, nil
}

func TestAllElsePassesThroughBothWays(t *testing.T) {
	for name, how := range map[string]struct{ listen, remote bool }{
		"stdio to stdio": {}, "stdio to http": {remote: true}, "http to stdio": {listen: true}, "http to http": {true, true},
	} {
		t.Run(name, func(t *testing.T) {
			r := route{newWorld(t), how.listen, withSessions}
			if how.remote {
				r.useHTTP(false)
			}
			heard := make(chan any, 10)
			m := r.connect(patient, &mcp.ClientOptions{
				ElicitationHandler: accept,
				CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
					return &mcp.CreateMessageResult{Model: "sampled", Content: &mcp.TextContent{}}, nil
				},
				LoggingMessageHandler:       func(_ context.Context, r *mcp.LoggingMessageRequest) { heard <- r.Params.Data },
				ProgressNotificationHandler: func(_ context.Context, r *mcp.ProgressNotificationClientRequest) { heard <- r.Params.Message },
				ToolListChangedHandler:      func(context.Context, *mcp.ToolListChangedRequest) { heard <- "changed" },
			})
			require.Equal(t, "upstream", m.InitializeResult().ServerInfo.Name)
			require.Equal(t, "hello", must(m.GetPrompt(r.ctx, &mcp.GetPromptParams{Name: "greet"})).Description)
			require.Equal(t, "noted", must(m.ReadResource(r.ctx, &mcp.ReadResourceParams{URI: "note:1"})).Contents[0].Text)
			completed := must(m.Complete(r.ctx, &mcp.CompleteParams{Ref: &mcp.CompleteReference{Type: "ref/prompt", Name: "greet"}, Argument: mcp.CompleteParamsArgument{Name: "a"}}))
			require.Equal(t, []string{"completed"}, completed.Completion.Values)
			require.NoError(t, m.SetLoggingLevel(r.ctx, &mcp.SetLoggingLevelParams{Level: "info"}))
			require.Empty(t, r.orders(""))

			require.Equal(t, "file:///root sampled accept", m.call("chatty", `{}`))
			require.ElementsMatch(t, []any{"logged", "halfway", "changed"}, []any{receive(r.world, heard), receive(r.world, heard), receive(r.world, heard)})
		})
	}
}

func TestACallThatAsksForInputGoesOnOnceUnderItsClaim(t *testing.T) {
	r := route{newWorld(t), false, sessionless}
	require.Equal(t, "asked accept", r.connect(patient, &mcp.ClientOptions{ElicitationHandler: accept}).call("confirm", `{}`))
	require.Len(t, r.orders(""), 1)

	m := r.connect(patient, &mcp.ClientOptions{ElicitationHandler: accept, MultiRoundTrip: &mcp.MultiRoundTripOptions{Disabled: true}})
	begin := func() string { return must(m.CallTool(r.ctx, &mcp.CallToolParams{Name: "confirm"})).RequestState }
	resume := func(tool, state string) string {
		params := &mcp.CallToolParams{Name: tool, RequestState: state, InputResponses: mcp.InputResponseMap{"q": &mcp.ElicitResult{Action: "accept"}}}
		return must(m.CallTool(r.ctx, params)).Content[0].(*mcp.TextContent).Text
	}
	state := begin()
	require.Contains(t, resume("write", state), "Not run")
	require.Contains(t, resume("confirm", "asked"), "Not run")
	require.Equal(t, "asked accept", resume("confirm", state))
	require.Contains(t, resume("confirm", state), "Not run")
	require.Len(t, r.orders("CONFIRMED"), 2)

	state = begin()
	must(r.admin.Revoke(r.ctx, r.await("SENDING", 1)[0].ID, client.ReasonRequest{}))
	require.Contains(t, resume("confirm", state), "Not finished")
	begin()
	require.NoError(t, m.Close())
	r.await("UNKNOWN", 2)
	require.Len(t, r.ran(), 6)
}
