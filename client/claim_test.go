package client_test

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestOfFiftyResumesOneRuns(t *testing.T) {
	s := startSite(t)
	var waiting, done sync.WaitGroup
	var won atomic.Int32
	waiting.Add(50)
	for range 50 {
		done.Go(func() {
			if _, err := s.agent.Run(t.Context(), refund("2000"), s.tool, client.OnWait(func(client.Order) { waiting.Done() })); err == nil {
				won.Add(1)
			} else {
				assert.ErrorIs(t, err, client.ErrAlreadyClaimed)
				assert.ErrorAs(t, err, new(*client.NotRunError))
			}
		})
	}
	waiting.Wait()
	s.approve(s.latest())
	done.Wait()
	assert.EqualValues(t, 1, won.Load())
	assert.Len(t, s.calls(), 1)
	assert.Equal(t, "20.00", must(s.agent.Budget(t.Context())).Spent)
}

func TestARunThatARuleApprovesTakesTwoCommits(t *testing.T) {
	s := startSite(t)
	for _, attach := range []bool{false, true} {
		intent, before := refund("500"), must(s.operator.Head(t.Context())).Sequence
		intent.Call, intent.Attach = strconv.FormatBool(attach), attach
		require.Equal(t, events.StatusConfirmed, must(s.agent.Run(t.Context(), intent, s.tool)).Status)
		assert.EqualValues(t, 2, must(s.operator.Head(t.Context())).Sequence-before)
	}
	assert.Len(t, s.calls(), 2)
}

func TestEveryLostReplyIsRecovered(t *testing.T) {
	s := startSite(t)
	seen := map[string]int{}
	agent := s.through(func(r *http.Request, _ *http.Response) error {
		if seen[path.Base(r.URL.Path)]++; seen[path.Base(r.URL.Path)] == 1 {
			return io.ErrUnexpectedEOF
		}
		return nil
	})
	assert.Equal(t, events.StatusConfirmed, must(agent.Run(t.Context(), refund("500"), s.tool)).Status)
	assert.Equal(t, map[string]int{"orders": 2, "outcome": 2}, seen)
	assert.Equal(t, events.StatusConfirmed, must(agent.Run(t.Context(), refund("2000"), s.tool, client.OnWait(s.approve))).Status)
	assert.Equal(t, 2, seen["claim"])
	assert.Len(t, s.calls(), 2)
}

func TestAWonClaimThatIsNotHandedOverIsRejected(t *testing.T) {
	s := startSite(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for _, fault := range []struct {
		name   string
		strike func() error
	}{
		{"every reply lost", func() error { return io.ErrUnexpectedEOF }},
		{"revoked during a lost reply", func() error {
			if order := s.latest(); !order.Revoked {
				must(s.operator.Revoke(ctx, order.ID, client.ReasonRequest{}))
				return io.ErrUnexpectedEOF
			}
			return nil
		}},
		{"context ended", func() error { cancel(); return nil }},
	} {
		intent := refund("2000")
		intent.Work = fault.name
		_, err := s.through(func(r *http.Request, _ *http.Response) error {
			if path.Base(r.URL.Path) == "claim" {
				return fault.strike()
			}
			return nil
		}).Run(ctx, intent, s.tool, client.OnWait(s.approve))
		require.Error(t, err, fault.name)
		assert.Equal(t, events.StatusRejected, s.latest().Status, fault.name)
	}
	assert.Empty(t, s.calls())
}

func TestAProposalsClaimThatIsNotHandedOverIsRejected(t *testing.T) {
	s := startSite(t)
	revoke := sync.OnceValue(func() client.Order {
		return must(s.operator.Revoke(t.Context(), s.latest().ID, client.ReasonRequest{}))
	})
	_, err := s.through(func(r *http.Request, response *http.Response) error {
		if response.StatusCode == http.StatusCreated {
			revoke()
			return io.ErrUnexpectedEOF
		}
		return nil
	}).Run(t.Context(), refund("500"), s.tool)
	require.ErrorAs(t, err, new(*client.NotRunError))
	assert.Equal(t, events.StatusRejected, s.latest().Status)

	ctx, cancel := context.WithCancel(t.Context())
	_, err = s.through(func(*http.Request, *http.Response) error { cancel(); return nil }).Run(ctx, refund("600"), s.tool)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, events.StatusRejected, s.latest().Status)
	assert.Empty(t, s.calls())
}

func TestADeadlineLeavesTheOrderStanding(t *testing.T) {
	s := startSite(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	_, err := s.agent.Run(ctx, refund("2000"), s.tool)
	require.ErrorIs(t, err, context.DeadlineExceeded)
	assert.Equal(t, events.StatusDraft, s.latest().Status)
}

func TestAnEarlyClaimBurnsNothingAndAnotherCallBurnsTheOrder(t *testing.T) {
	s := startSite(t)
	order := must(s.agent.Propose(t.Context(), refund("2000")))
	claim := client.ClaimRequest{ClaimToken: order.ClaimToken, Attempt: "a", Work: order.Work, Tool: order.Tool, Arguments: order.Arguments}
	_, err := s.agent.Claim(t.Context(), order.ID, claim)
	require.ErrorIs(t, err, client.ErrNotEligible)
	require.NotErrorIs(t, err, client.ErrCallMismatch)
	s.approve(order)

	claim.Arguments = `{"cents":7000}`
	_, err = s.agent.Claim(t.Context(), order.ID, claim)
	require.ErrorIs(t, err, client.ErrCallMismatch)
	_, err = s.agent.Run(t.Context(), refund("2000"), s.tool)
	require.ErrorContains(t, err, "was revoked")
	assert.Empty(t, s.calls())
}

func TestAnAnswerAboutAnythingElseRunsNothing(t *testing.T) {
	s := startSite(t)
	for _, swap := range [][3]string{
		{"orders", `"tool":"refund"`, `"tool":"buy"`},
		{"orders", `"work":"`, `"work":"x`},
		{"orders", `"intent":{"cents":1`, `"intent":{"cents":9`},
		{"orders", `"arguments":{"cents":1`, `"arguments":{"cents":9`},
		{"orders", `"SENDING"`, `"FINE"`},
		{"orders", `"next":"claim"`, `"next":"go"`},
		{"orders", `"claim_token"`, `"other"`},
		{"claim", `"id":"`, `"id":"0`},
		{"claim", `"digest":"`, `"digest":"0`},
		{"claim", `"SENDING"`, `"APPROVED"`},
	} {
		intent := refund("1")
		if swap[0] == "claim" || swap[1] == `"claim_token"` {
			intent = refund("1001")
		}
		intent.Call = strings.Join(swap[:2], " ")
		_, err := s.through(func(r *http.Request, response *http.Response) error {
			if path.Base(r.URL.Path) == swap[0] {
				body := must(io.ReadAll(response.Body))
				response.Body.Close()
				response.Body = io.NopCloser(bytes.NewReader(bytes.Replace(body, []byte(swap[1]), []byte(swap[2]), 1)))
			}
			return nil
		}).Run(t.Context(), intent, s.tool, client.OnWait(s.approve))
		require.ErrorContains(t, err, "not the order that was asked about", swap)
	}
	assert.Empty(t, s.calls())
}
