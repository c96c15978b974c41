package server_test

import (
	"context"
	"fmt"
	"iter"
	"log/slog"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/send/executor"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

const notesPolicy = "operators: [lucy]\ntools: {note: {}}\n"

func allocatedBy(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

// stall keeps the loop inside a read until release is called.
func (s *site) stall() (release func()) {
	stalled, release := context.WithCancel(s.t.Context())
	entered := make(chan struct{})
	go func() {
		_, _ = s.DefaultLedger().Read(s.t.Context(), func(*decide.State) error { close(entered); <-stalled.Done(); return nil })
	}()
	<-entered
	return release
}

func (s *site) callerOf(name string) *service.Caller {
	caller, err := s.CallerOf(s.t.Context(), s.Tokens[name].Token)
	require.NoError(s.t, err)
	return caller
}

func TestAPauseGoesBeforeCostlyProposalsAndTheirVerdictsStand(t *testing.T) {
	s := startSite(t, notesPolicy+`rules:
  - {name: repeats, effect: deny, when: 'args.lines.exists(a, args.lines.filter(b, b == a).size() > 1)'}
  - {name: late, effect: ask, when: 'now > timestamp("2200-01-01T00:00:00Z")'}
  - {name: rest, effect: allow}
`)
	var lines []string
	for i := range 80 {
		lines = append(lines, fmt.Sprint(i))
	}
	s.callerOf("buyer")
	l, release := s.DefaultLedger(), s.stall()
	var running sync.WaitGroup
	orders := make([]client.Order, 20)
	for i := range orders {
		running.Go(func() {
			var err error
			last := []string{"79", "80"}[i%2]
			orders[i], err = s.buyer.Propose(t.Context(), client.Intent{Work: fmt.Sprint(i), Tool: "note", Arguments: events.JSON(`{"lines":[` + strings.Join(lines, ",") + "," + last + `]}`)})
			assert.NoError(t, err)
		})
	}
	eventually(t, func() bool { return l.Queued() >= len(orders) })
	running.Go(func() { // with a token that has yet to be checked
		_, err := s.lucy.Pause(t.Context())
		assert.NoError(t, err)
	})
	eventually(t, func() bool { return l.Queued() > len(orders) })
	before := l.Head().Sequence
	var first []events.Event
	l.Watch(func(_ *decide.State, list []events.Event) {
		if l.Head().Sequence == before+1 {
			first = slices.DeleteFunc(slices.Clone(list), func(e events.Event) bool { return e.Type() != events.Proposed{}.Type() })
		}
	})
	release()
	running.Wait()
	assert.Less(t, len(first), len(orders), "no commit waits for all of them to be judged")
	for i, order := range orders {
		assert.Equal(t, []string{"repeats", "rest"}[i%2], order.Rule)
	}
	s.edit("name: rest", "name: others")
	page, err := s.lucy.Orders(t.Context(), client.OrderFilter{Status: "APPROVED"})
	require.NoError(t, err)
	require.Len(t, page.Orders, len(orders)/2)
	for _, order := range page.Orders {
		assert.Equal(t, "paused", order.Hold)
	}
	s.resume()
	_, err = s.buyer.Claim(t.Context(), orders[1].ID, client.ClaimRequest{
		ClaimToken: orders[1].ClaimToken, Attempt: "one", Work: orders[1].Work, Tool: "note", Arguments: orders[1].Arguments,
	})
	require.NoError(t, err)
	s.edit("name: others", "name: rest")
	revoked := s.revoke(orders[1])
	assert.True(t, revoked.Revoked)
}

func TestAPageOfRecordsCostsAPage(t *testing.T) {
	s := startSite(t, notesPolicy)
	for thousands := range 20 {
		_, err := s.DefaultLedger().Do(t.Context(), ledger.Command{Decide: func(*decide.State) (list []events.Event, _ error) {
			for i := range 1000 {
				list = append(list, events.RecordSet{Kind: "items", Name: fmt.Sprintf("%03d%02d", i, thousands), Value: "{}", By: "admin"})
			}
			return list, nil
		}})
		require.NoError(t, err)
	}
	s.put("other", "kind", "{}")
	admin := s.callerOf("admin")
	var names []string
	allocated := allocatedBy(func() {
		for page := (client.RecordPage{}); len(names) == 0 || page.Next != ""; {
			var err error
			page, err = admin.Records(t.Context(), "items", page.Next, 50)
			require.NoError(t, err)
			for _, record := range page.Records {
				names = append(names, record.Name)
			}
		}
	})
	assert.Len(t, names, 20_000)
	assert.IsIncreasing(t, names)
	assert.Less(t, allocated/400, uint64(200<<10), "for each page")
}

func objectsProposal(work, size int) string {
	return fmt.Sprintf(`{"work":"%d","tool":"note","arguments":{"items":[{}%s]}}`, work, strings.Repeat(",{}", size/3))
}

func TestAnOversizedBodyIsRefusedBeforeItIsBuilt(t *testing.T) {
	s := startSite(t, "operators: [lucy]\ntools: {note: {}, secret: {private: [items]}}\n")
	for _, body := range []string{objectsProposal(1, 900_000), objectsProposal(2, 250_000), strings.Replace(objectsProposal(3, 900_000), "note", "secret", 1)} {
		allocated := allocatedBy(func() {
			status, said := s.once("buyer", "POST", "/v1/orders", body)
			assert.Equal(t, 413, status, said[:min(len(said), 200)])
		})
		assert.Less(t, allocated, uint64(12<<20))
	}
	status, _ := s.once("buyer", "POST", "/v1/orders", objectsProposal(4, 128<<10-20))
	assert.Equal(t, 201, status, "the largest arguments fit in any shape")
}

func TestBodiesTakeTheRoomOfWhatTheyBecome(t *testing.T) {
	s := startSite(t, notesPolicy)
	s.callerOf("buyer")
	defer s.stall()()
	body := objectsProposal(1, 60_000)
	const sent, fit = 12, 4
	crowd := s.crowdOf(sent, rawRequest("POST /v1/orders", s.Tokens["buyer"].Token, len(body))+body)
	eventually(t, func() bool { return int(crowd.refused.Load())+s.DefaultLedger().Queued() >= sent })
	assert.GreaterOrEqual(t, crowd.refused.Load(), int64(sent-fit-1))
}

func TestARecordsChangeRetriesOnlyTheOrdersThatReadIt(t *testing.T) {
	s := startSite(t, `operators: [lucy]
automatic_limit: 10.00
ceiling: 100.00
destinations: {shop: {protocol: http, url: "http://127.0.0.1:9"}}
tools: {buy: {destination: shop, cost: {price: 'record("prices", args.item).price'}}}
rules: [{name: all, effect: allow}]
`, withoutExecutor)
	for i, item := range []string{"mug", "mug", "cup"} {
		s.put("prices", item, `{"price":"1.00"}`)
		s.propose(client.Intent{Work: fmt.Sprint(i), Tool: "buy", Arguments: events.JSON(`{"item":"` + item + `"}`)})
	}
	s.put("prices", "mug", `{"price":"2.00"}`)
	s.put("prices", "cup", `{"price":"2.00"}`)
	var started []func()
	sender := executor.NewStepped(t.Context(), executor.Config{Ledger: s.DefaultLedger(), Logger: slog.Default()}, "test", func(try func()) { started = append(started, try) })
	tries := func() int {
		started = nil
		sender.Tick()
		for _, try := range started {
			try()
		}
		return len(started)
	}
	require.Equal(t, 3, tries())
	s.put("prices", "plate", `{"price":"3.00"}`)
	assert.Equal(t, 0, tries())
	s.put("prices", "mug", `{"price":"3.00"}`)
	assert.Equal(t, 2, tries())
	require.NoError(t, s.Admin.DeleteRecord(t.Context(), "prices", "cup", ""))
	assert.Equal(t, 1, tries())
	s.put("prices", "cup", `{"price":"4.00"}`)
	assert.Equal(t, 1, tries(), "a missing record counts as read")
}

func TestTheLimitOnStreamsIsExact(t *testing.T) {
	s := startSite(t, notesPolicy)
	lucy := s.callerOf("lucy")
	ctx, end := context.WithCancel(t.Context())
	for range 256 {
		_, err := lucy.Events(ctx, "")
		require.NoError(t, err)
	}
	_, err := lucy.Events(t.Context(), "")
	require.Equal(t, refusal.TooMany, refusal.CodeOf(err))
	admin := s.callerOf("admin")
	for range 256 {
		_, err := admin.Events(ctx, "")
		require.NoError(t, err, "one token leaves room for another")
	}
	_, err = s.callerOf("buyer").Events(t.Context(), "")
	require.Equal(t, refusal.TooMany, refusal.CodeOf(err))
	end()
	eventually(t, func() bool { _, err := lucy.Events(t.Context(), ""); return err == nil })
}

func TestStreamsShareEachCommitAndOneThatFallsBehindMissesNothing(t *testing.T) {
	s := startSite(t, notesPolicy)
	open := func(name string) func() *service.Event {
		ctx, cancel := context.WithTimeout(t.Context(), patience)
		source, err := s.callerOf(name).Events(ctx, "")
		require.NoError(t, err)
		next, stop := iter.Pull2(source)
		t.Cleanup(func() { cancel(); stop() })
		return func() *service.Event {
			list, err, _ := next()
			require.NoError(t, err)
			require.Len(t, list, 1)
			return list[0]
		}
	}
	quick, slow, agent := open("lucy"), open("admin"), open("buyer")
	s.put("items", "first", "{}")
	assert.Same(t, quick(), slow())
	var heard []*service.Event
	for i := range 70 { // more than is kept
		s.put("items", fmt.Sprint(i), `{"text":"`+strings.Repeat("x", 127<<10)+`"}`)
		heard = append(heard, quick())
	}
	for i, want := range heard {
		got := slow()
		require.True(t, string(want.Encoded) == string(got.Encoded), "event %d is the same from the log", i)
		if i == 0 || i == len(heard)-1 {
			assert.Equal(t, i > 0, want == got)
		}
	}
	order := s.propose(client.Intent{Work: "own", Tool: "note", Arguments: "{}"})
	assert.Contains(t, string(agent().Data), order.ID)
}

func TestAnOperatorWhoseOwnRequestsFillTheirRoomAndRateCanStillStop(t *testing.T) {
	s := startInbox(t)
	order := s.propose(buying("first", 100))
	s.Config.Rate = 1 / time.Hour.Seconds()
	s.restartSmall(2000)
	s.crowdOf(40, rawRequest("GET /readyz", s.Tokens["lucy"].Token, 100)+"{").awaitRefused(t, 40-8)
	s.callerOf("lucy")
	status, _ := s.once("lucy", "GET", "/v1/budget", "")
	require.Equal(t, 429, status)
	for _, path := range []string{"/v1/pause", "/v1/orders/" + order.ID + "/revoke"} {
		status, said := s.once("lucy", "POST", path, "")
		assert.Equal(t, 200, status, said)
	}
}
