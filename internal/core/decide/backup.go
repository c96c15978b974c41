package decide

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var toBackUp = Right{"make a backup", []events.Role{events.Admin}}

// AuthorizeBackup accepts only an admin of the default account, since a backup holds every account's log.
func AuthorizeBackup(s *State, actor Actor) error {
	admin, err := Authorize(s, actor, toBackUp)
	if admin.UsableAt(s.Now) && s.Name != DefaultAccount {
		return refusal.New(refusal.Forbidden, "Only an admin of the account %q can make a backup. For this account's log alone, use `countersign audit export`.", DefaultAccount)
	}
	return err
}
