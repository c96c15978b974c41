package inbox

import (
	"net/http"
	"net/url"
	"strconv"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/service"
	"github.com/countersign-ledger/countersign/internal/transport/signon"
)

var errNoAdmin = refusal.New(refusal.Forbidden, "Only an admin can give or revoke access. People lists who is one.")

// peopleRoutes adds the pages on which access is given, taken up and revoked.
func (in *inbox) peopleRoutes(mux *http.ServeMux) {
	for pattern, page := range map[string]func(*visit) error{
		"GET /people":                  (*visit).people,
		"POST /people":                 (*visit).addOperator,
		"GET /people/invite":           (*visit).invite,
		"POST /people/invite":          (*visit).invite,
		"GET /people/invitations/{id}": (*visit).invitation,
		"GET /people/token":            (*visit).makeToken,
		"POST /people/token":           (*visit).makeToken,
		"GET /people/link":             (*visit).linkIdentity,
		"POST /people/link":            (*visit).linkIdentity,
		"GET /people/revoke":           (*visit).revokePage,
		"POST /people/revoke":          (*visit).revokeAccess,
		"GET /start":                   (*visit).start,
		"POST /start":                  (*visit).start,
		"GET /me":                      (*visit).ownPage,
		"POST /me":                     (*visit).addDevice,
	} {
		mux.Handle(pattern, in.signedIn(page))
	}
	mux.Handle("GET /login/invitation", in.public((*visit).invited))
	mux.Handle("POST /login/invitation", in.public((*visit).acceptInvitation))
	mux.Handle("GET "+signOnPath, in.public((*visit).beginSignOn))
	mux.Handle("GET "+signon.CallbackPath, in.public((*visit).finishSignOn))
}

// holderView adds what the forms beside a name need.
type holderView struct {
	service.Holder
	Manages   bool
	FormToken string
}

type peopleView struct {
	service.People
	Groups  []holderGroup
	Pending int
}

type holderGroup struct {
	Title   string
	Holders []holderView
}

func (v *visit) people() error { return v.showPeople(nil) }

func (v *visit) showPeople(refused *refusal.Error) error {
	people, err := v.session.People(v.ctx())
	if err != nil {
		return err
	}
	group := func(title string, holders []service.Holder) holderGroup {
		g := holderGroup{Title: title}
		for _, holder := range holders {
			g.Holders = append(g.Holders, holderView{holder, v.me.Manages(), v.session.FormToken})
		}
		return g
	}
	data := peopleView{people, []holderGroup{group("With access", people.People), group("Agents and feeds", people.Programs), group("No longer with access", people.Former)}, v.pendingOperator()}
	return v.show("people", page{Title: "People", Section: "/people", Source: "/people", Live: "offer", Refusal: refused, Data: data})
}

func (v *visit) addOperator() error { return v.letDecide(v.posted("name"), v.posted("invitation")) }

// letDecide has the policy name a person, and leads to their invitation if they have one.
func (v *visit) letDecide(name, invitation string) error {
	version, err := v.session.LetDecide(v.ctx(), name)
	switch {
	case err != nil && invitation != "":
		return v.showInvitation(invitation, v.explain(err))
	case err != nil:
		return v.showPeople(v.explain(err))
	}
	next := "/people"
	if invitation != "" {
		next += "/invitations/" + url.PathEscape(invitation)
	}
	if version.Pending != nil {
		next += "?pending=" + strconv.FormatInt(version.Pending.Number, 10)
	}
	return v.redirect(next)
}

// pendingOperator is the number of the change as which a new operator waits, or 0.
func (v *visit) pendingOperator() int {
	number, _ := strconv.Atoi(v.query("pending")) // anything else means none
	return number
}
