package inbox_test

import (
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

func (s *shop) offerMandates() *shop {
	source, _, err := s.Admin.Policy(s.t.Context())
	require.NoError(s.t, err)
	_, err = s.Admin.PutPolicy(s.t.Context(), append(source, "  Bash: {shell: command}\nmandates: {up_to: 50.00, ttl: 7d}\n"...), client.PolicyOptions{Raise: true})
	require.NoError(s.t, err)
	return s
}

const markedUp = "args.quantity < 9 &&\nargs.sku != \"<script>\u202e\""

func (s *shop) askForMandate() client.Mandate {
	m, err := s.agent.ProposeMandate(s.t.Context(), client.MandateRequest{
		Tools: []string{"order_*"}, Total: "40", TTL: "2d", When: markedUp, HandTo: []string{"helper"}, Purpose: "<b>Safe</b>",
	})
	require.NoError(s.t, err)
	return m
}

func (s *shop) mandate(path string) client.Mandate {
	m, err := s.Admin.Mandate(s.t.Context(), strings.TrimPrefix(path, "/mandates/"))
	require.NoError(s.t, err)
	return m
}

// submit sends one of a page's forms, with some fields typed over.
func (v visitor) submit(path, verb string, typed ...string) answer {
	form := v.get(path).is(http.StatusOK).form(path + verb)
	for i := 0; i < len(typed); i += 2 {
		form.Set(typed[i], typed[i+1])
	}
	return v.post(path+verb, form)
}

func TestAMandateWaitsAndIsShownWholeAsText(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor).offerMandates()
	lucy, draft, m := s.signIn("lucy"), s.propose(vanilla("monday", 2)), s.askForMandate()
	path := "/mandates/" + m.ID
	for _, list := range []string{"/", "/review", "/mandates"} {
		page := lucy.get(list).is(http.StatusOK)
		assert.Contains(t, page.body, `href="`+path+`"`)
		assert.NotContains(t, page.body, m.Digest, "it is approved only on its own page")
	}
	assert.Contains(t, lucy.get("/").text(), "To decide 2")
	page := lucy.get(path).is(http.StatusOK)
	for _, want := range []string{`args.quantity < 9 &&\nargs.sku != "<script>\u202e"`, "untrusted, and not checked<b>Safe</b>", "up to 40.00 USD", "sent to supplier", draft.Description} {
		assert.Contains(t, page.text(), want)
	}
	assert.NotContains(t, page.body, "<script>")
	assert.NotContains(t, s.signIn("admin").get(path).is(http.StatusOK).body, `action="`+path, "an admin who is no operator only reads")

	lucy.submit(path, "/approve", "digest", draft.Digest).is(http.StatusConflict)
	lucy.submit(path, "/approve", "form_token", "other").is(http.StatusForbidden)
	assert.Equal(t, events.MandateStatusDraft, s.mandate(path).Status)
	lucy.submit(path, "/approve").is(http.StatusSeeOther)
	assert.Contains(t, lucy.get("/orders/"+draft.ID).body, `href="`+path+`"`)
	other := s.propose(vanilla("tuesday", 9))
	under := lucy.get("/history?mandate=" + m.ID).body
	assert.Contains(t, under, draft.ID)
	assert.NotContains(t, under, other.ID)

	lucy.submit(path, "/revoke", "reason", "Enough").is(http.StatusSeeOther)
	assert.Equal(t, "mandate_ended", s.order(draft.ID).Hold)
}

func TestNarrowingChangesOnlyWhatWasTyped(t *testing.T) {
	s := openShop(t).offerMandates()
	lucy, m := s.signIn("lucy"), s.askForMandate()
	path := "/mandates/" + m.ID
	for _, bad := range [][]string{{"count", "0"}, {"total", "1,5x"}, {"tools", " , "}, {"when", "args."}, {"ttl", "soon"}} {
		refused := lucy.submit(path, "/edit", bad...).is(http.StatusBadRequest)
		assert.Equal(t, strings.TrimSpace(bad[1]), refused.form(path+"/edit").Get(bad[0]), "what was typed is kept")
	}
	edited := lucy.submit(path, "/edit", "total", " 12,50 ", "hand_to", "", "when", strings.ReplaceAll(markedUp, "\n", "\r\n")).is(http.StatusSeeOther).header.Get("Location")
	want := m.MandateRequest
	want.Total, want.HandTo = "12.50", nil
	assert.Equal(t, want, s.mandate(edited).MandateRequest)
	assert.NotContains(t, lucy.get(edited).text(), "may allow more")
	edited = lucy.submit(edited, "/edit", "when", "").is(http.StatusSeeOther).header.Get("Location")
	assert.Contains(t, lucy.get(edited).text(), "may allow more than the terms that it replaces. Check its condition.")
	lucy.submit(edited, "/decline", "reason", "No").is(http.StatusSeeOther)
	assert.Equal(t, "No", s.mandate(edited).Reason)
}

func TestAMandateIsMadeFromAnOrderOnlyOnTheTermsShown(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	lucy, draft := s.signIn("lucy"), s.propose(vanilla("monday", 2))
	path := "/orders/" + draft.ID + "/mandate"
	assert.NotContains(t, lucy.get("/orders/"+draft.ID).body, "/mandate", "the policy offers none")
	lucy.get(path).is(http.StatusConflict)
	s.offerMandates()
	assert.Contains(t, lucy.get("/orders/"+draft.ID).body, path)

	approve := func(page answer, total string) answer {
		form := page.form(path)
		form.Set("total", total)
		form.Set("approve", regexp.MustCompile(`name="approve" value="(\w+)"`).FindStringSubmatch(page.body)[1])
		return lucy.post(path, form)
	}
	assert.Contains(t, lucy.submit(path, "", "total", "4.00", "each", "").text(), "is not among those")
	changed := approve(lucy.get(path), "12.00").is(http.StatusOK)
	assert.Contains(t, changed.text(), "nothing is approved yet")
	assert.Equal(t, events.StatusDraft, s.order(draft.ID).Status)

	made := s.mandate(approve(changed, "12.00").is(http.StatusSeeOther).header.Get("Location"))
	assert.Equal(t, []string{"12.00", made.ID}, []string{made.Total, s.order(draft.ID).Mandate})
}

func TestNarrowingKeepsAMandatesFilesAndChangesItsCommands(t *testing.T) {
	s := openShop(t).offerMandates()
	m, err := s.agent.ProposeMandate(t.Context(), client.MandateRequest{
		Tools: []string{"Bash"}, Total: "0", Count: new(9), TTL: "2h", Command: client.Patterns{"make *"}, File: client.Patterns{"/src/**", "/tmp/a,b"},
	})
	require.NoError(t, err)
	edit := s.signIn("lucy").submit("/mandates/"+m.ID, "/edit", "command", "make lint\r\n\r\nmake test").is(http.StatusSeeOther)
	edited := s.mandate(edit.header.Get("Location"))
	assert.Equal(t, []client.Patterns{{"make lint", "make test"}, m.File}, []client.Patterns{edited.Command, edited.File})
}

func TestSigningInLeadsBackToAMandateAndToEverySection(t *testing.T) {
	s := openShop(t).offerMandates()
	lucy := s.signIn("lucy")
	_, nav, _ := strings.Cut(lucy.get("/").body, "<nav")
	nav, _, _ = strings.Cut(nav, `href="/logout"`)
	paths := []string{"/mandates/" + s.askForMandate().ID}
	for _, link := range regexp.MustCompile(`href="([^"]+)"`).FindAllStringSubmatch(nav, -1) {
		paths = append(paths, link[1])
	}
	require.Contains(t, paths, "/mandates")
	for _, path := range paths {
		assert.Equal(t, path, lucy.get("/login?next="+path).form("/login").Get("next"))
	}
}

func TestAMandatesTermsGroupItsAmountsAndQuoteTheAgentExactly(t *testing.T) {
	s := openShop(t).offerMandates()
	s.amend("up_to: 50.00", "up_to: 50000.00")
	const work, when = "cost 12345 USD", `args.sku != "to 12345 2027-01-31T15:00:00Z"`
	m, err := s.agent.ProposeMandate(t.Context(), client.MandateRequest{Tools: []string{"order_*"}, Total: "40000", Each: "1200", TTL: "2d", Work: work, When: when})
	require.NoError(t, err)
	lucy := s.signIn("lucy")
	shown := lucy.get("/mandates/" + m.ID).text()
	for _, want := range []string{"may cost 40,000.00 USD in all", "more than 1,200.00 USD", "could cost is 40,000.00 USD", `only the work "` + work, "condition: " + when} {
		assert.Contains(t, shown, want)
	}
	lucy.submit("/mandates/"+m.ID, "/approve").is(http.StatusSeeOther)
	assert.Regexp(t, `It lasts until \d+ \w+ \d{4}, \d\d:\d\d (GMT|BST)\.`, lucy.get("/mandates/"+m.ID).text())
}
