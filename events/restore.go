package events

import "time"

// Restored ends a log that was put back from a backup, which knows nothing of
// what was sent after it was made. The account is paused and not reconciled,
// and no earlier approval is enough by itself.
type Restored struct {
	// BackupAt is when the backup says that it was made. It is zero for a log
	// that was found with nothing to show that it had kept its end.
	BackupAt time.Time `json:"backup_at"`
}

// Reconciled is an admin's word that the log again has all that was sent.
type Reconciled struct {
	By string `json:"by"`
}

// SentEarlier says that an order which this log never sent was sent all the
// same, by an earlier system or in a history that a restore lost. The commit
// goes on as for an imported [Proposed] that was sent, and leaves the order UNKNOWN.
type SentEarlier struct {
	Order string `json:"order"`
	// By is the admin who imported a row or the operator who gave evidence. It
	// is empty when a lookup found the order.
	By string `json:"by,omitzero"`
	// Source and Row are as in [Import], and set only for a row.
	Source string `json:"source,omitzero"`
	Row    string `json:"row,omitzero"`
}
