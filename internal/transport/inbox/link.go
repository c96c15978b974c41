package inbox

import (
	"net/http"
	"net/url"
	"strings"
)

type linkForm struct{ Name, Provider, Subject string }

// linkIdentity gives a person an identity at which questions reach them.
func (v *visit) linkIdentity() error {
	if !v.me.Manages() {
		return errNoAdmin
	}
	p, form := page{Title: "Link a chat or email", Section: "/people"}, linkForm{Name: v.query("name"), Provider: "slack"}
	if v.r.Method == http.MethodPost {
		form = linkForm{v.posted("name"), v.posted("provider"), strings.TrimSpace(v.posted("subject"))}
		err := v.session.Link(v.ctx(), form.Name, form.Provider, form.Subject)
		if err == nil {
			return v.redirect("/people")
		}
		p.Refusal = v.explain(err)
	}
	p.Data, p.Source = form, "/people/link?name="+url.QueryEscape(form.Name)
	return v.show("link", p)
}
