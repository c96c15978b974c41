package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

// maxEndedChanges is how many changes are remembered once they have ended.
const maxEndedChanges = 50

// Change is something that could get round a signed rule, and all that has happened to it.
type Change struct {
	events.ChangeProposed
	ProposedAt time.Time
	// Due is when it takes effect, unless it is refused.
	Due        time.Time
	Signatures []ChangeSignature
	// Refusal is the first, and is nil if there has been none.
	Refusal *events.ChangeRefused
	// EndedAt is zero while it waits. Dropped says why, if it ended with no effect.
	EndedAt time.Time
	Dropped string
}

// ChangeSignature names who signed for a change, and with which passkey.
type ChangeSignature struct{ By, Credential string }

// Waits reports whether the change has yet to take effect or be dropped.
func (c Change) Waits() bool { return c.Change != 0 && c.EndedAt.IsZero() }

// changeSet is replaced whole, so a snapshot may share it.
type changeSet struct {
	List  []Change
	Count int64
	// Uncounted has the id of each passkey whose signatures do not count.
	Uncounted []string
}

// Changes lists, oldest first, the changes that wait and the latest that have ended.
func (a *Account) Changes() []Change { return a.changes.List }

// NextChange is the number that the next change takes.
func (a *Account) NextChange() int64 { return a.changes.Count + 1 }

// Change returns the change with a number, or the zero Change.
func (a *Account) Change(number int64) Change {
	if i := slices.IndexFunc(a.changes.List, func(c Change) bool { return c.Change == number }); i >= 0 {
		return a.changes.List[i]
	}
	return Change{}
}

// PasskeyCounts reports whether a passkey was enrolled while no rule was signed, or has been accepted since.
func (a *Account) PasskeyCounts(id string) bool {
	return a.Credential(id).Passkey != nil && !slices.Contains(a.changes.Uncounted, id)
}

// applyToChanges follows every event but an order's, since several end a change or begin its wait again.
func (a *Account) applyToChanges(event events.Event, at time.Time) error {
	switch e := event.(type) {
	case events.TokenIssued:
		if e.Passkey != nil && len(a.Policy.Limits.Signed) > 0 {
			assign(&a.journal, &a.changes.Uncounted, append(slices.Clip(a.changes.Uncounted), e.ID))
		}
	case events.TokenRevoked:
		a.dropChanges(at, "The passkey was revoked.", func(c Change) bool { return c.Passkey == e.ID })
	case events.PolicySet:
		a.dropChanges(at, "Another policy was installed.", func(c Change) bool { return c.Kind == events.ChangeOfPolicy })
		if len(e.Limits.Signed) == 0 {
			a.dropChanges(at, "No rule is signed any more.", func(c Change) bool { return c.Kind == events.ChangeOfRecords })
			a.clearRecords(acceptedPrefix)
		}
	case events.Restored, events.KeyRotated: // either may have lost a refusal, or kept people from making one
		a.editChanges(Change.Waits, func(c *Change) { c.Due = at.Add(events.ChangeWait) })
	case events.ChangeProposed:
		a.dropChanges(at, "A later one took its place.", func(c Change) bool { return c.Kind == e.Kind && c.Passkey == e.Passkey })
		assign(&a.journal, &a.changes.List, append(slices.Clip(a.changes.List), Change{ChangeProposed: e, ProposedAt: at, Due: at.Add(events.ChangeWait)}))
		assign(&a.journal, &a.changes.Count, e.Change)
	case events.ChangeSigned:
		return a.editChange(e.Change, func(c *Change) {
			others := slices.DeleteFunc(slices.Clone(c.Signatures), func(s ChangeSignature) bool { return s.By == e.By })
			c.Signatures = append(others, ChangeSignature{e.By, e.Credential})
		})
	case events.ChangeRefused:
		return a.editChange(e.Change, func(c *Change) { c.Refusal = &e })
	case events.ChangeAccepted:
		return a.editChange(e.Change, func(c *Change) { a.acceptChange(c, at) })
	case events.ChangeDropped:
		return a.editChange(e.Change, func(c *Change) { a.endChange(c, at, e.Reason) })
	}
	return nil
}

func (a *Account) acceptChange(c *Change, at time.Time) {
	switch c.Kind {
	case events.ChangeOfPasskey:
		assign(&a.journal, &a.changes.Uncounted, slices.DeleteFunc(slices.Clone(a.changes.Uncounted), func(id string) bool { return id == c.Passkey }))
	case events.ChangeOfRecords:
		a.acceptRecords()
	case events.ChangeOfPolicy: // its own event follows
	}
	a.endChange(c, at, "")
}

func (a *Account) endChange(c *Change, at time.Time, dropped string) {
	c.EndedAt, c.Dropped, c.Source = at, dropped, ""
	if c.Kind == events.ChangeOfRecords {
		a.clearRecords(proposedPrefix)
	}
}

func (a *Account) dropChanges(at time.Time, why string, chosen func(Change) bool) {
	a.editChanges(func(c Change) bool { return c.Waits() && chosen(c) }, func(c *Change) { a.endChange(c, at, why) })
}

func (a *Account) editChange(number int64, edit func(*Change)) error {
	if !a.Change(number).Waits() {
		return fmt.Errorf("change %d is not waiting", number)
	}
	a.editChanges(func(c Change) bool { return c.Change == number }, edit)
	return nil
}

func (a *Account) editChanges(chosen func(Change) bool, edit func(*Change)) {
	if !slices.ContainsFunc(a.changes.List, chosen) {
		return
	}
	list, ended := slices.Clone(a.changes.List), 0
	for i := len(list) - 1; i >= 0; i-- {
		edited := chosen(list[i])
		if edited {
			edit(&list[i])
		}
		if list[i].Waits() || edited {
			continue
		}
		if ended++; ended >= maxEndedChanges {
			list = slices.Delete(list, i, i+1)
		}
	}
	assign(&a.journal, &a.changes.List, list)
}
