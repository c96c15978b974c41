package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/testharness"
)

const tripPolicy = `ceiling: 99999999
operators: [lucy, omar]
mandates: {up_to: 2000, ttl: 7d}
tools:
  book: {cost: {price: args.price}}
`

func tripTerms(total string) client.MandateRequest {
	return client.MandateRequest{Work: "trip", Tools: []string{"book"}, Total: total, TTL: "1d", HandTo: []string{"air", "inn"}}
}

func booking(call any, price int) client.Intent {
	return client.Intent{Work: "trip", Tool: "book", Arguments: events.JSON(fmt.Sprintf(`{"price":%d,"for":"%v"}`, price, call))}
}

func (s *site) mandated(agent *client.Client, terms client.MandateRequest) client.Mandate {
	s.t.Helper()
	m, err := agent.ProposeMandate(s.t.Context(), terms)
	require.NoError(s.t, err)
	if m.Status == events.MandateStatusDraft {
		m, err = s.lucy.ApproveMandate(s.t.Context(), m.ID, client.ApproveMandateRequest{Digest: m.Digest})
		require.NoError(s.t, err)
	}
	return m
}

func (s *site) mandate(id string) client.Mandate {
	s.t.Helper()
	m, err := s.lucy.Mandate(s.t.Context(), id)
	require.NoError(s.t, err)
	return m
}

func TestNinetyRacingOrdersGetExactlyWhatIsLeftOfTheRoot(t *testing.T) {
	first := startSite(t, tripPolicy, onBroker(t, testharness.StartBroker(t).URL()))
	first.Enrol("air", events.Agent)
	first.Enrol("inn", events.Agent)
	sites := []*site{first, first.beside()}
	root := first.mandated(first.buyer, tripTerms("1500"))
	air, inn := first.mandated(first.buyer, root.Part("air", "800")), first.mandated(first.buyer, root.Part("inn", "200"))
	require.Equal(t, root.ID, first.propose(booking("deposit", 300)).Mandate)

	var agents []*client.Client
	for _, s := range sites {
		agents = append(agents, s.buyer, s.As("air"), s.As("inn"))
	}
	var approved [3]atomic.Int64
	each(90, func(i int) {
		order, err := agents[i%len(agents)].Propose(t.Context(), booking(i, 50))
		if assert.NoError(t, err) && order.Status == events.StatusApproved {
			approved[i%3].Add(1)
		}
	})

	assert.EqualValues(t, 24, approved[0].Load()+approved[1].Load()+approved[2].Load())
	assert.LessOrEqual(t, approved[1].Load(), int64(16))
	assert.LessOrEqual(t, approved[2].Load(), int64(4))
	for _, s := range sites {
		m := s.mandate(root.ID)
		assert.Equal(t, []any{"1500.00", "0.00", 25}, []any{m.Reserved, m.Available, m.Used})
		require.Len(t, m.Tree, 3)
		for i, id := range []string{root.ID, air.ID, inn.ID} {
			assert.Equal(t, id, m.Tree[i].ID)
			assert.EqualValues(t, approved[i].Load()+int64(1-min(i, 1)), m.Tree[i].Used)
		}
		for id, want := range map[string]int64{root.ID: 25, air.ID: approved[1].Load()} {
			page, err := s.lucy.Orders(t.Context(), client.OrderFilter{Mandate: id})
			require.NoError(t, err)
			assert.Len(t, page.Orders, int(want))
		}
	}
}

func TestWithdrawingAuthorityHoldsEveryUnsentOrderOfTheTree(t *testing.T) {
	for name, c := range map[string]struct {
		hold     string
		withdraw func(*site, client.Mandate) error
	}{
		"the root is revoked": {"mandate_ended", func(s *site, root client.Mandate) error {
			_, err := s.lucy.RevokeMandate(s.t.Context(), root.ID, client.ReasonRequest{})
			return err
		}},
		"the work is cancelled": {"mandate_ended", func(s *site, _ client.Mandate) error {
			_, err := s.buyer.Cancel(s.t.Context(), "trip", client.CancelRequest{})
			return err
		}},
		"the approver is removed": {"approver_removed", func(s *site, _ client.Mandate) error { s.edit("[lucy, omar]", "[omar]"); return nil }},
		"the offer is withdrawn":  {"mandate_ended", func(s *site, _ client.Mandate) error { s.edit("mandates: {up_to: 2000, ttl: 7d}\n", ""); return nil }},
	} {
		t.Run(name, func(t *testing.T) {
			const racing = 20
			s := startSite(t, tripPolicy)
			air, inn := s.Enrol("air", events.Agent), s.Enrol("inn", events.Agent)
			root := s.mandated(s.buyer, tripTerms("1500"))
			part := root.Part("air", "900")
			part.HandTo = []string{"inn"}
			s.mandated(air, s.mandated(s.buyer, part).Part("inn", "500"))
			agents, orders := []*client.Client{air, inn}, make([]client.Order, racing+2)
			for i := range orders {
				var err error
				orders[i], err = agents[i%2].Propose(t.Context(), booking(i, 10))
				require.NoError(t, err)
			}
			claim := func(i int) {
				o := orders[i]
				won, err := agents[i%2].Claim(t.Context(), o.ID, client.ClaimRequest{ClaimToken: o.ClaimToken, Attempt: "1", Work: o.Work, Tool: o.Tool, Arguments: o.Arguments})
				if err == nil {
					orders[i] = won
				} else {
					assert.ErrorIs(t, err, client.ErrHeld)
				}
			}
			each(racing+1, func(i int) {
				if i == racing/2 {
					assert.NoError(t, c.withdraw(s, root))
				} else {
					claim(i)
				}
			})
			for _, late := range []int{racing / 2, racing + 1} {
				claim(late)
				assert.Equal(t, events.StatusApproved, orders[late].Status)
			}
			for _, order := range orders {
				now := s.read(order)
				if assert.Equal(t, order.Status, now.Status); now.Status != events.StatusSending {
					assert.Equal(t, c.hold, now.Hold)
				}
			}
			s.hasMoney("220.00", "0.00")
		})
	}
}

func TestWithMandateAsksOnceFollowsAnEditAndFinishes(t *testing.T) {
	s := startSite(t, tripPolicy)
	_, err := s.buyer.AwaitMandate(t.Context(), tripTerms("1500"), 0)
	pending, _ := errors.AsType[*client.MandateError](err)
	require.True(t, pending.Pending(), err)
	asked, done, failure := pending.Mandate, make(chan error), errors.New("the last booking failed")
	var held client.Mandate
	go func() {
		done <- s.buyer.WithMandate(t.Context(), tripTerms("1500"), patience, func(m client.Mandate) error {
			held = m
			order, err := s.buyer.Run(t.Context(), m.Intent("book", `{"price":400}`), func(context.Context, events.JSON) (client.Result, error) {
				return client.Result{}, nil
			}, client.WithPatience(0))
			assert.NoError(t, err)
			assert.Equal(t, events.BasisMandate, order.Basis)
			return failure
		})
	}()
	edit, err := s.lucy.ReviseMandate(t.Context(), asked.ID, client.ReviseMandateRequest{Digest: asked.Digest, Total: new("900"), HandTo: new([]string{})})
	require.NoError(t, err)
	_, err = s.lucy.ApproveMandate(t.Context(), edit.ID, client.ApproveMandateRequest{Digest: edit.Digest})
	require.NoError(t, err)
	require.ErrorIs(t, <-done, failure)
	assert.Equal(t, client.MandateRequest{Agent: "buyer", Work: "trip", Tools: []string{"book"}, Total: "900.00", TTL: "1d"}, held.MandateRequest)
	after := s.mandate(held.ID)
	assert.Equal(t, []any{events.MandateStatusFinished, "400.00"}, []any{after.Status, after.Spent})
}

func TestWithMandateEndsAnEditThatWasMadeWhileItsJobRan(t *testing.T) {
	s := startSite(t, tripPolicy)
	for approved, want := range map[bool]events.MandateStatus{true: events.MandateStatusFinished, false: events.MandateStatusRevoked} {
		s.mandated(s.buyer, tripTerms("1500"))
		var edit client.Mandate
		require.NoError(t, s.buyer.WithMandate(t.Context(), tripTerms("1500"), 0, func(m client.Mandate) (err error) {
			edit, err = s.lucy.ReviseMandate(t.Context(), m.ID, client.ReviseMandateRequest{Digest: m.Digest, Total: new("900")})
			if approved && err == nil {
				_, err = s.lucy.ApproveMandate(t.Context(), edit.ID, client.ApproveMandateRequest{Digest: edit.Digest})
			}
			return err
		}))
		assert.Equal(t, want, s.mandate(edit.ID).Status)
	}
}

func TestCancellingTheWaitTakesTheQuestionBack(t *testing.T) {
	s := startSite(t, tripPolicy)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target, err := url.Parse(s.URL())
	require.NoError(t, err)
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Query().Has("wait") {
			cancel()
			<-r.Context().Done() // or an empty answer might reach the client first
			return
		}
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
	}))
	defer relay.Close()
	buyer, err := client.New(relay.URL, s.Tokens["buyer"].Token)
	require.NoError(t, err)
	defer buyer.Close()
	m, err := buyer.AwaitMandate(ctx, tripTerms("10"), patience)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, events.MandateStatusRevoked, s.mandate(m.ID).Status)
}

func TestMandatesAreListedAndOutliveEveryCache(t *testing.T) {
	s := startSite(t, tripPolicy)
	air := s.Enrol("air", events.Agent)
	root := s.mandated(s.buyer, tripTerms("100"))
	child := s.mandated(s.buyer, root.Part("air", "50"))
	_, err := air.Run(t.Context(), booking("seat", 30), func(context.Context, events.JSON) (client.Result, error) { return client.Result{}, nil })
	require.NoError(t, err)
	_, err = air.FinishMandate(t.Context(), child.ID)
	require.NoError(t, err)
	own, err := air.ProposeMandate(t.Context(), tripTerms("5"))
	require.NoError(t, err)

	listed := func(reader *client.Client, filter client.MandateFilter) (ids []string) {
		for filter.Limit = 1; ; {
			page, err := reader.Mandates(t.Context(), filter)
			require.NoError(t, err)
			for _, m := range page.Mandates {
				ids = append(ids, m.ID)
			}
			if filter.Cursor = page.Next; page.Next == "" {
				return ids
			}
		}
	}
	check := func() {
		assert.Equal(t, []string{own.ID, child.ID, root.ID}, listed(s.lucy, client.MandateFilter{}))
		assert.Equal(t, []string{child.ID, root.ID}, listed(s.buyer, client.MandateFilter{}))
		assert.Equal(t, []string{own.ID, child.ID}, listed(air, client.MandateFilter{}))
		assert.Equal(t, []string{own.ID}, listed(air, client.MandateFilter{Status: "draft,active"}))
		assert.Equal(t, []string{child.ID}, listed(s.lucy, client.MandateFilter{Status: "FINISHED"}))
		assert.Equal(t, []string{child.ID}, listed(s.buyer, client.MandateFilter{Agent: "air"}))
		assert.Equal(t, []string{root.ID}, listed(s.lucy, client.MandateFilter{IDPrefix: root.ID[:12]}))
		assert.Equal(t, []string{"70.00", "30.00"}, []string{s.mandate(root.ID).Available, s.mandate(child.ID).Spent})
	}
	check()
	s.Restart()
	check()
	s.Stop()
	entries, err := os.ReadDir(s.Config.Data)
	require.NoError(t, err)
	removed := 0
	for _, entry := range entries {
		if entry.Name() == "views" || entry.Name() == "cache" {
			require.NoError(t, os.RemoveAll(filepath.Join(s.Config.Data, entry.Name())))
			removed++
		}
	}
	require.Equal(t, 2, removed, "%v", entries)
	s.Launch()
	check()
	s.Clock.Advance(25 * time.Hour)
	assert.Equal(t, []string{own.ID, root.ID}, listed(s.lucy, client.MandateFilter{Status: "EXPIRED"}))
	assert.Empty(t, listed(s.lucy, client.MandateFilter{Status: "ACTIVE"}))
}

func TestAMandateTakesMoreDraftsThanOneCommitHolds(t *testing.T) {
	const callers, apiece = 32, 17
	s := startSite(t, tripPolicy)
	each(callers, func(i int) {
		for j := range apiece {
			s.propose(booking(i*apiece+j, 1))
		}
	})
	assert.Equal(t, callers*apiece, s.mandated(s.buyer, tripTerms("1000")).Used)
}

func TestACostlyConditionIsJudgedOutsideTheLoop(t *testing.T) {
	s := startSite(t, tripPolicy)
	terms := tripTerms("100")
	terms.When = `args.legs.all(leg, leg == "economy")`
	s.mandated(s.buyer, terms)
	for legs, want := range map[int]events.Status{2: events.StatusApproved, 800: events.StatusApproved, 8000: events.StatusDraft /* past its cost limit */} {
		intent := client.Intent{Work: "trip", Tool: "book", Arguments: events.JSON(`{"price":1,"legs":["economy"` + strings.Repeat(`,"economy"`, legs-1) + `]}`)}
		assert.Equal(t, want, s.propose(intent).Status, legs)
	}
}

func TestAMandateTakesAWaitingRefundOnceItsChargeIsReadAgain(t *testing.T) {
	d := startDesk(t)
	_, err := d.Admin.PutPolicy(t.Context(), []byte(d.policy+"\nmandates: {up_to: 100, ttl: 1d}\n"), client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	order := d.propose(stripeRefund("ticket", fortyByCharge))
	require.Equal(t, events.StatusDraft, order.Status)
	d.Clock.Advance(2 * time.Minute)
	m := d.mandated(d.buyer, client.MandateRequest{Tools: []string{"refund"}, Total: "50", TTL: "1h"})
	assert.Equal(t, 1, m.Used)
	assert.Equal(t, m.ID, d.await(order, events.StatusConfirmed).Mandate)
}
