package destination_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/send/destination"
	"github.com/countersign-ledger/countersign/internal/send/secrets"
	"github.com/countersign-ledger/countersign/projections"
)

func start(t *testing.T, handler http.HandlerFunc) (*destination.Sender, *projections.Order) {
	receiver := httptest.NewServer(handler)
	t.Cleanup(receiver.Close)
	sender := destination.NewSender("default", secrets.New("", "default"), nil)
	t.Cleanup(sender.Close)
	order := &projections.Order{ID: "0123", Proposed: &events.Proposed{}}
	order.Target = events.Target{Destination: "api", Protocol: events.ProtocolHTTP, URL: receiver.URL, Method: "POST", Encoding: "form"}
	return sender, order
}

func TestNoRequestIsRepeatedWhenAReusedConnectionBreaks(t *testing.T) {
	for _, method := range []string{"GET", "HEAD", "DELETE", "POST", "PUT"} {
		for _, arguments := range []events.JSON{`{}`, `{"a":1}`} {
			var requests atomic.Int32
			var connections [3]atomic.Value
			sender, order := start(t, func(_ http.ResponseWriter, r *http.Request) {
				n := requests.Add(1)
				if connections[n-1].Store(r.RemoteAddr); n == 2 {
					panic(http.ErrAbortHandler)
				}
			})
			order.Target.Method = method
			require.Equal(t, 200, sender.Send(t.Context(), order, arguments).Status)
			answer := sender.Send(t.Context(), order, arguments)
			assert.Contains(t, answer.Failure, "broke")
			assert.False(t, answer.NeverLeft)
			assert.EqualValues(t, 2, requests.Load(), "%s %s", method, arguments)
			if method == "POST" && arguments != `{}` {
				assert.Equal(t, connections[0].Load(), connections[1].Load(), "the connection was not reused")
			}
		}
	}
}

// stalled is past its deadline, but its timer has yet to fire.
type stalled struct{ context.Context }

func (stalled) Deadline() (time.Time, bool) { return time.Now().Add(-time.Second), true }

func TestASendPastItsDeadlineWritesNothing(t *testing.T) {
	var requests atomic.Int32
	sender, order := start(t, func(http.ResponseWriter, *http.Request) { requests.Add(1) })
	for _, arguments := range []events.JSON{`{"a":1}`, `{}`} {
		require.Equal(t, 200, sender.Send(t.Context(), order, arguments).Status)
		assert.True(t, sender.Send(stalled{t.Context()}, order, arguments).NeverLeft)
	}
	assert.EqualValues(t, 2, requests.Load())
}

func TestTheAddressKeepsItsEscapes(t *testing.T) {
	t.Setenv("KEY", "a&b")
	sender, order := start(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	order.Target.Method, order.Target.URL = "GET", order.Target.URL+"/café/a%2Fb/{order}?key=${KEY}"
	assert.Equal(t, "/caf%C3%A9/a%2Fb/0123?key=a%26b&n=1", string(sender.Send(t.Context(), order, `{"n":1}`).Body))
}

func TestAPinnedVersionTravelsAsOneEntityTag(t *testing.T) {
	sender, order := start(t, func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Header.Get("If-Match")) })
	order.Target.Protocol = events.ProtocolReceipt
	for version, want := range map[string]string{"7": `"7"`, "*": `"*"`, `"a"`: `"a"`, `W/"a"`: `W/"a"`, `"1", "2"`: "", "a\nb": ""} {
		order.Pin.Version = version
		answer := sender.Send(t.Context(), order, `{}`)
		assert.Equal(t, want, string(answer.Body))
		assert.Equal(t, want == "", answer.NeverLeft)
	}
}

func TestAnEndlessAnswerIsNotRead(t *testing.T) {
	sender, order := start(t, func(w http.ResponseWriter, _ *http.Request) {
		for err := error(nil); err == nil; {
			_, err = w.Write(make([]byte, 1<<16))
		}
	})
	answer := sender.Send(t.Context(), order, `{}`)
	assert.True(t, answer.TooLarge)
	assert.Empty(t, answer.Body)
}
