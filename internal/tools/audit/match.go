package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/events"
)

// matching sorts a statement's rows under the log's orders.
type matching struct {
	Reconciliation
	book        *Book
	byReference map[string][]*Order
	words       map[*Order]word
	// unclear holds the orders that share a reference which some row names.
	unclear map[*Order]bool
}

// Reconcile compares every row with the log, and expects a row for each order in scope.
func (s *Statement) Reconcile(book *Book, scope Scope) (Reconciliation, error) {
	entries, err := s.entries(book.Currency)
	if err = cmp.Or(err, scope.check(book)); err != nil {
		return Reconciliation{}, err
	}
	m := newMatching(book, scope.Destination)
	for _, e := range entries {
		m.place(e)
	}
	m.compareAll(scope)
	if s.status < 0 {
		m.NotChecked = append(m.NotChecked, "The statement has no status column, so every row counts as bought.")
	}
	if unit := s.amounts.Unit; unit != "" && unit != string(book.Currency) {
		m.NotChecked = append(m.NotChecked, fmt.Sprintf("The sign %s is taken to mean %s.", unit, book.Currency))
	}
	return m.Reconciliation, nil
}

// newMatching takes only one destination's references, if it is named, since each receiver numbers its own.
func newMatching(book *Book, destination string) *matching {
	m := &matching{book: book, byReference: map[string][]*Order{}, words: map[*Order]word{}, unclear: map[*Order]bool{}}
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

func (m *matching) place(e entry) {
	switch orders := m.find(e); {
	case len(orders) == 1:
		m.words[orders[0]] = m.words[orders[0]].with(e)
	case len(orders) > 1:
		m.unanswered("", []int{e.row}, fmt.Sprintf("%d orders have the reference %q, and the row names no order's id.", len(orders), orders[0].Reference))
		for _, order := range orders {
			m.unclear[order] = true
		}
	case e.bought:
		detail := fmt.Sprintf("The statement has %q, for %s, and no order has that id or reference.", cmp.Or(e.id, e.reference), money(e.amount, m.book.Currency))
		m.Differences = append(m.Differences, Difference{Kind: notLogged, Rows: []int{e.row}, Detail: detail})
	}
}

func (w word) with(e entry) word {
	w.rows, w.net, w.priced, w.rejected = append(w.rows, e.row), w.net+e.amount, true, w.rejected || !e.bought
	if e.bought && e.amount >= 0 {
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
