package state

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/projections"
)

// Use is what some orders take of a limit.
type Use struct{ projections.Totals }

// useOf is what an order takes as it stands.
func useOf(o *projections.Order) (use Use) {
	switch {
	case o == nil:
	case o.Status.Reserves():
		use.Reserved = o.Amount
	default:
		use.Spent = o.Cost
	}
	return use
}

func (u Use) plus(other Use) Use {
	return Use{projections.Totals{Reserved: u.Reserved + other.Reserved, Spent: u.Spent + other.Spent}}
}

func (u Use) negated() Use { return Use{projections.Totals{Reserved: -u.Reserved, Spent: -u.Spent}} }

// counter sums what orders use, for each subject. It knows of no limit and no
// calendar: its owner says whose an order is, under which time a closed one is
// kept, and from which time to read. Nothing ever resets it.
type counter struct {
	open map[Subject]Use
	// closed is in order of time.
	closed []slot
}

type slot struct {
	at   time.Time
	uses map[Subject]Use
}

func (c *counter) addClosed(j *journal, subject Subject, at time.Time, change Use) {
	i, found := c.find(at)
	if !found {
		assign(j, &c.closed, slices.Concat(c.closed[:i], []slot{{at, map[Subject]Use{}}}, c.closed[i:]))
	}
	addTo(j, c.closed[i].uses, subject, change)
}

func (c *counter) find(at time.Time) (int, bool) {
	return slices.BinarySearchFunc(c.closed, at, func(s slot, at time.Time) int { return s.at.Compare(at) })
}

func (c *counter) slotsSince(since time.Time) []slot {
	i, _ := c.find(since)
	return c.closed[i:]
}

// used is a subject's open orders, and its closed ones from a time on.
func (c *counter) used(subject Subject, since time.Time) Use {
	use := c.open[subject]
	for _, s := range c.slotsSince(since) {
		use = use.plus(s.uses[subject])
	}
	return use
}

// subjects yields each subject that uses anything, those with open orders first.
func (c *counter) subjects(since time.Time) iter.Seq[Subject] {
	return func(yield func(Subject) bool) {
		seen := map[Subject]bool{}
		for _, s := range append([]slot{{uses: c.open}}, c.slotsSince(since)...) {
			for subject := range s.uses {
				if !seen[subject] && !yield(subject) {
					return
				}
				seen[subject] = true
			}
		}
	}
}

func (c *counter) clone() *counter {
	copied := &counter{maps.Clone(c.open), slices.Clone(c.closed)}
	for i, s := range c.closed {
		copied.closed[i].uses = maps.Clone(s.uses)
	}
	return copied
}

func addTo(j *journal, uses map[Subject]Use, subject Subject, change Use) {
	if sum := uses[subject].plus(change); sum == (Use{}) {
		remove(j, uses, subject)
	} else {
		put(j, uses, subject, sum)
	}
}
