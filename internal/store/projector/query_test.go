package projector_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/projector"
	"github.com/countersign-ledger/countersign/projections"
)

func TestEveryMixOfFiltersPagesThroughItsMatches(t *testing.T) {
	b := newBook(t)
	b.fill(60)
	views, _ := b.start()
	all, pages := b.list(views, projector.Query{})
	require.Equal(t, 2, pages)
	for _, statuses := range [][]events.Status{nil, {"DRAFT"}, {"UNKNOWN", "DRAFT", "UNKNOWN"}, {"CONFIRMED", "DRAFT"}} {
		for mix := range 32 {
			pick := func(bit int, value string) string { return strings.Repeat(value, mix>>bit&1) }
			q := projector.Query{Statuses: statuses, Limit: 2, Agent: pick(0, "agent-0"), Work: pick(1, "work-0"), Tool: pick(2, "tool-0"), IDPrefix: pick(3, idOf(0)[:1]), Search: pick(4, "TOOL-0")}
			want := slices.DeleteFunc(slices.Clone(all), func(o *projections.Order) bool { return !matches(q, o) })
			got, pages := b.list(views, q)
			require.NotEmpty(t, want)
			require.Equal(t, idsOf(want), idsOf(got), "%+v", q)
			require.Equal(t, (len(want)+1)/2, pages, "%+v", q)
		}
	}
}

func matches(q projector.Query, o *projections.Order) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(q.Agent, o.Agent) && is(q.Work, o.Work) && is(q.Tool, o.Tool) && strings.HasPrefix(o.ID, q.IDPrefix) && is(strings.ToLower(q.Search), o.Tool) &&
		(q.Statuses == nil || slices.Contains(q.Statuses, o.Status))
}

func TestFiltersAreText(t *testing.T) {
	b := newBook(t)
	b.fill(5)
	views, _ := b.start()
	for _, text := range []string{"%", "_", "*", "' OR 1=1 --", "\x00", "work-0\x00", "\xff"} {
		for _, q := range []projector.Query{{Agent: text}, {Work: text}, {Tool: text}, {IDPrefix: text}, {Statuses: []events.Status{events.Status(text)}}} {
			orders, _ := b.list(views, q)
			require.Empty(t, orders, "%+v", q)
		}
	}
}

func TestASearchReadsPastANul(t *testing.T) {
	b := newBook(t)
	order := proposal(0)
	order.Description = "before\x00after"
	b.commit(order)
	views, _ := b.start()
	found, _ := b.list(views, projector.Query{Search: "after tool-0"})
	require.Len(t, found, 1)
}

func TestACursorOutlivesNewOrdersAndARebuild(t *testing.T) {
	b := newBook(t)
	b.fill(6)
	views, stop := b.start()
	_, cursor, err := views.Orders(b.ctx, b.chain.Sequence, projector.Query{Limit: 4})
	require.NoError(t, err)
	stop()
	require.NoError(t, os.Remove(b.path))
	b.fill(3)
	views, _ = b.start()
	rest, _ := b.list(views, projector.Query{Cursor: cursor})
	require.Equal(t, []string{idOf(1), idOf(0)}, idsOf(rest))

	for _, bad := range []string{"7", "p", "cA", "cAA", "cAE", cursor + "AA", "' OR 1", strings.Repeat("_", 999)} {
		_, _, err := views.Orders(b.ctx, 0, projector.Query{Cursor: bad})
		require.Equal(t, refusal.InvalidRequest, refusal.CodeOf(err), bad)
	}
}

func TestLargeOrdersShortenPagesAndOutgrowTheCache(t *testing.T) {
	b := newBook(t)
	views, _ := b.start()
	var expiries []events.Event
	for n := range 28 {
		large := proposal(n)
		large.Note = strings.Repeat("x", 700<<10)
		b.commit(large)
		expiries = append(expiries, events.Expired{Order: large.Order})
	}
	page, next, err := views.Orders(b.ctx, b.chain.Sequence, projector.Query{})
	require.NoError(t, err)
	require.Len(t, page, 3)
	require.NotEmpty(t, next)
	b.commit(expiries...)
	expired, _ := b.list(views, projector.Query{Statuses: []events.Status{events.StatusExpired}})
	require.Equal(t, b.ids, idsOf(expired))
}
