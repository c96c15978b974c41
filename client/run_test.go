package client_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

// begin starts a run, and returns once it waits for a person.
func (s *site) begin(ctx context.Context, intent client.Intent) (client.Order, <-chan error) {
	waiting, done := make(chan client.Order, 10), make(chan error, 1)
	go func() {
		_, err := s.agent.Run(ctx, intent, s.tool, client.OnWait(func(order client.Order) { waiting <- order }))
		done <- err
	}()
	select {
	case order := <-waiting:
		return order, done
	case err := <-done:
		panic(fmt.Sprint("the run did not wait: ", err))
	}
}

func TestParallelCallsEachGetTheirOwnVerdict(t *testing.T) {
	s := startSite(t)
	first, firstDone := s.begin(t.Context(), refund("2001"))
	second, secondDone := s.begin(t.Context(), refund("2002"))
	third, thirdDone := s.begin(t.Context(), refund("2003"))
	s.approve(third)
	require.NoError(t, <-thirdDone)
	must(s.operator.Decline(t.Context(), first.ID, client.ReasonRequest{Reason: "Already refunded"}))
	require.ErrorContains(t, <-firstDone, "declined by admin. Reason: Already refunded.")
	s.approve(s.edit(s.edit(second, `{"cents":1900}`), `{"cents":1500}`))
	require.NoError(t, <-secondDone)

	_, err := s.agent.Run(t.Context(), refund("2002"), s.tool)
	require.ErrorContains(t, err, `edited its arguments to {"cents":1500}`)
	assert.Equal(t, []events.JSON{`{"cents":2003}`, `{"cents":1500}`}, s.calls())
}

func TestPendingIsJoinedByARetryAndCoversNoOtherCall(t *testing.T) {
	s := startSite(t)
	var pending *client.PendingError
	order, err := s.agent.Run(t.Context(), refund("2000"), s.tool, client.WithPatience(20*time.Millisecond))
	require.ErrorAs(t, err, &pending)
	require.ErrorContains(t, err, order.URL)
	s.approve(pending.Order)
	_, err = s.agent.Run(t.Context(), refund("7000"), s.tool, client.WithPatience(0))
	require.ErrorAs(t, err, &pending)

	must(s.operator.Pause(t.Context()))
	_, err = s.agent.Run(t.Context(), refund("2000"), s.tool, client.WithPatience(0))
	require.ErrorContains(t, err, "is held")
	assert.Empty(t, s.calls())
	must(s.operator.Resume(t.Context()))
	assert.Equal(t, order.ID, must(s.agent.Run(t.Context(), refund("2000"), s.tool, client.WithPatience(0))).ID)
	assert.Equal(t, []events.JSON{`{"cents":2000}`}, s.calls())
}

func TestARunDoesNotTakeUpWhatItsAgentAskedForLater(t *testing.T) {
	s := startSite(t)
	intent := client.Intent{Work: "monday", Tool: "write", Arguments: `{"content":"one","path":"a"}`}
	_, done := s.begin(t.Context(), intent)
	intent.Arguments = `{"content":"two","path":"a"}`
	later := must(s.agent.Propose(t.Context(), intent))
	require.ErrorContains(t, <-done, "was replaced")
	s.approve(later)
	must(s.agent.Run(t.Context(), intent, s.tool))
	assert.Equal(t, []events.JSON{intent.Arguments}, s.calls())
}

func TestAnEditOfAPrivateValueRuns(t *testing.T) {
	s := startSite(t)
	order, done := s.begin(t.Context(), client.Intent{Work: "monday", Tool: "write", Arguments: `{"content":"one","path":"a"}`})
	s.approve(s.edit(order, `{"content":"two","path":"a"}`))
	require.NoError(t, <-done)
	assert.Equal(t, []events.JSON{`{"content":"two","path":"a"}`}, s.calls())
}

func TestANewPriceIsFollowedAndAskedAboutAgain(t *testing.T) {
	s := startSite(t)
	s.price("300")
	intent := client.Intent{Work: "monday", Tool: "buy", Arguments: `{"sku":"a"}`}
	order, err := s.agent.Run(t.Context(), intent, s.tool, client.WithPatience(200*time.Millisecond), client.OnWait(func(client.Order) { s.price("400") }))
	require.ErrorAs(t, err, new(*client.PendingError))
	assert.Equal(t, "4.00", order.Amount)

	_, done := s.begin(t.Context(), intent)
	s.price("500")
	s.approve(must(s.agent.Propose(t.Context(), intent)))
	require.NoError(t, <-done)
	assert.Equal(t, []events.JSON{`{"cents":500,"sku":"a"}`}, s.calls())
}

func TestAWaitSurvivesARestartButNotItsContext(t *testing.T) {
	s := startSite(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	abandoned, cancelled := s.begin(ctx, refund("3000"))
	order, done := s.begin(t.Context(), refund("2000"))
	cancel(client.ErrDetached)
	require.ErrorIs(t, <-cancelled, context.Canceled)

	s.config.Listen = strings.TrimPrefix(s.server.URL(), "http://")
	require.NoError(t, s.server.Close())
	s.operator.Close()
	s.server = must(server.Start(context.Background(), s.config))
	s.approve(abandoned)
	s.approve(order)
	require.NoError(t, <-done)
	assert.Equal(t, []events.JSON{`{"cents":2000}`}, s.calls())
}

func TestWhatTheFunctionDoesDecidesTheOutcome(t *testing.T) {
	s := startSite(t)
	broken := errors.New("broken")
	for i, c := range []struct {
		result     client.Result
		err, wants error
		status     events.Status
		cost       string
	}{
		{client.Result{Amount: "0.50"}, nil, nil, events.StatusConfirmed, "0.50"},
		{client.Result{Amount: "9.00"}, nil, client.ErrUnreported, events.StatusConfirmed, "1.01"},
		{client.Result{}, broken, broken, events.StatusUnknown, ""},
		{client.Result{}, fmt.Errorf("pay: %w", client.NoEffect(broken)), broken, events.StatusRejected, ""},
	} {
		ctx, cancel := context.WithCancel(t.Context())
		order, err := s.agent.Run(ctx, refund(events.JSON(fmt.Sprint(100+i))), func(context.Context, events.JSON) (client.Result, error) {
			cancel()
			return c.result, c.err
		})
		require.ErrorIs(t, err, c.wants)
		assert.Equal(t, c.status, order.Status)
		assert.Equal(t, c.cost, s.latest().Cost)
	}
	assert.PanicsWithValue(t, "oh", func() {
		_, _ = s.agent.Run(t.Context(), refund("200"), func(context.Context, events.JSON) (client.Result, error) { panic("oh") })
	})
	assert.Equal(t, events.StatusUnknown, s.latest().Status)

	again := refund("200")
	again.Work = "restarted"
	order, err := s.agent.Run(t.Context(), again, s.tool, client.WithPatience(0))
	require.ErrorAs(t, err, new(*client.PendingError))
	assert.NotEmpty(t, order.Earlier)
	assert.Empty(t, s.calls())
}

func TestAToolWithADestinationIsSentByTheService(t *testing.T) {
	supplier := testharness.StartSupplier(t)
	s := openSite(strings.Replace(policy, "refund: {", "refund: {destination: far, ", 1) +
		"destinations: {far: {protocol: receipt, url: '" + supplier.URL() + "/orders/{order}'}}\n")
	defer s.close()
	_, err := s.agent.Acquire(t.Context(), refund("500"))
	require.ErrorAs(t, err, new(*client.DestinationError))
	assert.Equal(t, events.StatusConfirmed, must(s.agent.Run(t.Context(), refund("500"), s.tool, client.WithPatience(0))).Status)
	assert.Equal(t, 1, supplier.Posts())

	supplier.SetFaults(testharness.Faults{Reject: true})
	order, err := s.agent.Run(t.Context(), refund("600"), s.tool)
	require.ErrorAs(t, err, new(*client.NotRunError))
	assert.Equal(t, events.StatusRejected, order.Status)
	assert.Empty(t, s.calls())
}
