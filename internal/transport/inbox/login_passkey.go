package inbox

import (
	"cmp"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/service"
)

func (v *visit) askToSignIn() error {
	if err := v.readForm(maxPublicBytes); err != nil {
		return err
	}
	return v.ask(func(service.PasskeySite) (answer ceremony, err error) {
		answer.Challenge, answer.Digest, err = v.service.ChallengeForSignIn()
		return answer, err
	})
}

func (v *visit) signInWithPasskey() error {
	next := func() string { return localPath(v.posted("next")) }
	unread := v.readForm(maxPublicBytes)
	request, err := fromPasskey[client.SignRequest](v)
	if err = cmp.Or(unread, err); err != nil {
		return v.showLogin(loginForm{Next: next()}, v.explain(err))
	}
	account, _, _ := strings.Cut(v.posted("user"), ".")
	session, refusable, err := v.service.SignInWithPasskey(v.ctx(), account, request)
	switch {
	case len(refusable) > 0:
		v.home = ""
		return v.show("refusable", page{Title: "Your passkey has ended", Data: refusable})
	case err != nil:
		return v.showLogin(loginForm{Next: next()}, v.explain(err))
	}
	v.keep(session)
	return v.redirect(next())
}
