package audit_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/tools/audit"
	"github.com/countersign-ledger/countersign/testharness"
)

func kinds(r audit.Reconciliation) map[string]string {
	found := map[string]string{}
	for _, d := range r.Differences {
		found[d.Order] = d.Kind
	}
	return found
}

func compare(book *audit.Book, scope audit.Scope, file string) (audit.Reconciliation, error) {
	statement, err := audit.ReadStatement(strings.NewReader(file), audit.StatementOptions{})
	if err != nil {
		return audit.Reconciliation{}, err
	}
	return statement.Reconcile(book, scope)
}

func TestStatement(t *testing.T) {
	s := openShop(t)
	var ids []any
	for cents := range 5 {
		ids = append(ids, s.pay(100+cents, events.StatusConfirmed))
	}
	must(s.Admin.Adjust(t.Context(), ids[4].(string), client.AdjustRequest{Amount: "1.00", Evidence: "a refund"}))
	s.supplier.SetFaults(testharness.Faults{LoseReply: true, NoLookup: true})
	lost, resolved := s.pay(200, events.StatusUnknown), s.pay(201, events.StatusUnknown)
	digest := must(s.Admin.Order(t.Context(), resolved)).Digest
	must(s.Admin.Resolve(t.Context(), resolved, client.ResolveRequest{Digest: digest, Status: events.StatusConfirmed, Evidence: "by phone", Reference: "INV-7"}))
	draft := s.propose("w", "pay", 900).ID
	book := must(s.log().Book(audit.Period{}))

	got := must(compare(book, audit.Scope{}, fmt.Sprintf(`Order;Amount;Status
%s;1,00;paid
%s;1,01;paid
%[2]s;1,01;paid
%s;9,99;paid
%s;1,03;failed
%s;1,04;paid
%[5]s;-0,04;paid
%s;2,00;paid
%s;9,00;paid
INV-7;2,01;paid
INV-8;5,00;paid
`, append(ids, lost, draft)...)))
	assert.Equal(t, map[string]string{
		ids[1].(string): "bought_twice", ids[2].(string): "another_amount", ids[3].(string): "logged_not_bought",
		lost: "unknown_bought", draft: "bought_not_logged", "": "bought_not_logged",
	}, kinds(got))
	assert.Equal(t, 3, got.Agreed)

	one := fmt.Sprintf("order,amount\n%s,1.00\n", strings.ToUpper(ids[0].(string)))
	assert.Equal(t, "unknown_not_found", kinds(must(compare(book, audit.Scope{}, one)))[lost])
	assert.Empty(t, must(compare(book, audit.Scope{Sent: audit.Period{From: s.Clock.Now().Add(time.Hour)}}, one)).Differences)

	for file, want := range map[string]string{
		"order,amount,status\nx,1.00,pending\n": "row 2, column C", "order,amount\nx,1.0001\n": "finer", "order,amount\nx,-1.00\n": "negative",
		"order,amount\nx,EUR 1.00\n": "in EUR", "order,amount,Währung\nx,1.00,eur\n": "eur", "what,amount\nx,1.00\n": "--id-column",
	} {
		_, err := compare(book, audit.Scope{}, file)
		assert.ErrorContains(t, err, want)
	}
}

func TestLookup(t *testing.T) {
	s := openShop(t)
	bought := s.pay(100, events.StatusConfirmed)
	s.supplier.SetFaults(testharness.Faults{LoseReply: true, NoLookup: true})
	lost := s.pay(200, events.StatusUnknown)
	s.supplier.SetFaults(testharness.Faults{Ignore: true, NoLookup: true})
	ignored := s.pay(300, events.StatusUnknown)
	s.propose("w", "pay", 900)
	book := must(s.log().Book(audit.Period{}))
	require.NoError(t, s.Close())

	var announced string
	ask := func(l audit.Lookup) audit.Reconciliation {
		l.Announce = func(host string, orders int, secrets []string) { announced = fmt.Sprint(host, " ", orders, secrets) }
		return must(l.Reconcile(t.Context(), book, audit.Scope{}))
	}
	assert.Len(t, ask(audit.Lookup{}).Unanswered, 4)
	assert.Equal(t, s.supplier.URL()+" 4 []", announced)
	s.supplier.SetFaults(testharness.Faults{})
	assert.Equal(t, map[string]string{lost: "unknown_bought", ignored: "unknown_not_found"}, kinds(ask(audit.Lookup{})))
	s.supplier.SetFaults(testharness.Faults{WrongReceipt: true})
	assert.Equal(t, "another_proposal", kinds(ask(audit.Lookup{}))[bought])
	assert.Equal(t, 3, s.supplier.Posts())

	t.Setenv("SHOP_KEY", "from the environment")
	keys := make(chan string, 8)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("X-Key")
		http.NotFound(w, r)
	}))
	defer other.Close()
	assert.Equal(t, "logged_not_bought", kinds(ask(audit.Lookup{Receiver: other.URL}))[bought])
	assert.Empty(t, <-keys+<-keys+<-keys+<-keys)
	_, err := audit.Lookup{Receiver: other.URL, Secrets: t.TempDir()}.Reconcile(t.Context(), book, audit.Scope{})
	require.ErrorContains(t, err, "${SHOP_KEY}, which is in your environment")
	assert.Empty(t, keys)
	ask(audit.Lookup{Receiver: other.URL, Secrets: filepath.Join(s.Config.Data, "secrets")})
	assert.Equal(t, "hunter2", <-keys)
	assert.Equal(t, other.URL+" 4 [${SHOP_KEY}]", announced)
}
