package inbox

import (
	"crypto/rand"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// A passkey's button sends its form twice. The script first sends it to ask what
// the authenticator is to do, and then as usual, with the answer in the field "passkey".

func (in *inbox) passkeyRoutes(mux *http.ServeMux) {
	for pattern, page := range map[string]func(*visit) error{
		"POST /passkeys/ask":            (*visit).askOfPasskey,
		"POST /passkeys":                (*visit).enrolPasskey,
		"GET /passkeys":                 func(v *visit) error { return v.redirect("/me") },
		"GET /pending":                  (*visit).pendingList,
		"GET /pending/{number}":         func(v *visit) error { return v.showPending(nil) },
		"GET /pending/{number}/{verb}":  func(v *visit) error { return v.redirect(v.pendingPath()) },
		"POST /pending/{number}/{verb}": (*visit).decidePending,
	} {
		mux.Handle(pattern, in.signedIn(page))
	}
	mux.Handle("POST /login/passkey/ask", in.public((*visit).askToSignIn))
	mux.Handle("POST /login/passkey", in.public((*visit).signInWithPasskey))
	mux.Handle("GET /refuse", in.public((*visit).refuseAsTold))
	mux.Handle("POST /refuse", in.public((*visit).refuseAsTold))
}

// ceremony is what the script is to do: show Error, go to MoveTo, make a key for User, or else sign.
type ceremony struct {
	client.Challenge
	Digest string       `json:"digest,omitempty"`
	User   *passkeyUser `json:"user,omitempty"`
	MoveTo string       `json:"move_to,omitempty"`
	Error  string       `json:"error,omitempty"`
}

// passkeyUser has an ID that begins with the account, which is how a passkey names that as it
// signs in. The rest is random, or an authenticator would drop the key that it already has.
type passkeyUser struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

// ask answers the script. On another origin than the passkeys' own, it sends the person there.
func (v *visit) ask(here func(service.PasskeySite) (ceremony, error)) error {
	var answer ceremony
	site, err := v.service.PasskeySite()
	switch {
	case err != nil:
	case v.posted("origin") != site.Origin:
		answer.MoveTo, err = v.signInAt(site.Origin)
	default:
		answer, err = here(site)
	}
	if err != nil {
		answer = ceremony{Error: v.explain(err).Detail}
	}
	v.w.Header().Set("Content-Type", "application/json")
	return json.MarshalWrite(v.w, answer)
}

// signInAt is the address of this page on another origin, with a sign-in for whoever has one here.
func (v *visit) signInAt(origin string) (string, error) {
	query := url.Values{"next": {localPath(v.posted("from"))}}
	if v.session != nil {
		login, err := v.session.Login(v.ctx())
		if err != nil {
			return "", err
		}
		_, code, _ := strings.Cut(login.URL, "code=")
		query.Set("code", code)
	}
	return origin + "/login?" + query.Encode(), nil
}

func (v *visit) askOfPasskey() error {
	return v.ask(func(site service.PasskeySite) (answer ceremony, err error) {
		challengeFor := v.session.ChallengeForChange
		switch v.posted("about") {
		case "enrol":
			answer.RelyingParty, answer.User = site.RelyingParty, &passkeyUser{ID: v.me.Account + "." + rand.Text()[:16], Name: v.me.Name + " (" + v.me.Account + ")"}
			return answer, nil
		case "order":
			challengeFor = v.session.ChallengeForOrder
		case "mandate":
			challengeFor = v.session.ChallengeForMandate
		}
		answer.Digest = v.posted("digest")
		answer.Challenge, err = challengeFor(v.ctx(), v.posted("id"), client.ChallengeRequest{Digest: answer.Digest})
		return answer, err
	})
}

// fromPasskey reads what the script put in the form.
func fromPasskey[T any](v *visit) (answer T, _ error) {
	if json.Unmarshal([]byte(v.posted("passkey")), &answer) != nil {
		return answer, refusal.New(refusal.InvalidRequest, "A passkey needs JavaScript, so nothing was done. Turn it on for this site, and press the button again.")
	}
	return answer, nil
}

func (v *visit) enrolPasskey() error {
	request, err := fromPasskey[client.PasskeyRequest](v)
	if err == nil {
		_, err = v.session.EnrolPasskey(v.ctx(), request)
	}
	if err != nil {
		return err
	}
	return v.redirect("/me#passkeys")
}

// ownPasskeys is the part of a person's page that has theirs.
type ownPasskeys struct {
	Keys []client.Passkey
	// Unusable says why none can be made at this service's address.
	Unusable string
}

func (v *visit) ownPasskeys() (own ownPasskeys, _ error) {
	if _, err := v.service.PasskeySite(); err != nil {
		own.Unusable = v.explain(err).Detail
	}
	list, err := v.session.Passkeys(v.ctx())
	own.Keys = slices.DeleteFunc(list.Passkeys, func(key client.Passkey) bool { return key.Name != v.me.Name || key.Ended })
	return own, err
}

func (v *visit) signOrder(shown service.Shown) (*client.Order, error) {
	request, err := fromPasskey[client.SignRequest](v)
	if err != nil {
		return nil, err
	}
	return v.session.SignShown(v.ctx(), v.shownApproval(shown), request)
}

func (v *visit) signMandate(id string) (client.Mandate, error) {
	request, err := fromPasskey[client.SignRequest](v)
	if err != nil {
		return client.Mandate{}, err
	}
	return v.session.SignShownMandate(v.ctx(), id, request, v.r.PostForm["approver"])
}

// Signing is the person's choice to sign, unless that would bring the order no nearer to going.
func (c card) Signing() *client.Choice {
	if choice := c.May.Find("sign"); choice != nil && choice.Effect != "none" {
		return choice
	}
	return nil
}
