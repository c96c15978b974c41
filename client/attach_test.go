package client_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func attaching(work, call string, cents events.JSON) client.Intent {
	intent := refund(cents)
	intent.Work, intent.Call, intent.Attach = work, call, true
	return intent
}

func (s *site) lease(work string) int64 {
	return must(s.agent.Lease(context.Background(), work, client.LeaseRequest{Worker: "w"})).Generation
}

func TestNoEffectSpeaksForOneRun(t *testing.T) {
	s := startSite(t)
	broken := errors.New("broken")
	for i, mark := range []func(error) error{func(err error) error { return fmt.Errorf("inner: %w", err) }, client.NoEffect} {
		outer, err := s.agent.Run(t.Context(), refund(events.JSON(fmt.Sprint(100+i))), func(ctx context.Context, _ events.JSON) (client.Result, error) {
			inner, err := s.agent.Run(ctx, refund(events.JSON(fmt.Sprint(200+i))), func(context.Context, events.JSON) (client.Result, error) {
				return client.Result{}, client.NoEffect(broken)
			})
			assert.Equal(t, events.StatusRejected, inner.Status)
			return client.Result{}, mark(err)
		})
		require.ErrorIs(t, err, broken)
		assert.Equal(t, []events.Status{events.StatusUnknown, events.StatusRejected}[i], outer.Status)
	}
}

func TestAJoinedCallAnswersForItsOwnWork(t *testing.T) {
	s := startSite(t)
	draft := must(s.agent.Propose(t.Context(), attaching("c", "1", "2000")))
	_, done := s.begin(t.Context(), attaching("d", "2", "2000"))
	must(s.agent.Cancel(t.Context(), "d", client.CancelRequest{}))
	s.approve(draft)
	require.ErrorContains(t, <-done, `"d" was cancelled`)
	assert.Empty(t, s.calls())

	leased := attaching("b", "3", "2000")
	leased.Generation = s.lease("b")
	assert.Equal(t, draft.ID, must(s.agent.Run(t.Context(), leased, s.tool)).ID)
}

func TestLeasedWorkIsJoinedOnlyToPreventASecondPurchase(t *testing.T) {
	s := startSite(t)
	a, b := attaching("a", "1", "2000"), attaching("b", "2", "2000")
	a.Generation, b.Generation = s.lease("a"), s.lease("b")
	assert.NotEqual(t, must(s.agent.Propose(t.Context(), a)).ID, must(s.agent.Propose(t.Context(), b)).ID)

	a.Arguments, b.Arguments = `{"cents":500}`, `{"cents":500}`
	automatic := must(s.agent.Propose(t.Context(), a))
	_, err := s.agent.Run(t.Context(), b, s.tool)
	require.ErrorIs(t, err, client.ErrLeaseLost)
	assert.Equal(t, automatic.ID, must(s.agent.Run(t.Context(), a, s.tool)).ID)
	assert.Len(t, s.calls(), 1)
}

func TestOnlyAFreeOrderThatWasTakenIsMadeAgain(t *testing.T) {
	s := startSite(t)
	for cents, runs := range map[events.JSON]int{"0": 2, "500": 1} {
		for _, slow := range []string{"owner", "joiner"} {
			before, work := len(s.calls()), slow+string(cents)
			loser, winner := attaching(work, "owner", cents), attaching(work, "joiner", cents)
			must(s.operator.Pause(t.Context())) // so that the first proposal cannot claim
			if slow == "joiner" {
				loser, winner = winner, loser
				must(s.agent.Propose(t.Context(), winner))
			}
			overtake := sync.OnceFunc(func() {
				must(s.operator.Resume(t.Context()))
				must(s.agent.Run(t.Context(), winner, s.tool))
			})
			_, err := s.through(func(*http.Request, *http.Response) error { overtake(); return nil }).Run(t.Context(), loser, s.tool)
			assert.Equal(t, runs == 1, errors.Is(err, client.ErrAlreadyClaimed), err)
			assert.Len(t, s.calls(), before+runs)

			_, err = s.agent.Run(t.Context(), attaching(work, "owner", cents), s.tool)
			require.ErrorIs(t, err, client.ErrAlreadyClaimed, "a replay")
		}
	}
}

func TestOnlyAFreeApprovalThatExpiredIsPassedOver(t *testing.T) {
	t.Parallel()
	s := openSite(policy + "approval_ttl: 1s\n")
	defer s.close()
	free := must(s.agent.Propose(t.Context(), attaching("a", "1", "0")))
	paid := must(s.agent.Propose(t.Context(), attaching("a", "2", "500")))
	require.Eventually(t, func() bool { return must(s.agent.Order(t.Context(), paid.ID)).Hold != "" }, 10*time.Second, 50*time.Millisecond)
	assert.NotEqual(t, free.ID, must(s.agent.Run(t.Context(), attaching("b", "3", "0"), s.tool)).ID)
	_, err := s.agent.Run(t.Context(), attaching("b", "4", "500"), s.tool, client.WithPatience(0))
	require.ErrorAs(t, err, new(*client.PendingError))
}

func TestAReportIsRepeatedUntilItsDeadline(t *testing.T) {
	s := startSite(t)
	reports := 0
	order, err := s.through(func(r *http.Request, _ *http.Response) error {
		if path.Base(r.URL.Path) == "outcome" {
			if reports++; reports <= 4 {
				return io.ErrUnexpectedEOF
			}
		}
		return nil
	}).Run(t.Context(), refund("500"), s.tool)
	require.NoError(t, err)
	assert.Equal(t, events.StatusConfirmed, order.Status)
}
