package audit_test

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/tools/audit"
)

// act makes one random request, which may be refused. Only claimed tools are
// used, so that nothing is committed but by a request.
func (s *shop) act(random *rand.Rand, orders *[]client.Order) {
	ctx := s.t.Context()
	o := (*orders)[max(0, len(*orders)-1-random.IntN(4))]
	switch random.IntN(16) {
	case 0, 1, 2, 3:
		if next, err := s.buyer.Propose(ctx, intent(fmt.Sprint("w", random.IntN(30)), "run", 1+random.IntN(1000))); err == nil {
			*orders = append(*orders, next)
		}
	case 4, 5:
		_, _ = s.Admin.Approve(ctx, o.ID, client.ApproveRequest{Digest: o.Digest})
	case 6, 7, 8:
		_, _ = s.buyer.Claim(ctx, o.ID, client.ClaimRequest{ClaimToken: o.ClaimToken, Attempt: o.ID, Work: o.Work, Tool: o.Tool, Arguments: o.Arguments})
	case 9, 10, 11:
		statuses := []events.Status{events.StatusConfirmed, events.StatusConfirmed, events.StatusRejected, events.StatusUnknown}
		_, _ = s.buyer.Report(ctx, o.ID, client.OutcomeRequest{Attempt: o.ID, Status: statuses[random.IntN(4)]})
	case 12:
		_, _ = s.Admin.Revoke(ctx, o.ID, client.ReasonRequest{})
	case 13:
		_, _ = s.Admin.Adjust(ctx, o.ID, client.AdjustRequest{Amount: "0.01", Evidence: "a refund"})
	case 14:
		_, _ = []func() (client.Budget, error){
			func() (client.Budget, error) { return s.Admin.Pause(ctx) },
			func() (client.Budget, error) { return s.Admin.Resume(ctx) },
		}[min(1, random.IntN(4))]()
	case 15:
		s.policy += "# again\n"
		must(s.Admin.PutPolicy(ctx, []byte(s.policy), client.PolicyOptions{Raise: true}))
	}
}

func (s *shop) openOrders() (open []string) {
	for _, o := range must(s.Admin.Orders(s.t.Context(), client.OrderFilter{Limit: 500})).Orders {
		if o.Status.Open() {
			open = append(open, o.ID+string(o.Status))
		}
	}
	return open
}

func TestStateIsWhatTheServiceReported(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s, random := openShop(t), rand.New(rand.NewPCG(seed, 0))
			now := s.Clock.Now()
			s.Clock.Advance(now.Truncate(24 * time.Hour).Add(25 * time.Hour).Sub(now)) // far from a budget's midnight
			orders := []client.Order{s.propose("w0", "run", 100)}
			budgets, open := map[uint64]client.Budget{}, map[uint64][]string{}
			first := must(s.Admin.Budget(t.Context())).Sequence
			for range 120 {
				budget := must(s.Admin.Budget(t.Context()))
				budgets[budget.Sequence], open[budget.Sequence] = budget, s.openOrders()
				s.act(random, &orders)
			}
			file := s.export()
			require.Greater(t, len(budgets), 40)
			for n := first; n < first+uint64(len(budgets)); n++ {
				state := must(logOf(file).StateAt(audit.Moment{Sequence: n}))
				require.Equal(t, budgets[n], state.Budget, "sequence %d", n)
				var rebuilt []string
				for _, o := range state.Open {
					rebuilt = append(rebuilt, o.ID+string(o.Status))
				}
				require.ElementsMatch(t, open[n], rebuilt, "sequence %d", n)
			}
			book := must(logOf(file).Book(audit.Period{}))
			for _, o := range book.Orders {
				assert.Equal(t, must(s.Admin.Order(t.Context(), o.ID)).Status, o.Status)
			}
			same := must(logOf(file).WhatIf(must(policy.Parse([]byte(s.policy))), audit.Period{}))
			assert.Empty(t, same.Changes, "the installed policy changes nothing")
			assert.Len(t, book.Orders, same.Proposals)

			last := s.openOrders()
			s.Stop()
			require.NoError(t, os.RemoveAll(filepath.Join(s.Config.Data, "views")))
			var stored bytes.Buffer
			must(server.Export(t.Context(), server.Config{Data: s.Config.Data}, "default", &stored))
			assert.Equal(t, file, stored.Bytes())
			s.Launch()
			assert.Equal(t, file, s.export(), "every answer comes from these bytes")
			assert.Equal(t, last, s.openOrders())
		})
	}
}

func TestStateAtATime(t *testing.T) {
	s := openShop(t)
	s.pay(100, events.StatusConfirmed)
	between := s.Clock.Now().Add(time.Hour)
	s.Clock.Advance(2 * time.Hour)
	s.pay(200, events.StatusConfirmed)

	assert.Equal(t, "1.00", must(s.log().StateAt(audit.Moment{Time: between})).Spent)
	later := must(s.log().StateAt(audit.Moment{Time: between.AddDate(0, 0, 2)}))
	assert.Equal(t, []any{"3.00", "0.00", true}, []any{later.Spent, later.Budgets[0].Spent, later.PastEnd})
	_, err := s.log().StateAt(audit.Moment{Time: between.AddDate(-1, 0, 0)})
	require.ErrorContains(t, err, "not yet open")
	_, err = s.log().StateAt(audit.Moment{Sequence: 999})
	require.ErrorContains(t, err, "before 999")
	assert.Len(t, must(s.log().Book(audit.Period{From: between})).Orders, 1)
}

func TestExport(t *testing.T) {
	s := openShop(t)
	file := s.export()
	require.NoError(t, s.Enrol("ada", events.Auditor).Export(t.Context(), io.Discard))
	for _, c := range []*client.Client{s.buyer, s.Enrol("stock", events.Feed)} {
		require.ErrorContains(t, c.Export(t.Context(), io.Discard), "forbidden")
		_, err := c.Head(t.Context())
		require.ErrorContains(t, err, "forbidden")
	}

	lines := bytes.SplitAfter(file, []byte("\n"))
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Countersign-Sequence", fmt.Sprint(len(lines)-1))
		_, _ = w.Write(lines[0])
	}))
	defer proxy.Close()
	require.ErrorContains(t, must(client.New(proxy.URL, "token")).Export(t.Context(), io.Discard), "not the whole log")

	_, err := logOf(append(lines[0][:len(lines[0]):len(lines[0])], lines[2]...)).Head()
	require.Error(t, err, "a line is missing")
	_, err = logOf(nil).Head()
	require.Error(t, err)

	require.NoError(t, s.Close())
	require.NoError(t, os.WriteFile(filepath.Join(s.Config.Data, "default.head"), []byte("99:"+events.Hash(nil)+"\n"), 0o600))
	_, err = server.Export(t.Context(), server.Config{Data: s.Config.Data}, "default", io.Discard)
	require.ErrorContains(t, err, "its end was lost")
}

// interrupting runs something once, when the first bytes arrive.
type interrupting struct{ once func() }

func (i interrupting) Write(p []byte) (int, error) {
	i.once()
	return len(p), nil
}

func TestExportFailsIfTheServerGivesUp(t *testing.T) {
	s := openShop(t)
	for i := range 300 { // more than the sockets can hold
		must(s.Admin.PutRecord(t.Context(), "bulk", client.Record{Name: fmt.Sprint(i), Value: events.JSON(fmt.Sprintf(`{"pad":"%060000d"}`, i))}))
	}
	revoke := sync.OnceFunc(func() { must(s.Admin.RevokeTokens(t.Context(), "ada")) })
	require.ErrorContains(t, s.Enrol("ada", events.Auditor).Export(t.Context(), interrupting{revoke}), "the export stopped after")
}
