package cli

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

var (
	misleading = "ok\x1b[2K\u202e\u200b\r\n" + strings.Repeat(" ", 200) + strings.Repeat("抹茶 👩‍🍳 ", 20) + "END"
	ownColour  = regexp.MustCompile("\x1b\\[\\d+m")
)

func assertFitsAndHidesNothing(t *testing.T, shown text, width int) {
	t.Helper()
	for line := range strings.SplitSeq(ownColour.ReplaceAllString(string(shown), ""), "\n") {
		assert.Equal(t, line, safetext.Lines(line))
		assert.LessOrEqual(t, safetext.Width(line), width, line)
	}
}

func TestOrdersFitAnyTerminalAndMarkEachCut(t *testing.T) {
	now := time.Now()
	page := client.OrderPage{Orders: []client.Order{
		{ID: strings.Repeat("a", 32), Status: events.StatusApproved, Amount: "1234.50", Currency: "USD", CreatedAt: now.Add(-3 * time.Hour),
			Agent: misleading, Work: misleading, Description: misleading, Hold: "stale", HoldDetail: misleading},
		{ID: strings.Repeat("b", 32), Status: events.StatusDraft, Amount: "2.00", Currency: "USD", CreatedAt: now, Description: "抹茶 👩‍🍳 שלום"},
	}}
	for width := 42; width <= 160; width++ {
		shown := orderList(page, screen{width, true}, now)
		assertFitsAndHidesNothing(t, shown, width)
		assert.Regexp(t, `aaaaaaaaaaaa +3h +\S+APPROVED\S+ +1234.50 USD(?s:.*)…\nbbbb.*(\n  )?抹茶 👩‍🍳 שלום\n`, shown)
	}
	assert.NotContains(t, orderList(page, screen{width: 80}, now), "\x1b")
	assert.NotContains(t, orderList(page, screen{}, now), "…")
}

func TestAnEventIsToldWholeAndCannotPassForTwo(t *testing.T) {
	data, err := json.Marshal(events.Declined{Order: strings.Repeat("a", 32), By: "lucy", Reason: misleading})
	require.NoError(t, err)
	for _, eventType := range []string{events.Declined{}.Type(), "from_a_later_release"} {
		for _, width := range []int{30, 80} {
			shown := new(watcher).tell(client.Event{Type: eventType, Data: events.JSON(data)}, screen{width, true})
			assertFitsAndHidesNothing(t, shown, width)
			assert.Contains(t, shown, "END")
			assert.NotRegexp(t, `\n\S`, shown)
		}
	}
}
