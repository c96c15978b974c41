package inbox

import (
	"time"

	"github.com/countersign-ledger/countersign/internal/service"
)

// own is what a person's own page shows.
type own struct {
	Passkeys ownPasskeys
	Holder   service.Holder
	SignedIn time.Time
}

func (v *visit) ownPage() error {
	holder, err := v.session.AccessOf(v.ctx(), v.me.Name)
	if err != nil {
		return err
	}
	data := own{Holder: holder, SignedIn: v.session.ExpiresAt}
	if data.Passkeys, err = v.ownPasskeys(); err != nil {
		return err
	}
	return v.show("me", page{Title: "Your sign-in", Section: "/me", Data: data})
}
