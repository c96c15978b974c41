package decide

import (
	"fmt"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
)

// adminNotice is how long before the last admin's token ends that the alarm stands.
const adminNotice = 30 * 24 * time.Hour

const recoverAdvice = "only `countersign token recover`, with the signing key, can make one"

// LastAdminWarning says so if the account has no admin, or will have none by a
// time. The zero time stands for ever.
func LastAdminWarning(s *State, by time.Time) string {
	var last time.Time
	for _, credential := range s.Credentials() {
		switch {
		case credential.Role != events.Admin || !credential.UsableAt(s.Now) || IsInvitation(credential):
		case credential.ExpiresAt.IsZero() || !by.IsZero() && credential.UsableAt(by):
			return ""
		case credential.ExpiresAt.After(last):
			last = credential.ExpiresAt
		}
	}
	if last.IsZero() {
		return "The account has no admin token left, and " + recoverAdvice + "."
	}
	return fmt.Sprintf("The account's last admin token ends at %s. Make another before then; afterwards %s.", last.Format(time.RFC3339), recoverAdvice)
}

func adminAlarms(s *State) []state.Alarm {
	if detail := LastAdminWarning(s, s.Now.Add(adminNotice)); detail != "" {
		return []state.Alarm{{ID: state.AlarmID("admin", detail), Kind: "admin", At: s.Now, Detail: detail, Count: 1}}
	}
	return nil
}
