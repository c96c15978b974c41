package inbox_test

import (
	"bytes"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

var (
	secrets   = regexp.MustCompile(`cs_default_[0-9a-f]{48}`)
	codeLinks = regexp.MustCompile(`/login(/invitation)?\?code=[^<"]+`)
)

// fillIn posts a page's form, with some fields filled in as name, value.
func (v visitor) fillIn(page, action string, filled ...string) answer {
	v.t.Helper()
	form := v.get(page).is(http.StatusOK).form(action)
	for i := 0; i < len(filled); i += 2 {
		form.Set(filled[i], filled[i+1])
	}
	return v.post(action, form)
}

// invites returns the path of a new invitation's link.
func (v visitor) invites(name, kind string) string {
	v.t.Helper()
	made := v.fillIn("/people/invite", "/people/invite", "name", name, "kind", kind).is(http.StatusSeeOther)
	return html.UnescapeString(codeLinks.FindString(v.get(made.header.Get("Location")).is(http.StatusOK).body))
}

func (s *shop) accepts(link string) visitor {
	v := s.stranger()
	v.fillIn(link, "/login/invitation").is(http.StatusOK)
	return v
}

func (s *shop) credentialsOf(name string) (list []client.Token) {
	all, err := s.Admin.Tokens(s.t.Context())
	require.NoError(s.t, err)
	for _, token := range all.Tokens {
		if token.Name == name && !token.Ended {
			list = append(list, token)
		}
	}
	return list
}

func (s *shop) logVerifies() {
	var export bytes.Buffer
	require.NoError(s.t, s.Admin.Export(s.t.Context(), &export))
	_, err := replay.Verify(replay.Lines(&export), replay.Options{})
	require.NoError(s.t, err)
}

func TestAnInvitedColleagueDecides(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	link := admin.invites(" ana ", "operator+decides")
	require.Equal(t, link, admin.invites("ana", "operator+decides"), "a second press")

	ana, before := s.stranger(), s.budget().Sequence
	require.Contains(t, s.stranger().get(link).is(http.StatusOK).text(), "admin invites you to the account default as ana")
	form := ana.get(link).form("/login/invitation")
	require.Equal(t, before, s.budget().Sequence, "opening it changes nothing")

	token := secrets.FindString(ana.post("/login/invitation", form).is(http.StatusOK).body)
	*ana.home = ""
	require.Equal(t, token, secrets.FindString(ana.post("/login/invitation", form).is(http.StatusOK).body), "a second press")
	require.Equal(t, before+1, s.budget().Sequence)
	require.Contains(t, s.stranger().post("/login/invitation", form).is(http.StatusUnauthorized).text(), "already used")
	s.stranger().get(link).is(http.StatusUnauthorized)

	order := s.propose(vanilla("monday", 6))
	ana.post(ana.form(order.ID, "approve")).is(http.StatusSeeOther)
	require.Equal(t, "ana", s.order(order.ID).Approvals[0].By)
	_, err := s.With(token).Budget(t.Context())
	require.NoError(t, err)
	require.Equal(t, "admin", s.credentialsOf("ana")[0].CreatedBy)

	s.Clock.Advance(11 * time.Minute)
	ana.post("/login/invitation", form).is(http.StatusUnauthorized)
	s.Clock.Advance(30 * 24 * time.Hour)
	require.Len(t, s.credentialsOf("ana"), 1, "her token does not end with the invitation")
	s.logVerifies()
}

func TestOfManyWhoAcceptAnInvitationOneGetsIn(t *testing.T) {
	s := openShop(t)
	link := s.signIn("admin").invites("ana", "auditor")
	var racing sync.WaitGroup
	statuses, together := make([]int, 6), make(chan struct{})
	for i := range statuses {
		v := s.stranger()
		form := v.get(link).form("/login/invitation")
		racing.Go(func() { <-together; statuses[i] = v.post("/login/invitation", form).status })
	}
	close(together)
	racing.Wait()
	require.ElementsMatch(t, []int{200, 401, 401, 401, 401, 401}, statuses)
	require.Len(t, s.credentialsOf("ana"), 1)
}

func TestAnInvitationEnds(t *testing.T) {
	s := openShop(t)
	s.Enrol("omar", events.Admin)
	for name, end := range map[string]func(){
		"expired": func() { s.Clock.Advance(72 * time.Hour) },
		"cancelled": func() {
			s.signIn("admin").fillIn("/people/revoke?name=cancelled&only="+s.credentialsOf("cancelled")[0].ID, "/people/revoke").is(http.StatusSeeOther)
		},
		"inviter-revoked": func() {
			s.Clock.Advance(time.Second)
			_, err := s.Admin.RevokeTokens(t.Context(), "omar")
			require.NoError(t, err)
			delete(s.Tokens, "omar")
			s.Enrol("omar", events.Admin)
		},
	} {
		late := s.stranger()
		form := late.get(s.signIn("omar").invites(name, "admin")).form("/login/invitation")
		end()
		assert.Empty(t, late.post("/login/invitation", form).is(http.StatusUnauthorized).header.Get("Set-Cookie"), name)
	}
	link := s.signIn("omar").invites("ana", "admin")
	for _, forged := range []string{link[:len(link)-1], link + "0", strings.Replace(link, "default", "other", 1), strings.Replace(link, "/invitation", "", 1), "/login/invitation"} {
		s.stranger().get(forged).is(http.StatusUnauthorized)
	}
	require.NotContains(t, s.signIn("admin").get("/people/invitations/"+s.credentialsOf("ana")[0].ID).is(http.StatusOK).body, "code=", "only its maker sees the link")
	s.logVerifies()
}

func TestABadInvitationIsRefusedAndKeepsWhatWasTyped(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	for name, want := range map[string]string{"Lucy": "lucy already has access", "buyer": "buyer already has access", "Ana Lopez": "a space"} {
		refused := admin.fillIn("/people/invite", "/people/invite", "name", name, "kind", "admin")
		assert.Contains(t, refused.text(), want)
		assert.Equal(t, name, refused.form("/people/invite").Get("name"))
	}
	admin.fillIn("/people/invite", "/people/invite", "name", "bot", "kind", "agent").is(http.StatusBadRequest)
	_, err := s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "ana", Role: events.Operator, Identity: "invitation:1"})
	require.Error(t, err)

	again := admin.fillIn("/people/invite?again=lucy&role=operator", "/people/invite", "kind", "operator+decides").is(http.StatusSeeOther)
	require.Contains(t, admin.get(again.header.Get("Location")).text(), "Invitation for lucy")
}

func TestOnlyAnAdminGivesOrRevokesAccess(t *testing.T) {
	s := openShop(t)
	lucy, before := s.signIn("lucy"), s.budget().Sequence
	require.NotRegexp(t, `Invite|Revoke|Make a token`, lucy.get("/people").is(http.StatusOK).text())
	form := lucy.get("/logout").form("/logout")
	for name, value := range map[string]string{"name": "eve", "role": "admin", "kind": "python", "id": s.Tokens["buyer"].ID} {
		form.Set(name, value)
	}
	for _, path := range []string{"/people", "/people/invite", "/people/token", "/people/revoke", "/people/link", "/start"} {
		lucy.post(path, form).is(http.StatusForbidden)
	}
	require.Equal(t, before, s.budget().Sequence)
}

func TestRevokingAPersonListsWhatTheyMadeAndEndsWhatWasShown(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	omar := s.accepts(admin.invites("omar", "admin"))
	for _, name := range []string{"kept", "ticked"} {
		form := omar.get("/people/token").form("/people/token")
		form.Set("name", name)
		form.Set("role", "agent")
		first := secrets.FindString(omar.post("/people/token", form).is(http.StatusOK).body)
		require.Contains(t, omar.post("/people/token", form).body, first, "a second press")
		require.Len(t, s.credentialsOf(name), 1)
	}
	require.Regexp(t, `(?s)omar.*Admin, given by admin.*2 given to others.*kept.*ticked.*Agent, given by omar`, admin.get("/people").text())

	page := admin.get("/people/revoke?name=omar")
	require.Regexp(t, `(?s)What omar gave to others.*kept.*ticked`, page.text())
	form := page.form("/people/revoke")
	form.Add("id", s.credentialsOf("ticked")[0].ID)
	omar.fillIn("/people/token", "/people/token", "name", "omar", "role", "admin").is(http.StatusOK)
	changed := admin.post("/people/revoke", form).is(http.StatusPreconditionFailed)
	require.Contains(t, changed.text(), "another way in")
	require.Contains(t, changed.body, s.credentialsOf("ticked")[0].ID+`" checked`)
	require.Len(t, s.credentialsOf("omar"), 2)

	form = changed.form("/people/revoke")
	form.Add("id", s.credentialsOf("ticked")[0].ID)
	admin.post("/people/revoke", form).is(http.StatusSeeOther)
	admin.post("/people/revoke", form).is(http.StatusSeeOther)
	omar.get("/").is(http.StatusSeeOther)
	require.Equal(t, []int{0, 0, 1}, []int{len(s.credentialsOf("omar")), len(s.credentialsOf("ticked")), len(s.credentialsOf("kept"))})
	require.Regexp(t, `(?s)No longer with access\s*omar.*1 given to others.*kept`, admin.get("/people").text())
	s.logVerifies()
}

func TestCancellingAnInvitationThatWasJustAcceptedSaysSo(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	link := admin.invites("ana", "auditor")
	form := admin.get("/people/revoke?name=ana&only=" + s.credentialsOf("ana")[0].ID).form("/people/revoke")
	s.accepts(link)
	require.Contains(t, admin.post("/people/revoke", form).is(http.StatusPreconditionFailed).text(), "has been accepted")
}

func TestNoSlipLosesTheLastAdmin(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	require.NotContains(t, admin.get("/people/revoke?name=admin").body, ">Revoke</button>")
	require.Contains(t, admin.fillIn("/people/revoke?name=admin", "/people/revoke").is(http.StatusConflict).text(), "no admin")

	omar := s.accepts(admin.invites("omar", "admin"))
	his := omar.get("/people/revoke?name=admin").form("/people/revoke")
	admin.fillIn("/people/revoke?name=omar", "/people/revoke").is(http.StatusSeeOther)
	omar.post("/people/revoke", his).is(http.StatusUnauthorized)

	admin.invites("ana", "admin")
	revoked, err := s.Admin.RevokeTokens(t.Context(), "admin")
	require.NoError(t, err)
	require.Contains(t, revoked.Tokens[0].Warning, "no admin token left", "an invitation is no admin")
}

func TestAnAdminLetsSomeoneDecide(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	form := admin.get("/people").form("/people")
	admin.post("/people", form).is(http.StatusSeeOther)
	admin.post("/people", form).is(http.StatusSeeOther)
	source, _, err := s.Admin.Policy(t.Context())
	require.NoError(t, err)
	require.Contains(t, string(source), "ceiling: 100.00\noperators: [lucy, \"admin\"]\nbudgets:")
}

func TestALinksButtonCanBePressedTwiceByOneBrowser(t *testing.T) {
	s := openShop(t)
	login, err := s.lucy.Login(t.Context())
	require.NoError(t, err)
	link, lucy, other := strings.TrimPrefix(login.URL, s.URL()), s.stranger(), s.stranger()
	form, late := lucy.get(link).form("/login"), other.get(link).form("/login")
	press := func(form url.Values) answer { *lucy.home = ""; return lucy.post("/login", form) }

	first := press(form).is(http.StatusSeeOther).header.Get("Set-Cookie")
	require.Equal(t, first, press(form).is(http.StatusSeeOther).header.Get("Set-Cookie"))
	other.post("/login", late).is(http.StatusUnauthorized)
	other.post("/login", form).is(http.StatusUnauthorized)
	press(late).is(http.StatusUnauthorized)

	press(form).is(http.StatusSeeOther)
	lucy.fillIn("/logout", "/logout").is(http.StatusSeeOther)
	press(form).is(http.StatusUnauthorized)
	s.logVerifies()
}

func TestASecondDeviceIsSignedInNoLongerThanTheFirst(t *testing.T) {
	s := openShop(t)
	laptop := s.signIn("lucy")
	s.Clock.Advance(6 * 24 * time.Hour)
	newLink := func() string { return codeLinks.FindString(laptop.fillIn("/me", "/me").is(http.StatusOK).body) }
	phone, link, unused := s.stranger(), newLink(), newLink()
	require.Contains(t, phone.get(link).text(), "signs you in as lucy")
	phone.fillIn(link, "/login").is(http.StatusSeeOther)

	s.Clock.Advance(10 * time.Minute)
	s.stranger().post("/login", url.Values{"code": {strings.TrimPrefix(unused, "/login?code=")}}).is(http.StatusUnauthorized)
	phone.get("/").is(http.StatusOK)
	s.Clock.Advance(24 * time.Hour)
	phone.get("/").is(http.StatusSeeOther)
}

func TestMovingToThePasskeysAddressDoesNotRenewASignIn(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	s.Clock.Advance(6 * 24 * time.Hour)
	form := lucy.get("/logout").form("/logout")
	form.Set("origin", s.URL())
	moved := s.stranger()
	moved.fillIn(codeLinks.FindString(lucy.post("/passkeys/ask", form).is(http.StatusOK).body), "/login").is(http.StatusSeeOther)
	moved.get("/").is(http.StatusOK)
	s.Clock.Advance(25 * time.Hour)
	moved.get("/").is(http.StatusSeeOther)
}

func TestInvitingUnderASignedRuleDropsNoWaitingPolicy(t *testing.T) {
	s := openShop(t)
	s.amend("tools:", "rules: [{name: wires, effect: ask, tool: pay, signed: true}]\ntools:")
	admin := s.signIn("admin")
	admin.invites("ana", "operator+decides")
	admin.invites("omar", "operator+decides")
	require.Regexp(t, `(?s)ana.*omar`, admin.get("/pending/2").is(http.StatusOK).text())

	s.amend("ceiling: 100.00", "ceiling: 200.00")
	refused := admin.fillIn("/people/invite", "/people/invite", "name", "kim", "kind", "operator+decides").is(http.StatusConflict)
	require.Contains(t, refused.text(), "change 3")
	require.Regexp(t, codeLinks, refused.body, "the invitation stands")
	admin.get("/pending/4").is(http.StatusNotFound)
}

func TestAnAdminLinksAPersonToAChatOrAnAddress(t *testing.T) {
	s := openShop(t)
	admin := s.signIn("admin")
	require.Contains(t, admin.get("/people").body, `href="/people/link?name=lucy"`)
	require.Contains(t, s.signIn("lucy").get("/me").text(), "give an admin your")
	link := func(name, provider, subject string) answer {
		return admin.fillIn("/people/link?name="+name, "/people/link", "provider", provider, "subject", subject)
	}
	for provider, subject := range map[string]string{"slack": " U0123ABCD ", "email": "lucy@shop.example", "telegram": "42"} {
		link("lucy", provider, subject).is(http.StatusSeeOther)
		link("lucy", provider, subject).is(http.StatusSeeOther)
		require.Contains(t, s.signIn("lucy").get("/me").text(), strings.TrimSpace(subject))
	}
	require.Len(t, s.credentialsOf("lucy"), 4)
	require.Equal(t, "@lucy", link("lucy", "slack", "@lucy").is(http.StatusBadRequest).form("/people/link").Get("subject"))
	link("lucy", "oidc", "https://login.example#1").is(http.StatusBadRequest)
	require.Contains(t, link("buyer", "slack", "U9").is(http.StatusConflict).text(), "cannot decide")

	s.amend("[lucy]", "[lucy, ana]")
	token, err := s.Admin.CreateToken(t.Context(), client.TokenRequest{Name: "ana", Role: events.Operator, TTL: "7d"})
	require.NoError(t, err)
	s.Clock.Advance(time.Hour)
	require.Contains(t, link("ana", "telegram", "42").is(http.StatusConflict).text(), "already lucy")
	link("ana", "slack", "U9").is(http.StatusSeeOther)
	require.Equal(t, token.ExpiresAt, s.credentialsOf("ana")[1].ExpiresAt, "it ends with her access")
	s.logVerifies()
}
