package audit

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
)

// matching sorts a statement's rows under the log's orders.
type matching struct {
	Reconciliation
	book        *Book
	byReference map[string][]*Order
	words       map[*Order]word
	// unclear holds the orders that share a reference which some row names.
	unclear map[*Order]bool
	// ofOrder holds the rows that name an order.
	ofOrder map[int]bool
	// blank and deposits count the rows that were passed over.
	blank, deposits int
	// unpriced lists the blank rows that name an order.
	unpriced []int
}

// Reconcile compares every row with the log, and expects a row for each order in scope.
func (s *Statement) Reconcile(book *Book, scope Scope) (Reconciliation, error) {
	entries, err := s.entries(book.Currency)
	if err = cmp.Or(err, scope.check(book)); err != nil {
		return Reconciliation{}, err
	}
	m := newMatching(book, scope.Destination)
	if s.options.Payments == "" && m.onlyRefunds(entries) {
		return Reconciliation{}, errors.New("the amounts are negative, which means refunds; give --payments negative if they are payments, or else --payments positive")
	}
	for _, e := range entries {
		m.place(e, s.options.Payments == negative)
	}
	m.compareAll(scope)
	m.NotChecked = noted(m.NotChecked, m.blank, "Rows with no amount, passed over: %d.")
	if m.unpriced != nil {
		m.NotChecked = append(m.NotChecked, "Of those, an order is named in "+rowList(m.unpriced)+".")
	}
	m.NotChecked = noted(m.NotChecked, m.deposits, "Deposits that name no order: %d.")
	if s.status < 0 {
		m.NotChecked = append(m.NotChecked, "The statement has no status column, so every row counts as bought.")
	}
	switch unit := s.amounts.Unit; {
	case s.currency >= 0 || unit == string(book.Currency):
	case unit == "":
		m.NotChecked = append(m.NotChecked, fmt.Sprintf("The statement names no currency beside its amounts, so they are taken to be in %s.", book.Currency))
	default:
		m.NotChecked = append(m.NotChecked, fmt.Sprintf("The sign %s is taken to mean %s.", unit, book.Currency))
	}
	m.NotChecked = append(m.NotChecked, s.unreadNotes(m.ofOrder)...)
	return m.Reconciliation, nil
}

// onlyRefunds reports whether money only comes in: in the rows that name
// orders or, if none does, in the whole statement.
func (m *matching) onlyRefunds(entries []entry) bool {
	moved := func(incoming, ofOrder bool) bool {
		return slices.ContainsFunc(entries, func(e entry) bool { return e.bought && e.incoming == incoming && (!ofOrder || m.find(e) != nil) })
	}
	return moved(true, true) && !moved(false, true) || moved(true, false) && !moved(false, false)
}

// newMatching takes only one destination's references, if it is named, since each receiver numbers its own.
func newMatching(book *Book, destination string) *matching {
	m := &matching{book: book, byReference: map[string][]*Order{}, words: map[*Order]word{}, unclear: map[*Order]bool{}, ofOrder: map[int]bool{}}
	m.Sequence, m.NotChecked = book.End.Sequence, []string{"A statement shows what was charged, not what was ordered."}
	for _, order := range book.Orders {
		if order.Reference != "" && (destination == "" || destination == order.Destination) {
			m.byReference[order.Reference] = append(m.byReference[order.Reference], order)
		}
	}
	return m
}

// find tries each cell as what its column holds before trying it as the other,
// since an imported order's id may be another order's reference.
func (m *matching) find(e entry) []*Order {
	for _, orders := range [][]*Order{m.withID(e.id), m.byReference[e.reference], m.withID(e.reference)} {
		if orders != nil {
			return orders
		}
	}
	return m.byReference[e.id]
}

func (m *matching) withID(id string) []*Order {
	if order := cmp.Or(m.book.byID[id], m.book.byID[strings.ToLower(strings.ReplaceAll(id, "-", ""))]); order != nil {
		return []*Order{order}
	}
	return nil
}

// place passes over a deposit only on the payer's own statement. On a
// receiver's, money that comes back is a sign of a purchase.
func (m *matching) place(e entry, payersOwn bool) {
	orders := m.find(e)
	if orders != nil {
		m.ofOrder[e.row] = true
	}
	switch {
	case e.blank:
		if m.blank++; orders != nil {
			m.unpriced = append(m.unpriced, e.row)
		}
	case orders == nil && e.incoming && payersOwn:
		m.deposits++
	case len(orders) == 1:
		m.words[orders[0]] = m.words[orders[0]].with(e)
	case len(orders) > 1:
		m.unanswered("", []int{e.row}, fmt.Sprintf("%d orders have the reference %q, and the row names no order's id.", len(orders), orders[0].Reference))
		for _, order := range orders {
			m.unclear[order] = true
		}
	case e.bought:
		detail := fmt.Sprintf("The statement has %q, for %s, and no order has that id or reference.", cmp.Or(e.id, e.reference), cmp.Or(e.foreign, eventtext.Money(e.amount, m.book.Currency)))
		m.Differences = append(m.Differences, Difference{Kind: notLogged, Rows: []int{e.row}, Detail: detail})
	}
}

func (w word) with(e entry) word {
	w.rows, w.net, w.priced, w.rejected = append(w.rows, e.row), w.net+e.amount, true, w.rejected || !e.bought
	if w.foreign = cmp.Or(w.foreign, e.foreign); e.bought && !e.incoming {
		w.purchases++
	}
	return w
}

func (m *matching) compareAll(scope Scope) {
	free, outside, destinations := 0, 0, map[string]bool{}
	for _, order := range m.book.Orders {
		switch w, listed := m.words[order]; {
		case listed:
			m.compare(order, w)
		case m.unclear[order] || order.Status != events.StatusConfirmed && !order.Status.InFlight():
		case !scope.holds(order):
			outside++
		case order.Cost == 0 && (order.Amount == 0 || order.Status == events.StatusConfirmed):
			free++
		default:
			m.compare(order, w)
			destinations[cmp.Or(order.Destination, "none")] = true
		}
	}
	m.NotChecked = noted(m.NotChecked, free, "Orders that cost nothing and are not on the statement: %d.")
	m.NotChecked = noted(m.NotChecked, outside, "Sent orders of another period or destination: %d.")
	if len(destinations) > 1 {
		names := strings.Join(slices.Sorted(maps.Keys(destinations)), ", ")
		m.NotChecked = append(m.NotChecked, "The missing orders have several destinations ("+names+"). If the statement is from one, name it with --destination.")
	}
}
