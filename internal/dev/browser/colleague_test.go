//go:build browser

package browser

import (
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// colleague enrols another operator, whom the policy lists beside lucy.
func (s *shop) colleague(name string) *client.Client {
	s.edit("operators: [lucy", "operators: [lucy, "+name)
	return s.Enrol(name, events.Operator)
}

// tabOf is a browser in which someone who is enrolled has signed in.
func (s *shop) tabOf(name string) *tab {
	b := openTab(s.t, s.URL())
	b.signIn(s.Tokens[name].Token)
	return b
}

// slow delays every answer that the tab gets. The server still has each request at once.
func (b *tab) slow(latency time.Duration) {
	_, err := chromedp.Call(b.ctx, network.EmulateNetworkConditionsByRule, network.EmulateNetworkConditionsByRuleParams{
		MatchedNetworkConditions: []*network.Conditions{{Latency: float64(latency.Milliseconds()), DownloadThroughput: -1, UploadThroughput: -1}},
	})
	require.NoError(b.t, err)
}

// clickAt is one click of a series: 1 for a first, and 2 for the second of a double click.
func (b *tab) clickAt(at point, count int64) {
	b.t.Helper()
	for _, kind := range []input.DispatchMouseEventType{input.DispatchMouseEventTypeMousePressed, input.DispatchMouseEventTypeMouseReleased} {
		_, err := chromedp.Call(b.ctx, input.DispatchMouseEvent, input.DispatchMouseEventParams{Type: kind, X: at.X, Y: at.Y, Button: "left", ClickCount: count})
		require.NoError(b.t, err)
	}
}

// doubleClick presses a button twice at once. On a slow tab both clicks land on the same page.
func (b *tab) doubleClick(name string) {
	b.t.Helper()
	at := b.locate(named(buttons, name))
	b.clickAt(at, 1)
	b.clickAt(at, 2)
}

// pressTwice presses a button, and the same spot again once the answer is on screen.
func (b *tab) pressTwice(name string) {
	b.t.Helper()
	at := b.locate(named(buttons, name))
	b.followAt(at)
	b.clickAt(at, 2)
}
