package inbox

import (
	"errors"
	"net/url"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/signon"
)

const (
	signOnPath   = "/login/sso"
	signOnCookie = "countersign_signon"
	// signOnPatience is how long a person has at their provider.
	signOnPatience = 15 * time.Minute
	// maxCarried bounds each address or name in the cookie, of which a browser keeps 4 KiB.
	maxCarried = 800
)

// signingOn is what a browser carries to the provider and back, in an encrypted
// cookie, since the host's other ports can ask for it.
type signingOn struct {
	signon.Attempt
	Next, Account, Invitation string
	Ends                      time.Time
}

var errNoSignOn = refusal.New(refusal.NotFound, "This server has no single sign-on. Sign in another way.")

// signOnLink is a link and not a form, whose redirect the content policy would block. It
// leads to the public address, where the browser will bring its cookie back.
func (v *visit) signOnLink(query url.Values) string {
	if v.provider == nil {
		return ""
	}
	return v.service.PublicURL + signOnPath + "?" + query.Encode()
}

// browserMark shows that a link came from a page that this browser was given.
func browserMark(secret string) string { return events.Hash([]byte(secret))[:32] }

func (v *visit) beginSignOn() error {
	flow := signingOn{Next: localPath(v.query("next")), Account: v.query("account"), Invitation: v.query("invitation"), Ends: time.Now().Add(signOnPatience)}
	if len(flow.Next) > maxCarried {
		flow.Next = "/"
	}
	switch {
	case v.provider == nil:
		return errNoSignOn
	case len(flow.Account)+len(flow.Invitation) > maxCarried:
		return refusal.New(refusal.InvalidRequest, "That link is too long. Start again from the sign-in page.")
	case flow.Invitation != "" && v.query("mark") != browserMark(v.browserSecret()):
		// No other site may have a person accept an invitation that they have not seen.
		v.home = ""
		return v.redirect("/login/invitation?code=" + url.QueryEscape(flow.Invitation))
	}
	address, attempt, err := v.provider.Begin(v.ctx())
	if err != nil {
		return v.signOnFailed(flow, err)
	}
	flow.Attempt = attempt
	plain, err := json.Marshal(flow)
	if err != nil {
		return err
	}
	v.setLoginCookie(signOnCookie, v.service.ConcealSignOn(plain), signOnPatience)
	v.home = ""
	return v.redirect(address)
}

func (v *visit) finishSignOn() error {
	if v.provider == nil {
		return errNoSignOn
	}
	flow, begun := v.signOnUnderWay()
	if !begun {
		return v.showLogin(loginForm{Next: "/"}, refusal.New(refusal.Unauthenticated, "That sign-on was not begun in this browser, has been used or took too long. Try again."))
	}
	subject, err := v.provider.Finish(v.ctx(), flow.Attempt, v.r.URL.Query())
	if err != nil {
		return v.signOnFailed(flow, err)
	}
	var session *service.Session
	switch accounts := v.service.SignOnAccounts(subject); {
	case flow.Invitation != "":
		session, err = v.service.AcceptBySignOn(v.ctx(), flow.Invitation, subject)
	case flow.Account == "" && len(accounts) > 1:
		return v.chooseAccount(flow, accounts)
	case flow.Account == "" && len(accounts) == 1:
		session, err = v.service.SignOn(v.ctx(), accounts[0], subject)
	default:
		session, err = v.service.SignOn(v.ctx(), flow.Account, subject)
	}
	if err != nil {
		return v.showLogin(loginForm{Next: flow.Next}, v.explain(err))
	}
	v.keep(session)
	v.setLoginCookie(signOnCookie, "", -time.Second)
	return v.redirect(flow.Next)
}

func (v *visit) signOnUnderWay() (flow signingOn, begun bool) {
	cookie, err := v.r.Cookie(signOnCookie)
	if err != nil {
		return flow, false
	}
	plain, err := v.service.RevealSignOn(cookie.Value)
	return flow, err == nil && json.Unmarshal(plain, &flow) == nil && time.Now().Before(flow.Ends)
}

func (v *visit) signOnFailed(flow signingOn, err error) error {
	v.log.Warn("a single sign-on failed", "error", err)
	refused := refusal.New(refusal.Unauthenticated, "The sign-on was refused or could not be verified, so you are not signed in. Try again; if this lasts, an admin can see why in the server's messages.")
	if errors.Is(err, signon.ErrUnreachable) {
		refused = refusal.New(refusal.Unavailable, "Your sign-on provider cannot be reached. Try again in a while; the server's messages say more. A token still works.")
	}
	if flow.Invitation != "" {
		return v.showInvited(flow.Invitation, refused)
	}
	return v.showLogin(loginForm{Next: flow.Next}, refused)
}

type accountChoice struct{ Name, Link string }

func (v *visit) chooseAccount(flow signingOn, accounts []string) error {
	choices := make([]accountChoice, len(accounts))
	for i, name := range accounts {
		choices[i] = accountChoice{name, v.signOnLink(url.Values{"account": {name}, "next": {flow.Next}})}
	}
	return v.show("login_accounts", page{Title: "Choose an account", Data: choices})
}
