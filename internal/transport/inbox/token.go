package inbox

import (
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

type tokenForm struct {
	Name, Role, TTL string
	// Press is the same for every press of one form, which makes one token.
	Press string
	Made  client.Token
}

func (v *visit) makeToken() error {
	if !v.me.Manages() {
		return errNoAdmin
	}
	p, form := page{Title: "Make a token", Section: "/people", Source: "/people/token"}, tokenForm{Press: rand.Text()}
	if v.r.Method == http.MethodPost {
		form.Name, form.Role, form.TTL = strings.TrimSpace(v.posted("name")), v.posted("role"), v.posted("ttl")
		var err error
		if form.Made, err = v.session.MakeToken(v.ctx(), client.TokenRequest{Name: form.Name, Role: events.Role(form.Role), TTL: form.TTL}, v.posted("press")); err != nil {
			p.Refusal = v.explain(err)
		}
	}
	p.Data = form
	return v.show("token_new", p)
}
