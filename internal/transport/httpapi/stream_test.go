package httpapi_test

import (
	"bufio"
	"io"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

// follow returns once the stream's headers have come.
func (s *shop) follow(t *testing.T, who, lastID string) *bufio.Reader {
	t.Helper()
	response, err := patient.Do(s.request(t, who, "GET /v1/events", nil, "Last-Event-ID", lastID))
	require.NoError(t, err)
	t.Cleanup(func() { _ = response.Body.Close() })
	require.Equal(t, 200, response.StatusCode)
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	return bufio.NewReader(response.Body)
}

func (s *shop) nextEvent(t *testing.T, stream *bufio.Reader) client.Event {
	t.Helper()
	fields := map[string]string{}
	for fields["data"] == "" {
		line, err := stream.ReadString('\n')
		require.NoError(t, err)
		name, value, _ := strings.Cut(strings.TrimSpace(line), ": ")
		fields[name] = value
	}
	data := []byte(fields["data"])
	require.NoError(t, s.contract.schema(t, "components", "schemas", "Event").Validate(parse(t, data)))
	event := as[client.Event](t, reply{body: data})
	require.Equal(t, event.ID, fields["id"])
	require.Equal(t, event.Type, fields["event"])
	return event
}

func TestEvents(t *testing.T) {
	s := openShop(t)
	live := s.follow(t, "auditor", "")
	s.call(t, "operator", "POST /v1/pause", "").is(t, 200)
	s.call(t, "operator", "POST /v1/resume", "").is(t, 200)
	paused, resumed := s.nextEvent(t, live), s.nextEvent(t, live)
	assert.Equal(t, []string{"paused", "resumed"}, []string{paused.Type, resumed.Type})

	assert.Equal(t, resumed, s.nextEvent(t, s.follow(t, "operator", paused.ID)))
	whole := s.follow(t, "operator", "0")
	assert.Equal(t, "opened", s.nextEvent(t, whole).Type)
	s.call(t, "operator", "GET /v1/events", "", "Last-Event-ID", "yesterday").refused(t, 400, "invalid_request")

	s.call(t, "admin", "DELETE /v1/tokens?name=auditor", "").is(t, 200)
	_, err := io.Copy(io.Discard, live)
	require.NoError(t, err, "revoking the credential ends its stream")

	require.NoError(t, s.stop())
	_, err = io.Copy(io.Discard, whole)
	require.NoError(t, err, "stopping the server ends the others")
}
