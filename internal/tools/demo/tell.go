package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
	"github.com/countersign-ledger/countersign/internal/tools/supplier"
)

const lineWidth = 80

// story is a walkthrough under way. It keeps its first error and then falls
// silent, so that a step reads as what happens in it.
type story struct {
	shop
	ctx        context.Context
	out        io.Writer
	err        error
	six, seven client.Order
	last       tally
}

// state is where an order should stand. Only an approved one has a basis here.
type state struct {
	status events.Status
	basis  events.Basis
	hold   string
}

func stateOf(order client.Order) state {
	if order.Status != events.StatusApproved {
		order.Basis = ""
	}
	return state{order.Status, order.Basis, order.Hold}
}

func (st state) String() string {
	text := string(st.status)
	if st.basis != "" {
		text += " (" + string(st.basis) + ")"
	}
	if st.hold != "" {
		text += ", held " + st.hold
	}
	return text
}

func (s *story) fail(err error) { s.err = cmp.Or(s.err, err) }

func (s *story) check(holds bool, format string, args ...any) {
	if !holds {
		s.fail(fmt.Errorf(format, args...))
	}
}

func (s *story) printf(format string, args ...any) {
	if s.err == nil {
		_, s.err = fmt.Fprintf(s.out, format, args...)
	}
}

func (s *story) say(action string)     { s.printf("%s\n", wrap("   ", "   ", action)) }
func (s *story) result(outcome string) { s.printf("%s\n", wrap("     → ", "       ", outcome)) }

func wrap(first, later, text string) string {
	var done strings.Builder
	line := first
	for i, word := range strings.Fields(safetext.Text(text)) {
		switch {
		case i == 0:
			line += word
		case utf8.RuneCountInString(line+word) >= lineWidth:
			done.WriteString(line + "\n")
			line = later + word
		default:
			line += " " + word
		}
	}
	return done.String() + line
}

// expect tells where an order stands, and checks it.
func (s *story) expect(order client.Order, err error, want state) client.Order {
	s.fail(err)
	got := stateOf(order)
	s.result(fmt.Sprintf("%s: %s, %s %s, id %.8s", state{status: got.status, basis: got.basis}, order.Description, order.Amount, order.Currency, order.ID))
	if order.Hold != "" {
		s.printf("%s\n", wrap("       ", "       ", "held, "+order.Hold+": "+order.HoldDetail))
	}
	s.check(got == want, "the order is %s, and should be %s", got, want)
	return order
}

func (s *story) propose(action string, intent client.Intent, want state) client.Order {
	s.say(action)
	order, err := s.agent.Propose(s.ctx, intent)
	return s.expect(order, err, want)
}

func (s *story) approve(action string, order client.Order, want state) {
	s.say(action)
	order, err := s.lucy.Approve(s.ctx, order.ID, client.ApproveRequest{Digest: order.Digest})
	s.expect(order, err, want)
}

// refused makes an approval that must fail.
func (s *story) refused(want refusal.Code, by *client.Client, id, digest string) {
	_, err := by.Approve(s.ctx, id, client.ApproveRequest{Digest: digest})
	s.check(err != nil, "the approval was taken, and should be refused as %s", want)
	problem, ok := errors.AsType[*client.Problem](err)
	if !ok {
		s.fail(err)
		return
	}
	s.result("refused, " + problem.Error())
	s.check(problem.Code == string(want), "the approval was refused as %s, not %s", problem.Code, want)
}

// look reads an order again, once it has closed or the wait is over.
func (s *story) look(order client.Order, wait time.Duration, want state) client.Order {
	if s.err != nil {
		return order
	}
	order, err := s.lucy.Wait(s.ctx, order.ID, wait)
	return s.expect(order, err, want)
}

// awaitHold goes by the service's clock, which is the one that counts.
func (s *story) awaitHold(order client.Order, hold string) {
	for deadline := time.Now().Add(patience); s.err == nil && order.Hold != hold; {
		s.check(time.Now().Before(deadline), "the order is %s, and should be held %s by now", stateOf(order), hold)
		time.Sleep(pollEvery)
		var err error
		order, err = s.lucy.Order(s.ctx, order.ID)
		s.fail(err)
	}
}

func (s *story) setPolicy(action, supplierURL, automaticLimit string) {
	s.say(action)
	_, err := s.admin.PutPolicy(s.ctx, shopPolicy(supplierURL, automaticLimit), client.PolicyOptions{Raise: true})
	s.fail(err)
}

func (s *story) restart() {
	s.disconnect()
	url, err := s.Restart(s.ctx)
	if s.fail(err); err == nil {
		s.URL = url
		s.fail(s.connect())
	}
}

func (s *story) count(want tally) {
	if s.err != nil {
		return
	}
	budget, err := s.lucy.Budget(s.ctx)
	s.fail(err)
	orders, err := supplier.ReadOrders(s.SupplierDatabase)
	s.fail(err)
	s.last = tally{budget.Reserved, budget.Spent, len(orders)}
	s.say("[" + s.last.String() + "]")
	s.check(s.last == want, "it left %s; it should leave %s", s.last, want)
}
