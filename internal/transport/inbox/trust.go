package inbox

import "github.com/countersign-ledger/countersign/client"

func (v *visit) trust() error {
	list, err := v.session.Trust(v.ctx())
	if err != nil {
		return err
	}
	return v.show("trust", page{Title: "Trust", Section: "/trust", Live: "offer", Data: list})
}

func (v *visit) resetTrust() error {
	if _, err := v.session.ResetTrust(v.ctx(), client.TrustResetRequest{Agent: v.posted("agent"), Tool: v.posted("tool")}); err != nil {
		return err
	}
	return v.redirect("/trust")
}
