package notify_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

func TestAChatHearsOfStraysOnceAnHour(t *testing.T) {
	slack, broker := refusing(t, "SLACK", "\x00", 0, ""), testharness.StartBroker(t)
	s := open(t, `notify: [{slack: "${SLACK}"}]`, func(c *server.Config) {
		c.NATS, c.KeyFile = broker.URL(), filepath.Join(t.TempDir(), "key")
		must(server.NewKey(c.KeyFile))
	})
	conn := must(nats.Connect(broker.URL()))
	defer conn.Close()
	alarmsAfter := func(strays int) int {
		for range strays {
			must(conn.Request("countersign.log.default", []byte("hello"), time.Minute))
		}
		later := s.propose("note", `{}`)
		s.await(func() bool { return slack.place(later) >= 0 })
		slack.mu.Lock()
		defer slack.mu.Unlock()
		return strings.Count(strings.Join(slack.taken, ""), "Something else published")
	}
	assert.Zero(t, alarmsAfter(0))
	each := alarmsAfter(1)
	assert.Positive(t, each)
	assert.Equal(t, each, alarmsAfter(5))
	s.Clock.Advance(time.Hour)
	assert.Equal(t, 2*each, alarmsAfter(5))
}
