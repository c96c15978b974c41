package events

import "time"

// AlarmAcknowledged is a person's word that they have seen an alarm as it
// stood. It changes no order, and the alarm is raised anew if it happens again.
type AlarmAcknowledged struct {
	// Alarm is its id, which is another each time that it happens.
	Alarm string `json:"alarm"`
	Kind  string `json:"kind"`
	// Orders and Through are for an alarm about stalled orders: their ids, and when the latest stalled.
	Orders  []string  `json:"orders,omitzero"`
	Through time.Time `json:"through,omitzero"`
	By      string    `json:"by"`
}
