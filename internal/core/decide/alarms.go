package decide

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// maxAcknowledged is more than an account can have alarms.
	maxAcknowledged = 128
	// maxStalledNamed bounds an acknowledgement. An alarm about more orders comes back as soon as they change.
	maxStalledNamed = 1000
)

// Alarms lists the log's alarms, oldest first, and last any that stands now.
func Alarms(s *State) []state.Alarm {
	standing := slices.Concat(stallAlarms(s), flawAlarms(s), adminAlarms(s), clockAlarms(s))
	for i, alarm := range standing {
		if seen := s.Acknowledgement(alarm.Kind); seen.Alarm == alarm.ID || fewerStalled(alarm, seen) {
			standing[i].AcknowledgedBy, standing[i].AcknowledgedAt = seen.By, seen.At
		}
	}
	return slices.Concat(s.Alarms(), standing)
}

// fewerStalled keeps an acknowledgement good while the orders that it was about settle one by one.
// Times alone cannot tell, since an order that begins to fail late counts as stalled from long before.
func fewerStalled(alarm state.Alarm, seen state.Acknowledgement) bool {
	unseen := func(id string) bool {
		_, found := slices.BinarySearch(seen.Orders, id)
		return !found
	}
	return len(alarm.Orders) > 0 && !slices.ContainsFunc(alarm.Orders, unseen) && !alarm.At.After(seen.Through)
}

// clockAlarms names its alarm by the log's time, which stands still for as long as the alarm does.
func clockAlarms(s *State) []state.Alarm {
	if detail := (&recheck{State: s}).clockAgrees(); detail != "" {
		return []state.Alarm{{ID: state.AlarmID("clock", s.Now.UnixNano()), Kind: "clock", At: s.Now, Detail: detail, Count: 1}}
	}
	return nil
}

var nextSteps = map[string]string{
	"contradiction": "Ask the receiver what really happened. If the order's outcome or cost is wrong, correct it on the order's page.",
	"burned":        "Find out why the agent tried another call than was approved. If you do not trust it, revoke its token.",
	"stalled":       "See whether the receiver is up, and ask it what arrived. Then resolve or revoke each order that the service is not trying again.",
	"undelivered":   "Mend the channel's address or secret. Until then, watch the inbox for what waits.",
	"stray":         "Find what else publishes to the broker, and take away its access.",
	"policy":        "Have an admin install a mended policy.",
	"admin":         "Give an admin a token that lasts.",
	"clock":         "Correct the clock of whichever server is wrong.",
}

// NextStep says what a person should do about an alarm of a kind.
func NextStep(kind string) string { return nextSteps[kind] }

// Acknowledges reports whether a credential may acknowledge alarms. An admin
// may, operator or not, since some alarms only an admin can end.
func Acknowledges(s *State, person projections.Credential) bool {
	return person.Role == events.Admin || Decides(s, person)
}

// Acknowledge records that a person has seen some alarms, as they stood. The first to do so keeps the name.
func Acknowledge(s *State, actor Actor, ids []string) (list []events.Event, err error) {
	person, err := Authorize(s, actor, ToDecide)
	if err == nil && !Acknowledges(s, person) {
		_, err = operator(s, actor)
	}
	if err != nil {
		return nil, err
	}
	if len(ids) == 0 || len(ids) > maxAcknowledged {
		return nil, refusal.New(refusal.InvalidRequest, "Give the ids of 1 to %d alarms to acknowledge.", maxAcknowledged)
	}
	alarms := Alarms(s)
	for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
		i := slices.IndexFunc(alarms, func(alarm state.Alarm) bool { return alarm.ID == id })
		if i < 0 {
			return nil, refusal.New(refusal.NotFound, "Nothing was acknowledged, since the alarm %.20q has happened again, has ended or never was. Read the alarms again.", id)
		}
		if alarm := alarms[i]; alarm.AcknowledgedBy == "" {
			seen := events.AlarmAcknowledged{Alarm: id, Kind: alarm.Kind, By: person.Name}
			if count := len(alarm.Orders); count > 0 {
				seen.Orders, seen.Through = alarm.Orders[:min(count, maxStalledNamed)], alarm.At
			}
			list = append(list, seen)
		}
	}
	return list, nil
}
