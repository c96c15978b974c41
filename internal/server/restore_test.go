package server_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/testharness"
)

const restorePolicy = `
ceiling: 10000
automatic_limit: 10
operators: [lucy]
destinations:
  supplier: {protocol: receipt, url: "%s/orders/{order}"}
  bank: {protocol: http, url: "%s"}
tools:
  buy: {destination: supplier, cost: {price: args.price}}
  pay: {destination: bank, cost: {price: args.price}}
rules:
  - {name: small, effect: allow}
`

// forgetfulBank has no lookup and no idempotency: each request is a payment.
type forgetfulBank struct {
	mu   sync.Mutex
	paid map[string]int // by body
}

func (b *forgetfulBank) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.paid[string(body)]++
	_, _ = io.WriteString(w, "{}")
}

func (b *forgetfulBank) payments(body events.JSON) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.paid[string(body)]
}

// lostPurchase is bought after the backup, and has steps done to it after the restore.
type lostPurchase struct {
	intent   client.Intent
	inBackup events.Status // empty if the backup has no such order
	steps    []string
	order    client.Order
	// asked is set once a person who was warned has approved it again.
	asked, imported bool
}

func permutations(steps []string) (all [][]string) {
	if len(steps) == 0 {
		return [][]string{nil}
	}
	for i, first := range steps {
		for _, rest := range permutations(slices.Delete(slices.Clone(steps), i, i+1)) {
			all = append(all, append([]string{first}, rest...))
		}
	}
	return all
}

func lostPurchases() (list []*lostPurchase) {
	orders := slices.Concat(permutations([]string{"repeat", "import", "approve", "resume"}), permutations([]string{"repeat", "approve", "resume"}), permutations([]string{"repeat", "resume"}))
	for _, tool := range []string{"buy", "pay"} {
		for status, price := range map[events.Status]int{"": 1, events.StatusApproved: 1, events.StatusDraft: 20} {
			for _, steps := range orders {
				arguments := events.JSON(fmt.Sprintf(`{"n":%d,"price":%d}`, len(list), price))
				list = append(list, &lostPurchase{intent: client.Intent{Work: strconv.Itoa(len(list)), Tool: tool, Arguments: arguments}, inBackup: status, steps: steps})
			}
		}
	}
	return list
}

func (p *lostPurchase) do(s *site, step string) {
	t := s.t
	switch step {
	case "repeat":
		require.Equal(t, p.order.ID, s.propose(p.intent).ID)
	case "import":
		row := client.ImportRow{Row: 1, Agent: "buyer", Work: p.intent.Work, Tool: p.intent.Tool, Arguments: p.intent.Arguments, Status: "sent"}
		if p.intent.Tool == "buy" {
			row.ID = p.order.ID
		}
		_, err := s.Admin.Import(t.Context(), client.ImportRequest{Source: "statement.csv", Rows: []client.ImportRow{row}})
		if p.imported = err == nil; !p.imported {
			require.Equal(t, events.StatusConfirmed, s.read(p.order).Status, "only an order that has its outcome refuses the row: %v", err)
		}
	case "approve":
		shown, err := s.lucy.Order(t.Context(), p.order.ID)
		if err == nil && shown.Status.Unsent() {
			require.True(t, shown.Restored)
			require.Contains(t, shown.Why+shown.HoldDetail, "may have been sent already")
			s.approve(shown)
			p.asked = true
		}
	}
}

// settles returns once no order is about to be sent.
func (s *site) settles() {
	eventually(s.t, func() bool {
		page, err := s.lucy.Orders(s.t.Context(), client.OrderFilter{Status: "approved,sending", Limit: 200})
		return err == nil && page.Next == "" && !slices.ContainsFunc(page.Orders, func(o client.Order) bool { return o.Hold == "" })
	})
}

// One resume serves every purchase, so each does the steps that it has before that one, and then the rest.
func TestAfterARestoreNoOrderOfStepsBuysAgainWithNobodyAsked(t *testing.T) {
	t.Parallel()
	supplier, bank := testharness.StartSupplier(t), &forgetfulBank{paid: map[string]int{}}
	banking := httptest.NewServer(bank)
	t.Cleanup(banking.Close)
	s, purchases := startSite(t, fmt.Sprintf(restorePolicy, supplier.URL(), banking.URL)), lostPurchases()
	every := func(do func(*lostPurchase)) {
		each(len(purchases), func(i int) { do(purchases[i]) })
		s.settles()
	}
	s.pause()
	every(func(p *lostPurchase) {
		if p.inBackup != "" {
			require.Equal(t, p.inBackup, s.propose(p.intent).Status)
		}
	})
	saved := s.backUp()
	s.resume()
	every(func(p *lostPurchase) {
		if p.order = s.propose(p.intent); p.order.Status == events.StatusDraft {
			s.approve(p.order)
		}
	})
	require.Equal(t, len(purchases)/2, supplier.Posts())

	s.restore(saved)
	for offset := -3; offset <= 3; offset++ {
		if offset == 0 {
			s.resume()
		}
		every(func(p *lostPurchase) {
			if i := slices.Index(p.steps, "resume") + offset; i >= 0 && i < len(p.steps) {
				p.do(s, p.steps[i])
			}
		})
	}
	assert.True(t, s.budget().Unreconciled)
	budget, err := s.Admin.ResumeReconciled(t.Context())
	require.NoError(t, err)
	assert.False(t, budget.Unreconciled)
	every(func(p *lostPurchase) { p.do(s, "repeat") })

	assert.Equal(t, len(purchases)/2, supplier.Posts(), "where there is a lookup, not even an approval sends again")
	for _, p := range purchases {
		switch paid := bank.payments(p.intent.Arguments); {
		case p.intent.Tool == "buy":
		case p.asked && !p.imported:
			assert.Equal(t, 2, paid, "a person who was warned can still send: %+v", p)
		default:
			assert.Equal(t, 1, paid, "%+v", p)
		}
	}
	s.backUp() // the verifier agrees with all of it
}

func TestAFirstSendWaitsForItsLookupUntilTheAccountIsReconciled(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.restore(s.backUp())
	s.resume()
	s.await(s.approve(s.propose(vanilla("monday", 1))), events.StatusConfirmed)
	assert.Equal(t, 1, s.supplier.Lookups())

	s.supplier.SetFaults(testharness.Faults{NoLookup: true})
	order := s.approve(s.propose(vanilla("tuesday", 1)))
	eventually(t, func() bool { s.Clock.Advance(time.Second); return s.supplier.Lookups() > 2 })
	assert.Equal(t, 1, s.supplier.Posts())
	_, err := s.lucy.ResumeReconciled(t.Context())
	refusedWith(t, "forbidden", err)
	_, err = s.Admin.ResumeReconciled(t.Context())
	require.NoError(t, err)
	eventually(t, func() bool { s.Clock.Advance(100 * time.Millisecond); return s.supplier.Posts() == 2 })
	s.await(order, events.StatusConfirmed)
}

func TestAServerLeftRunningThroughARestoreCanNeitherCommitNorSend(t *testing.T) {
	t.Parallel()
	broker := testharness.StartBroker(t)
	proxy := testharness.StartProxy(t, broker.URL())
	old := startShop(t, onBroker(t, broker.URL()), through(proxy))
	saved := old.backUp()
	order := old.propose(vanilla("monday", 1))
	reached := old.budget().Sequence

	proxy.Cut() // so that it hears nothing until the two logs are equally long
	direct := *old.site
	direct.Config.NATS = broker.URL()
	restored := direct.restoreBeside(broker.Connect(t), saved)
	require.Equal(t, reached, restored.budget().Sequence)
	proxy.Heal()

	eventually(t, func() bool {
		_, err := old.lucy.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
		return err == nil || strings.Contains(err.Error(), "restored from a backup after this process opened it")
	})
	require.NoError(t, old.Close())
	assert.Equal(t, reached, restored.budget().Sequence)
	assert.Zero(t, old.supplier.Posts())
	restored.backUp()
}

func TestNoSignInOutlivesARestore(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	session, err := s.Service().SignIn(t.Context(), s.Tokens["lucy"].Token)
	require.NoError(t, err)
	saved := s.backUp()
	require.NoError(t, session.SignOut(t.Context()))
	s.restore(saved)
	_, err = s.Service().Session(t.Context(), session.Cookie)
	require.ErrorContains(t, err, "Sign in again")
	_, err = s.Service().SignIn(t.Context(), s.Tokens["lucy"].Token)
	require.NoError(t, err)
}

func TestATokenRevokedAfterTheBackupIsRevokedAgain(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	saved := s.backUp()
	_, err := s.Admin.RevokeTokens(t.Context(), "buyer")
	require.NoError(t, err)
	for range 2 {
		s.restore(saved)
		_, err = s.buyer.Budget(t.Context())
		refusedWith(t, "unauthenticated", err)
		s.backUp()
	}
}

func TestABackupCarriesPrivateValuesEncrypted(t *testing.T) {
	t.Parallel()
	s := startShop(t)
	s.edit("tools:\n", "tools:\n  write: {destination: lucy-local, private: [text]}\n")
	order := s.propose(client.Intent{Work: "monday", Tool: "write", Arguments: `{"text":"for their eyes only"}`})
	var file bytes.Buffer
	require.NoError(t, s.Admin.Backup(t.Context(), &file))
	assert.NotContains(t, file.String(), "eyes only")
	for _, damaged := range []string{strings.Replace(file.String(), `"sealed":"`, `"sealed":"AAAA`, 1), file.String()[:file.Len()-1]} {
		_, err := backup.Verify(t.Context(), strings.NewReader(damaged), nil)
		require.ErrorContains(t, err, "private values are cut short or damaged")
	}

	s.restore(s.backUp())
	s.resume()
	s.await(s.approve(order), events.StatusConfirmed)
	assert.JSONEq(t, `{"text":"for their eyes only"}`, string(s.supplier.Orders()[0].Body))
}
