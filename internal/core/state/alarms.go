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
	// ID is another each time that it happens, so that nobody acknowledges what they have not seen.
	ID string
	// Kind is "contradiction", "burned", "undelivered" or "stray".
	Kind string
	// At is when it last happened. For a stray, it is the time of the commit before.
	At time.Time
	// Order and Agent are empty unless it is about an order.
	Order  string
	Agent  string
	Detail string
	// Count is how often it has happened. All strays are one alarm.
	Count int
	// Orders has the ids of those that a stalled alarm is about, sorted.
	Orders []string

	AcknowledgedBy string
	AcknowledgedAt time.Time
}

// AlarmID names an alarm by all that makes it the one that it is.
func AlarmID(parts ...any) string { return events.Hash(fmt.Appendln(nil, parts...))[:12] }

// Acknowledgement is an acknowledgement, and when it was given.
type Acknowledgement struct {
	events.AlarmAcknowledged
	At time.Time
}

// Acknowledgement returns the latest for a kind of alarm that is in no event,
// and stands only as long as its cause.
func (a *Account) Acknowledgement(kind string) Acknowledgement { return a.acknowledged[kind] }

func (a *Account) acknowledge(e events.AlarmAcknowledged, at time.Time) {
	i := slices.IndexFunc(a.alarms, func(alarm Alarm) bool { return alarm.ID == e.Alarm })
	if i < 0 {
		put(&a.journal, a.acknowledged, e.Kind, Acknowledgement{e, at})
		return
	}
	kept := slices.Clone(a.alarms)
	kept[i].AcknowledgedBy, kept[i].AcknowledgedAt = e.By, at
	assign(&a.journal, &a.alarms, kept)
}

// Alarms returns at most a hundred, oldest first.
func (a *Account) Alarms() []Alarm { return a.alarms }

// NoteStray raises an alarm for a message that was not a commit. It cannot be
// undone, so call it only after [Account.Keep].
func (a *Account) NoteStray(stray error, at time.Time) {
	a.raise(Alarm{Kind: "stray", At: at, Detail: "Something else published to the log, with no effect: " + stray.Error() + ".", Count: 1})
	a.Keep()
}

// AlarmOf returns the alarm that an event raises, if it raises one.
func AlarmOf(event events.Event, at time.Time) (Alarm, bool) {
	switch e := event.(type) {
	case events.Contradicted:
		detail := fmt.Sprintf("The order stood as %s, and was then reported as %s.", e.Stood, e.Status)
		return Alarm{Kind: "contradiction", At: at, Order: e.Order, Detail: detail, Count: 1}, true
	case events.Undelivered:
		return Alarm{Kind: "undelivered", At: at, Detail: fmt.Sprintf("Notifications are not getting through to %s: %s.", e.Channel, e.Reason), Count: 1}, true
	case events.Revoked:
		if e.Burned {
			return Alarm{Kind: "burned", At: at, Order: e.Order, Detail: e.Reason, Count: 1}, true
		}
	}
	return Alarm{}, false
}

// Raised reports whether the alarm of an event is already on the list.
func (a *Account) Raised(event events.Event) bool {
	alarm, raises := AlarmOf(event, time.Time{})
	return raises && slices.ContainsFunc(a.alarms, alarm.repeats)
}

func (a *Account) raiseFor(event events.Event, agent string, at time.Time) {
	if alarm, raised := AlarmOf(event, at); raised {
		alarm.Agent = agent
		a.raise(alarm)
	}
}

func (alarm Alarm) repeats(earlier Alarm) bool {
	return alarm.Kind == earlier.Kind && alarm.Order == earlier.Order && (alarm.Kind == "stray" || alarm.Detail == earlier.Detail)
}

func (a *Account) raise(alarm Alarm) {
	kept := slices.Clone(a.alarms)
	if i := slices.IndexFunc(kept, alarm.repeats); i >= 0 {
		alarm.Count += kept[i].Count
		kept = slices.Delete(kept, i, i+1)
	}
	alarm.ID = AlarmID(alarm.Kind, alarm.Order, alarm.Detail, alarm.Count, alarm.At.UnixNano())
	if kept = append(kept, alarm); len(kept) > maxAlarms {
		i := oldestOfTheCommonest(kept)
		kept = slices.Delete(kept, i, i+1)
	}
	assign(&a.journal, &a.alarms, kept)
}

// oldestOfTheCommonest picks the alarm to drop, so that a flood of one kind
// from one agent pushes off no other.
func oldestOfTheCommonest(alarms []Alarm) int {
	counts, most := map[[2]string]int{}, 0
	for _, alarm := range alarms {
		counts[[2]string{alarm.Kind, alarm.Agent}]++
		most = max(most, counts[[2]string{alarm.Kind, alarm.Agent}])
	}
	return slices.IndexFunc(alarms, func(alarm Alarm) bool { return counts[[2]string{alarm.Kind, alarm.Agent}] == most })
}
