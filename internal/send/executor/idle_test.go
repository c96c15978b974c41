package executor

import (
	"context"
	"crypto/ed25519"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

// These tests run on synctest's clock, which moves only once every goroutine waits.

// sink is a log that starts empty, and acknowledges every append.
type sink struct{ ledger.Log }

func (sink) Last(context.Context) (uint64, error)                 { return 0, nil }
func (sink) Append(context.Context, string, events.Message) error { return nil }

// account is a loop that counts the readings of its clock.
type account struct {
	*ledger.Ledger
	t        *testing.T
	readings atomic.Int64
}

func startAccount(t *testing.T) *account {
	public, key, err := ed25519.GenerateKey(nil)
	require.NoError(t, err)
	a := &account{t: t}
	now := func() time.Time {
		a.readings.Add(1)
		return time.Now()
	}
	a.Ledger, err = ledger.Start(t.Context(), ledger.Config{Account: "shop", Log: sink{}, Key: key, Now: now, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	t.Cleanup(a.Close)
	a.commit(events.Opened{PublicKey: public})
	return a
}

func (a *account) commit(list ...events.Event) {
	a.t.Helper()
	_, err := a.Do(a.t.Context(), ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return list, nil }})
	require.NoError(a.t, err)
}

func (a *account) read(look func(*decide.State)) { firstPass(a.t.Context(), a.Ledger, look) }

func (a *account) requireIdle() {
	a.t.Helper()
	time.Sleep(time.Second)
	before := a.readings.Load()
	time.Sleep(time.Minute)
	require.Equal(a.t, before, a.readings.Load(), "an idle account read its clock")
}

func draft(id string) events.Proposed {
	p := events.Proposed{Order: id, Agent: "buyer", Intent: "{}", QuestionExpiresAt: time.Now().Add(time.Minute)}
	p.Target.Destination = "supplier"
	return p
}

func TestAnIdleSweeperWakesForADraftAndForALiveRecord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := startAccount(t)
		defer concurrent.Spawn(t.Context(), func(ctx context.Context) { Sweep(ctx, a.Ledger) })()

		a.requireIdle()
		a.commit(draft("1"))
		time.Sleep(time.Minute + 2*tick)
		a.read(func(s *decide.State) { assert.Equal(t, events.StatusExpired, s.Order("1").Status) })

		a.requireIdle()
		a.commit(events.RecordFetched{Kind: "charges", Name: "7", Source: "a", Value: "{}", AskedAt: time.Now()})
		key := events.RecordKey("charges", "7")
		a.read(func(s *decide.State) { assert.NotEmpty(t, s.LastFetch(key).Source) })
		time.Sleep(decide.ForgetAfter + 2*tick)
		a.read(func(s *decide.State) { assert.Empty(t, s.LastFetch(key).Source) })
		a.requireIdle()
	})
}

func TestAnIdleSchedulerWakesForAnOrderAndItsRetries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := startAccount(t)
		var tries atomic.Int32
		results := []result{{retryIn: time.Minute}, {hold: decide.HoldPaused}, {}}
		s := newScheduler(t.Context(), a.Ledger, func(attempt) result { return results[tries.Add(1)-1] }, func(send func()) { go send() })
		defer concurrent.Spawn(t.Context(), s.run)()

		a.requireIdle()
		a.commit(events.Paused{}, draft("1"), events.Approved{Order: "1", Basis: events.BasisAutomatic}, events.Reserved{Order: "1"})
		synctest.Wait()
		require.EqualValues(t, 1, tries.Load(), "new work waits for no tick")

		time.Sleep(time.Minute + 2*tick)
		require.EqualValues(t, 2, tries.Load())

		a.commit(events.Resumed{})
		time.Sleep(2 * tick)
		require.EqualValues(t, 3, tries.Load())

		a.commit(events.Revoked{Order: "1"})
		a.requireIdle()
	})
}
