package server_test

import (
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/testharness"
)

const inboxPolicy = `ceiling: 100.00
operators: [lucy, omar]
budgets: [{name: daily, per: agent, period: day, zone: Asia/Kathmandu, limit: 50.00}]
rules: [{name: large, effect: ask, over: 20.00, approvers: 2}]
destinations: {supplier: {protocol: receipt, url: "%s/orders/{order}"}}
tools:
  buy: {destination: supplier, cost: {price_minor: args.cents}, key: tool}
  write: {private: [content]}
`

func startInbox(t testing.TB) *shopSite {
	supplier := testharness.StartSupplier(t)
	return &shopSite{site: startSite(t, fmt.Sprintf(inboxPolicy, supplier.URL())), supplier: supplier}
}

func (s *site) inboxOf(name string) *service.Caller {
	caller, err := s.CallerOf(s.t.Context(), s.Tokens[name].Token)
	require.NoError(s.t, err)
	return caller
}

func buying(work string, cents int) client.Intent {
	return client.Intent{Work: work, Tool: "buy", Arguments: events.JSON(fmt.Sprintf(`{"cents":%d}`, cents))}
}

func (s *site) waitingPage(name string, query service.WaitingQuery) (service.Waiting, error) {
	me, err := s.inboxOf(name).Identity(s.t.Context())
	if err != nil {
		return service.Waiting{}, err
	}
	return s.inboxOf(name).Waiting(s.t.Context(), me, query)
}

func (s *site) waitingFor(name string) (list []string) {
	waiting, err := s.waitingPage(name, service.WaitingQuery{Show: service.ShowToDecide})
	require.NoError(s.t, err)
	for _, item := range waiting.Items {
		list = append(list, item.Work+" "+item.Wants)
	}
	return list
}

func TestWhatWaitsComesMostUrgentFirstForEachPerson(t *testing.T) {
	s := startInbox(t)
	s.Enrol("omar", events.Operator)
	s.Enrol("ada", events.Auditor)
	half := s.propose(buying("half", 2100))
	s.Clock.Advance(time.Second)
	s.propose(buying("dear", 6000))
	s.Clock.Advance(time.Second)
	s.propose(buying("plain", 100))
	s.supplier.SetFaults(testharness.Faults{Ignore: true, NoLookup: true})
	s.await(s.approve(s.propose(buying("lost", 200))), events.StatusUnknown)
	s.pause()
	s.approve(s.propose(buying("lapsed", 300)))
	s.Clock.Advance(2 * time.Hour)
	s.approve(s.propose(buying("paused", 400)))
	s.approve(half)

	assert.Equal(t, []string{"lost resolve", "lapsed reapprove", "dear review", "plain approve", "half others"}, s.waitingFor("lucy"))
	assert.Equal(t, []string{"lost resolve", "lapsed reapprove", "half approve", "dear review", "plain approve"}, s.waitingFor("omar"))
	assert.Equal(t, []string{"lost others", "lapsed others", "half others", "dear others", "plain others"}, s.waitingFor("ada"))
	identity, err := s.inboxOf("lucy").Identity(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []any{"default", "lucy", events.Operator, true, true, "lucy", 5, 1},
		[]any{identity.Account, identity.Name, identity.Role, identity.Decides, identity.Paused, identity.Pause.By, identity.Waiting, identity.Alarms})
	reserved, err := s.inboxOf("lucy").Reservations(t.Context(), 1)
	require.NoError(t, err)
	require.Len(t, reserved.Items, 3)
	assert.Equal(t, "lost paused", reserved.Items[0].Work+" "+reserved.Items[2].Work)
	_, err = s.waitingPage("buyer", service.WaitingQuery{Page: 1})
	assert.ErrorContains(t, err, "role agent cannot")
}

func TestWaitingIsPagedAndRevealsPrivateValuesToOperatorsOnly(t *testing.T) {
	s := startInbox(t)
	s.Enrol("ada", events.Auditor)
	for i := range 26 {
		s.propose(client.Intent{Work: strconv.Itoa(i), Tool: "write", Arguments: `{"content":"a secret"}`})
	}
	for asked, want := range map[int][2]int{-1: {1, 25}, 2: {2, 1}, 1 << 62: {2, 1}} {
		page, err := s.waitingPage("lucy", service.WaitingQuery{Page: asked})
		require.NoError(t, err)
		assert.Equal(t, [4]int{want[0], want[1], 2, 26}, [4]int{page.Page, len(page.Items), page.Pages, page.Total})
		assert.Contains(t, page.Items[0].Arguments, "a secret")
	}
	page, err := s.waitingPage("ada", service.WaitingQuery{Page: 2})
	require.NoError(t, err)
	assert.NotContains(t, fmt.Sprint(page), "a secret")
}

func TestADetailHasImpactsTheReplacedOrderAndHistory(t *testing.T) {
	s := startInbox(t)
	s.await(s.approve(s.propose(buying("past", 1000))), events.StatusConfirmed)
	s.pause()
	old, order := s.propose(buying("now", 500)), s.propose(buying("now", 1500))
	impacts := []service.Impact{
		{Limit: "100.00", Before: "10.00", After: "25.00", Free: "75.00", BeforeShare: 0.1, AfterShare: 0.25},
		{Name: "daily", Period: "day", Subject: "buyer", Limit: "50.00", Before: "10.00", After: "25.00", Free: "25.00", BeforeShare: 0.2, AfterShare: 0.5},
	}
	for range 2 { // as a draft, and with its money reserved
		detail, err := s.inboxOf("lucy").Detail(t.Context(), order.ID)
		require.NoError(t, err)
		assert.Equal(t, impacts, detail.Impacts)
		assert.Equal(t, old.ID, detail.Replaced.ID)
		s.approve(order)
	}
	s.resume()
	s.await(order, events.StatusConfirmed)
	detail, err := s.inboxOf("lucy").Detail(t.Context(), order.ID)
	require.NoError(t, err)
	var types []string
	for _, step := range detail.History {
		types = append(types, step.Type)
	}
	assert.Equal(t, s.history(order), types)
	assert.Equal(t, "15.00 USD was reserved.", detail.History[2].Sentence)
	assert.Empty(t, detail.Impacts)
}

func TestALongHistoryMarksWhatItLeavesOut(t *testing.T) {
	s := startInbox(t)
	s.pause()
	order := s.propose(buying("often", 100))
	for range 60 {
		s.approve(order)
	}
	s.revoke(order)
	detail, err := s.inboxOf("lucy").Detail(t.Context(), order.ID)
	require.NoError(t, err)
	require.Len(t, detail.History, 53)
	assert.Contains(t, detail.History[26].Sentence, "12 more")
	assert.Equal(t, "released", detail.History[52].Type)
}

func TestSpendingFallsOnTheLocalDayOfSettlingEvenWhenAdjustedLater(t *testing.T) {
	s := startInbox(t)
	s.Clock.Advance(s.budget().Budgets[0].ResetsAt.Add(24*time.Hour - 5*time.Minute).Sub(s.Clock.Now()))
	late := s.await(s.approve(s.propose(buying("late", 1000))), events.StatusConfirmed)
	s.Clock.Advance(6 * time.Minute)
	s.await(s.approve(s.propose(buying("early", 2000))), events.StatusConfirmed)
	_, err := s.lucy.Adjust(t.Context(), late.ID, client.AdjustRequest{Amount: "5.00", Evidence: "a refund"})
	require.NoError(t, err)

	spending, err := s.inboxOf("lucy").Spending(t.Context(), 3)
	require.NoError(t, err)
	days := []string{spending.Zone}
	for _, day := range spending.Days {
		days = append(days, fmt.Sprint(day.Amount, " ", day.Share, day.Orders))
	}
	assert.Equal(t, []string{"Asia/Kathmandu", "0.00 0 0", "5.00 0.25 1", "20.00 1 1"}, days)
}

func TestSearchFindsEveryWordWhateverItsCaseAndAccentsAndShowsAnAgentOnlyItsOwn(t *testing.T) {
	s := startInbox(t)
	order := s.propose(client.Intent{Work: "Été", Tool: "write", Arguments: `{"content":"hidden","name":"ΟΔΟΣ \"5\" 100%"}`})
	s.propose(buying("other", 100))
	for text, found := range map[string]int{"éTÉ": 1, "οδος": 1, `"5"`: 1, "%": 1, order.ID[3:20]: 1, "1_0": 0, "100% ete  ΟΔΌΣ": 1, "ete write": 1, "ete other": 0, order.ID[:8] + " ete": 1, order.ID[:7] + " ete": 0, " ": 2, "eteete": 0,
		"hidden": 0, "\x00": 0, "' OR 1": 0} {
		page, err := s.lucy.Orders(t.Context(), client.OrderFilter{Search: text})
		require.NoError(t, err)
		assert.Len(t, page.Orders, found, text)
	}
	page, err := s.Enrol("rival", events.Agent).Orders(t.Context(), client.OrderFilter{Search: "été"})
	require.NoError(t, err)
	assert.Empty(t, page.Orders)
}

func TestChangedReturnsAtTheNextCommitOrWhenPatienceEnds(t *testing.T) {
	s := startInbox(t)
	lucy, before := s.inboxOf("lucy"), s.budget().Sequence
	same, err := lucy.Changed(t.Context(), before, time.Millisecond)
	require.NoError(t, err)
	assert.Equal(t, before, same)

	var waiting sync.WaitGroup
	waiting.Go(func() {
		after, err := lucy.Changed(t.Context(), before, time.Hour)
		assert.NoError(t, err)
		assert.Greater(t, after, before)
	})
	s.put("products", "one", "{}")
	waiting.Wait()
	kinds, err := lucy.RecordKinds(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []string{"products"}, kinds)
}

func TestLinksAndAlarmsAreForPeople(t *testing.T) {
	s := startInbox(t)
	login, err := s.lucy.Login(t.Context())
	require.NoError(t, err)
	assert.Contains(t, login.URL, s.InboxURL()+"login?code=")
	alarms, err := s.lucy.Alarms(t.Context())
	require.NoError(t, err)
	assert.Empty(t, alarms.Alarms)
	_, err = s.buyer.Login(t.Context())
	refusedWith(t, "forbidden", err)
	_, err = s.buyer.Alarms(t.Context())
	refusedWith(t, "forbidden", err)
}

// BenchmarkWaitingAfterARestart reads the first of 400 pages with nothing cached.
func BenchmarkWaitingAfterARestart(b *testing.B) {
	s := startInbox(b)
	var proposing sync.WaitGroup
	for worker := range 50 {
		proposing.Go(func() {
			for i := range 200 {
				_, err := s.buyer.Propose(b.Context(), buying(fmt.Sprint(worker, "-", i), 100))
				assert.NoError(b, err)
			}
		})
	}
	proposing.Wait()
	require.NoError(b, s.Close())
	s.Launch()
	lucy, slowest := s.inboxOf("lucy"), time.Duration(0)
	for b.Loop() {
		began := time.Now()
		me, err := lucy.Identity(b.Context())
		require.NoError(b, err)
		page, err := lucy.Waiting(b.Context(), me, service.WaitingQuery{Page: 1})
		require.NoError(b, err)
		require.Equal(b, 10_000, page.Total)
		slowest = max(slowest, time.Since(began))
	}
	b.ReportMetric(float64(slowest.Microseconds())/1000, "slowest-ms")
}
