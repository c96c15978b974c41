package inbox

import (
	"time"

	"github.com/countersign-ledger/countersign/client"
)

func (v *visit) pause() error { return v.back(v.session.Pause(v.ctx())) }

// resume ends only the pause that the page showed.
func (v *visit) resume() error {
	since, _ := time.Parse(time.RFC3339Nano, v.posted("since")) // anything else is the time of no pause
	return v.back(v.session.ResumeShown(v.ctx(), since))
}

func (v *visit) back(_ client.Budget, err error) error {
	if err != nil {
		return err
	}
	return v.redirect(localPath(v.posted("next")))
}

// frame is what surrounds every page, for one that has nothing else to keep current.
func (v *visit) frame() error { return v.show("frame", page{Title: "Inbox"}) }
