package state

import (
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const maxAlarms = 100

// Alarm is something in the log that a person should look at.
type Alarm struct {
	// Kind is "contradiction", "burned" or "stray".
	Kind string
	// At is when it happened. For a stray, it is the time of the commit before.
	At time.Time
	// Order is empty for a stray.
	Order  string
	Detail string
}

// Alarms returns the latest hundred, oldest first.
func (a *Account) Alarms() []Alarm { return a.alarms }

// NoteStray raises an alarm for a message that was not a commit. It cannot be
// undone, so call it only after [Account.Keep].
func (a *Account) NoteStray(stray error, at time.Time) {
	a.raise(Alarm{Kind: "stray", At: at, Detail: "Something else published to the log, with no effect: " + stray.Error() + "."})
	a.Keep()
}

// AlarmOf returns the alarm that an event raises, if it raises one.
func AlarmOf(event events.Event, at time.Time) (Alarm, bool) {
	switch e := event.(type) {
	case events.Contradicted:
		detail := fmt.Sprintf("The order stood as %s, and was then reported as %s.", e.Stood, e.Status)
		return Alarm{Kind: "contradiction", At: at, Order: e.Order, Detail: detail}, true
	case events.Revoked:
		if e.Burned {
			return Alarm{Kind: "burned", At: at, Order: e.Order, Detail: e.Reason}, true
		}
	}
	return Alarm{}, false
}

func (a *Account) raiseFor(event events.OrderEvent, at time.Time) {
	if alarm, raised := AlarmOf(event, at); raised {
		a.raise(alarm)
	}
}

func (a *Account) raise(alarm Alarm) {
	kept := a.alarms[max(0, len(a.alarms)+1-maxAlarms):]
	assign(&a.journal, &a.alarms, append(slices.Clone(kept), alarm))
}
