package events_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
)

var moved = events.FormatMoved{From: 1, To: 2}

func inFormat1(m events.Message) events.Message { return rewrite(m, `"format":2`, `"format":1`) }

func openedInFormat1(t *testing.T) events.Chain {
	chain := events.Chain{Account: "shop"}
	commit, err := chain.Read(inFormat1(opening(t, chain, key)))
	require.NoError(t, err)
	require.Equal(t, 1, commit.Format)
	return chain
}

func TestALogMovesToTheNewFormatOnce(t *testing.T) {
	assert.Empty(t, events.Chain{}.Move())
	assert.Empty(t, opened(t).Move())
	chain := openedInFormat1(t)
	_, err := chain.Read(inFormat1(seal(t, following(chain), key, paused)))
	require.NoError(t, err)
	require.Equal(t, []events.Event{moved}, chain.Move())
	assert.Equal(t, chain.Move(), events.Chain{Hash: chain.Hash}.Move(), "a chain that was stored with no format")

	commit, err := chain.Read(seal(t, following(chain), key, moved, paused))
	require.NoError(t, err)
	assert.Equal(t, 2, commit.Format)
	assert.Empty(t, chain.Move())
	requireStop(t, chain, inFormat1(seal(t, following(chain), key, paused)), "has format 1, but the log has moved to format 2")
	requireStop(t, chain, seal(t, following(chain), key, moved), "where there is none")
}

func TestTheMoveMustBeLogged(t *testing.T) {
	chain := openedInFormat1(t)
	for _, list := range [][]events.Event{{}, {paused}, {paused, moved}, {events.FormatMoved{From: 1, To: 3}}, {sixTubs()}} {
		requireStop(t, chain, seal(t, following(chain), key, list...), "does not begin with the log's move")
	}
	requireStop(t, chain, seal(t, following(chain), key, moved, moved), "where there is none")
	requireStop(t, chain, inFormat1(seal(t, following(chain), key, moved)), "format 1 has no format_moved event")
}
