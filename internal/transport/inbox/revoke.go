package inbox

import (
	"net/url"
	"slices"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// removalView is what revoking would end: one credential if Only is set, and else all of a name's.
type removalView struct {
	service.Holder
	Only   string
	Ending []service.Access
	// Own says that the reader is signed in with one of them.
	Own    bool
	Ticked map[string]bool
}

func (v *visit) revokePage() error { return v.showRemoval(v.query("name"), v.query("only"), nil) }

func (v *visit) showRemoval(name, only string, refused *refusal.Error) error {
	if !v.me.Manages() {
		return errNoAdmin
	}
	holder, err := v.session.AccessOf(v.ctx(), name)
	if err != nil {
		return err
	}
	data := removalView{Holder: holder, Only: only, Ending: slices.Concat(holder.Usable, holder.Ended), Ticked: map[string]bool{}}
	if only != "" {
		data.Ending = holder.EndingWith(only)
	}
	data.Own = slices.ContainsFunc(data.Ending, func(a service.Access) bool { return a.Current })
	for _, id := range v.r.PostForm["id"] {
		data.Ticked[id] = true
	}
	source := "/people/revoke?" + url.Values{"name": {name}, "only": {only}}.Encode()
	return v.show("revoke", page{Title: "Revoke access", Section: "/people", Source: source, Refusal: refused, Data: data})
}

func (v *visit) revokeAccess() error {
	name, only := v.posted("name"), v.posted("only")
	allOf := name
	if only != "" {
		allOf = ""
	}
	if err := v.session.Remove(v.ctx(), v.r.PostForm["id"], allOf); err != nil {
		return v.showRemoval(name, "", v.explain(err))
	}
	return v.redirect("/people")
}
