package inbox

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
)

// inviteForm is the form as it was filled in. Kind is a role, with "+decides" if the policy is to name the person.
type inviteForm struct {
	Name, Kind string
	Again      bool
}

func (v *visit) invite() error {
	if !v.me.Manages() {
		return errNoAdmin
	}
	form := inviteForm{Name: v.query("again"), Kind: "operator+decides", Again: v.query("again") != ""}
	if role := v.query("role"); role == "auditor" || role == "admin" && v.query("decides") != "true" {
		form.Kind = role
	} else if role == "admin" {
		form.Kind = "admin+decides"
	}
	var refused *refusal.Error
	if v.r.Method == http.MethodPost {
		form = inviteForm{Name: strings.TrimSpace(v.posted("name")), Kind: v.posted("kind"), Again: v.posted("again") != ""}
		role, decides := strings.CutSuffix(form.Kind, "+decides")
		invitation, err := v.session.Invite(v.ctx(), form.Name, events.Role(role), form.Again)
		if err == nil && decides && invitation.Unlisted {
			return v.letDecide(invitation.Name, invitation.ID)
		} else if err == nil {
			return v.redirect("/people/invitations/" + invitation.ID)
		}
		refused = v.explain(err)
	}
	return v.show("invite", page{Title: "Invite a colleague", Section: "/people", Source: "/people/invite", Refusal: refused, Data: form})
}

type invitationView struct {
	service.Invitation
	Link    sharedLink
	Pending int
}

func (v *visit) invitation() error { return v.showInvitation(v.r.PathValue("id"), nil) }

func (v *visit) showInvitation(id string, refused *refusal.Error) error {
	invitation, err := v.session.Invitation(v.ctx(), id)
	if err != nil {
		return err
	}
	data := invitationView{invitation, sharedLinkTo(invitation.URL), v.pendingOperator()}
	return v.show("invitation", page{Title: "Invitation", Section: "/people", Source: "/people/invitations/" + id, Refusal: refused, Data: data})
}

type invitedView struct {
	service.Invitation
	Code, Press, SignOn string
}

// invited only offers the invitation, since chat apps and mail scanners open links too.
func (v *visit) invited() error { return v.showInvited(v.query("code"), nil) }

func (v *visit) showInvited(code string, refused *refusal.Error) error {
	invitation, err := v.service.Invited(v.ctx(), code)
	if err != nil {
		return v.showLogin(loginForm{Next: "/"}, v.explain(err))
	}
	data := invitedView{Invitation: invitation, Code: code}
	if v.provider != nil {
		data.SignOn = v.signOnLink(url.Values{"invitation": {code}, "mark": {browserMark(v.browserSecret())}})
	} else {
		data.Press = v.newPress()
	}
	v.home = ""
	return v.show("invited", page{Title: "You are invited", Refusal: refused, Data: data})
}

func (v *visit) acceptInvitation() error {
	if err := v.readForm(maxPublicBytes); err != nil {
		return err
	}
	token, session, err := v.service.Accept(v.ctx(), v.posted("code"), v.browser())
	if err == nil {
		v.me, err = session.Identity(v.ctx())
	}
	if err != nil {
		return v.showLogin(loginForm{Next: "/"}, v.explain(err))
	}
	v.keep(session)
	v.session = session
	return v.show("welcome", page{Title: "Welcome", Source: "/", Data: token})
}
