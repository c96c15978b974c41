package executor

import (
	"container/heap"
	"time"
)

// timerQueue holds one due time for each of some orders.
type timerQueue struct {
	entries entries
	byOrder map[string]*entry
}

type entry struct {
	order string
	due   time.Time
	index int
}

func newTimerQueue() *timerQueue { return &timerQueue{byOrder: map[string]*entry{}} }

func (q *timerQueue) set(order string, due time.Time) {
	if e, found := q.byOrder[order]; found {
		e.due = due
		heap.Fix(&q.entries, e.index)
		return
	}
	e := &entry{order: order, due: due}
	q.byOrder[order] = e
	heap.Push(&q.entries, e)
}

func (q *timerQueue) empty() bool { return len(q.entries) == 0 }

func (q *timerQueue) drop(order string) {
	if e, found := q.byOrder[order]; found {
		heap.Remove(&q.entries, e.index)
		delete(q.byOrder, order)
	}
}

// take removes and returns up to most orders that are due, earliest first.
func (q *timerQueue) take(now time.Time, most int) []string {
	var due []string
	for len(due) < most && len(q.entries) > 0 && !q.entries[0].due.After(now) {
		due = append(due, q.entries[0].order)
		q.drop(q.entries[0].order)
	}
	return due
}

// entries implements [heap.Interface].
type entries []*entry

func (h entries) Len() int { return len(h) }

// Less breaks ties by id, so that the order of setting leaves no trace.
func (h entries) Less(i, j int) bool {
	if byTime := h[i].due.Compare(h[j].due); byTime != 0 {
		return byTime < 0
	}
	return h[i].order < h[j].order
}

func (h entries) Swap(i, j int) {
	h[i], h[j] = h[j], h[i]
	h[i].index, h[j].index = i, j
}

func (h *entries) Push(x any) {
	e := x.(*entry)
	e.index = len(*h)
	*h = append(*h, e)
}

func (h *entries) Pop() any {
	last := len(*h) - 1
	e := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return e
}
