package broker

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheEmbeddedBrokerSyncsEveryWriteAndOpensNoPort(t *testing.T) {
	e, err := Embed(t.TempDir(), "", slog.New(slog.DiscardHandler))
	require.NoError(t, err)
	defer e.Close()
	assert.True(t, e.server.JetStreamConfig().SyncAlways)
	assert.EqualValues(t, maxStoreBytes, e.server.JetStreamConfig().MaxStore)
	assert.Nil(t, e.server.Addr())
}
