package state

import "time"

// CountsFrom is when the period or window that holds now began, or zero if orders count for ever.
func (t Tally) CountsFrom(now time.Time) time.Time {
	if t.WindowMS > 0 {
		return now.Add(-t.Window())
	}
	if t.Period == "" {
		return time.Time{}
	}
	const furthestAhead = 15 * time.Hour // of any zone
	present := t.periodOf(now)
	at := present.Add(-furthestAhead)
	for t.periodOf(at).Before(present) {
		at = t.ResetsAt(at)
	}
	return at
}
