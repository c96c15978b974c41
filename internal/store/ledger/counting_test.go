package ledger_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
)

func TestOnlyStopsAreServedWhileAnotherWritersBudgetIsCounted(t *testing.T) {
	const orders, perCommit = 12_000, 1000
	r := newRig(t)
	l := r.start(shared, on(deaf{r.log}), func(c *ledger.Config) { c.Cache = t.TempDir() })
	write := func(l *ledger.Ledger, list ...events.Event) {
		_, err := l.Do(t.Context(), ledger.Command{Decide: func(*decide.State) ([]events.Event, error) { return list, nil }})
		require.NoError(t, err)
	}
	for first := 0; first < orders; first += perCommit {
		var list []events.Event
		for i := range perCommit {
			id := fmt.Sprint(first + i)
			list = append(list, events.Proposed{Order: id, Intent: "{}", Effect: events.Effect{Arguments: "{}", Amount: 1}}, events.Approved{Order: id}, events.Reserved{Order: id, Amount: 1},
				events.Admitted{Order: id, Admission: 1}, events.Settled{Order: id, Outcome: events.Outcome{Status: events.StatusConfirmed}}, events.Spent{Order: id, Amount: 1})
		}
		write(l, list...)
	}
	const source = "currency: USD\nceiling: 1000\noperators: [lucy]\ntools: {note: {}}\nbudgets: [{name: all, limit: 500}]\n"
	rules, err := policy.Parse([]byte(source))
	require.NoError(t, err)
	write(r.start(shared), events.PolicySet{Version: 1, Source: source, Limits: rules.Limits})

	heard := newGate(r)
	l.Watch(func(_ *decide.State, list []events.Event) {
		if _, installs := list[0].(events.PolicySet); installs {
			heard.pass()
		}
	})
	var spent events.Amount
	ordinary := make(chan answer, 1)
	go func() { // it learns of the policy by a conflict
		ordinary <- do(t.Context(), l, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
			for _, tally := range s.Tallies() {
				spent = tally.Totals(state.Subject{}, s.Now).Spent
			}
			return increment.Decide(s)
		}})
	}()
	receive(r, heard.reached)
	var counting bool
	stop := r.queue(l, ledger.Command{Urgent: true, Decide: func(s *decide.State) ([]events.Event, error) {
		counting = s.Counting()
		return increment.Decide(s)
	}})
	heard.open()
	assert.Equal(t, 1, receive(r, stop).count)
	assert.True(t, counting, "the stop did not wait for the count")
	assert.Equal(t, 2, receive(r, ordinary).count)
	assert.EqualValues(t, orders, spent)
}
