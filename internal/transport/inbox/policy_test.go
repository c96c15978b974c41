package inbox_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// amend installs the policy with one change, and returns the version that it replaces.
func (s *shop) amend(old, replacement string) int {
	s.t.Helper()
	source, _, err := s.Admin.Policy(s.t.Context())
	require.NoError(s.t, err)
	require.Contains(s.t, string(source), old)
	s.install(strings.Replace(string(source), old, replacement, 1))
	return s.policyVersion() - 1
}

func (s *shop) policyVersion() int {
	history, err := s.Admin.PolicyHistory(s.t.Context(), "", 1)
	require.NoError(s.t, err)
	return history.Installed
}

func (s *shop) signInAdmin() visitor {
	s.Enrol("olga", events.Admin)
	return s.signIn("olga")
}

func TestThePolicyHasAHistoryWithDifferences(t *testing.T) {
	s := openShop(t)
	first := s.amend("ceiling: 100.00", "ceiling: 200.00 # <b>\u200b")
	lucy := s.signIn("lucy")
	assert.Regexp(t, fmt.Sprintf(`(?s)Version %d.*In forceLoosened.*Version %d`, first+1, first), lucy.get("/policy/history").is(http.StatusOK).text())

	changed := lucy.get(fmt.Sprint("/policy/changes?version=", first+1)).is(http.StatusOK)
	lines := changed.listed()
	assert.Equal(t, []string{"-ceiling: 100.00", `+ceiling: 200.00 # <b>\u200b`, " operators: [lucy]"}, lines[:3])
	assert.Equal(t, []string{"… 14 unchanged lines"}, lines[5:])
	assert.Contains(t, changed.text(), "It raises the ceiling")

	old := lucy.get(fmt.Sprint("/policy?version=", first)).is(http.StatusOK)
	assert.Equal(t, "ceiling: 100.00", old.listed()[0])
	assert.Contains(t, old.text(), "This version has been replaced")
	assert.NotContains(t, old.body, "/policy/rollback", "lucy is no admin")
	assert.Contains(t, lucy.get("/policy/changes?version=1").text(), "The first version")
	for _, version := range []string{"0", "-1", "99", "two"} {
		lucy.get("/policy?version=" + version).is(http.StatusNotFound)
	}
}

func TestARollbackFromThePageIsAnInstall(t *testing.T) {
	s := openShop(t)
	loose := s.amend("ceiling: 100.00", "ceiling: 50.00")
	olga, lucy, path := s.signInAdmin(), s.signIn("lucy"), fmt.Sprint("/policy/rollback?version=", loose)
	assert.Contains(t, olga.get(fmt.Sprint("/policy?version=", loose)).body, path)
	form := olga.get(path).is(http.StatusOK).form("/policy/rollback")

	lucy.get(path).is(http.StatusForbidden)
	lucy.post("/policy/rollback", url.Values{"form_token": lucy.get("/logout").form("/logout")["form_token"], "version": form["version"], "etag": form["etag"], "raise": {"true"}}).is(http.StatusForbidden)
	assert.Contains(t, olga.post("/policy/rollback", form).is(http.StatusConflict).text(), "tick the box")

	form.Set("raise", "true")
	s.amend("limit: 60.00", "limit: 40.00")
	stale := olga.post("/policy/rollback", form).is(http.StatusPreconditionFailed)
	assert.Regexp(t, `(?s)another policy meanwhile.*limit: 40.00`, stale.text())
	require.Equal(t, "50.00", s.budget().Ceiling)

	form = stale.form("/policy/rollback")
	form.Set("raise", "true")
	for range 2 {
		assert.Equal(t, fmt.Sprint("/policy/changes?version=", loose+3), olga.post("/policy/rollback", form).is(http.StatusSeeOther).header.Get("Location"))
	}
	assert.Equal(t, []any{"100.00", loose + 3}, []any{s.budget().Ceiling, s.policyVersion()})
	assert.Contains(t, olga.get(path).text(), "nothing to roll back")
}

func TestARollbackByItsRouteIsAnInstall(t *testing.T) {
	s := openShop(t)
	loose := s.amend("ceiling: 100.00", "ceiling: 50.00")
	refused := func(by *client.Client, version int, options client.PolicyOptions, code string) {
		_, err := by.RollBackPolicy(t.Context(), version, options)
		assert.ErrorContains(t, err, code)
	}
	refused(s.Admin, loose, client.PolicyOptions{}, "limit_raised")
	refused(s.Admin, loose, client.PolicyOptions{Raise: true, IfMatch: `"other"`}, "precondition_failed")
	refused(s.Admin, 0, client.PolicyOptions{}, "not_found")
	refused(s.lucy, loose, client.PolicyOptions{Raise: true}, "forbidden")
	_, err := s.agent.PolicyAt(t.Context(), loose)
	require.ErrorContains(t, err, "forbidden")
	require.Equal(t, "50.00", s.budget().Ceiling)

	installed, err := s.Admin.RollBackPolicy(t.Context(), loose, client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	assert.Equal(t, []any{"100.00", loose + 2}, []any{s.budget().Ceiling, installed.Version})

	var versions []int
	for page := (client.PolicyHistory{Next: "999"}); page.Next != ""; {
		page, err = s.lucy.PolicyHistory(t.Context(), page.Next, 2)
		require.NoError(t, err)
		for _, install := range page.Versions {
			versions = append(versions, install.Version)
		}
	}
	assert.Len(t, versions, installed.Version)
	assert.IsDecreasing(t, versions)
}

func TestAnOrderNamesTheRecordsAndThePolicyThatJudgedIt(t *testing.T) {
	s := openShop(t)
	s.amend("    pin: {kind: products, name: args.sku}\n", "")
	version := 1 + s.amend("tools:", "rules:\n  - name: new-vendor\n    effect: ask\n    when: record('vendors', 'acme').new\n  - {name: other, effect: ask}\ntools:")
	s.putProduct("SKU-VANILLA", `{"price_cents": 300, "name": "Vanilla"}`)
	order := s.propose(vanilla("monday", 2))
	lucy := s.signIn("lucy")
	records := func() string {
		_, rest, _ := strings.Cut(lucy.get("/orders/"+order.ID).is(http.StatusOK).body, "Records, as they were then")
		card, _, _ := strings.Cut(rest, "</section>")
		return answer{body: card}.text()
	}
	assert.Regexp(t, `(?s)products / SKU-VANILLA\s+Read to check and price the order.\s+Set by \w+.*price_cents300.*vendors / acme\s+Read by a rule.\s+There was no such record`, records())
	assert.NotContains(t, records(), "since")

	_, err := s.lucy.Decline(t.Context(), order.ID, client.ReasonRequest{})
	require.NoError(t, err)
	s.putProduct("SKU-VANILLA", `{"price_cents": 999, "name": "Vanilla"}`)
	s.amend("new-vendor", "renamed")
	s.amend(`record("products", args.sku).price_cents`, `record("others", args.sku).price_cents`)
	assert.Regexp(t, `(?s)name"Vanilla"price_cents300\s+Changed sinceprice_centswas300now999`, records())
	require.NoError(t, s.Admin.DeleteRecord(t.Context(), "products", "SKU-VANILLA", ""))
	assert.Regexp(t, `(?s)price_cents300\s+It has since been deleted`, records())

	rule := fmt.Sprintf("/policy?version=%d&amp;rule=new-vendor", version)
	assert.Regexp(t, fmt.Sprintf(`(?s)\Q%s#rule\E.*/policy\?version=%d"`, rule, version), lucy.get("/orders/"+order.ID).body)
	page := lucy.get(strings.ReplaceAll(rule, "&amp;", "&")).is(http.StatusOK)
	assert.Regexp(t, `<li class="picked" id="rule"[^>]*><code>  - name: new-vendor`, page.body)
	assert.Equal(t, 3, strings.Count(page.body, `class="picked"`))
	assert.Contains(t, lucy.get("/policy?rule=new-vendor").text(), "no rule named new-vendor")
}

func TestEachOrderFindsItsOwnPriceAmongChangesInTheSameCommits(t *testing.T) {
	s := openShop(t)
	s.amend("    pin: {kind: products, name: args.sku}\n", "")
	const rounds = 20
	orders := make(chan client.Order, rounds)
	for i := range rounds {
		go func() {
			_, unput := s.Admin.PutRecord(t.Context(), "products", client.Record{Name: "SKU-VANILLA", Value: events.JSON(fmt.Sprintf(`{"price_cents": %d}`, 110+i))})
			order, err := s.agent.Propose(t.Context(), vanilla(fmt.Sprint("w", i), 1))
			assert.Equal(t, []error{nil, nil}, []error{unput, err})
			orders <- order
		}()
	}
	lucy := s.signIn("lucy")
	for range rounds {
		order := <-orders
		assert.Contains(t, lucy.get("/orders/"+order.ID).text(), "price_cents"+strings.Replace(order.Amount, ".", "", 1))
	}
}

func TestARollbackThatDropsASignedRuleWaitsLikeAnyInstall(t *testing.T) {
	s := openShop(t)
	unsigned := s.amend("tools:", "rules: [{name: wires, effect: ask, tool: pay, signed: true}]\ntools:")
	answered, err := s.Admin.RollBackPolicy(t.Context(), unsigned, client.PolicyOptions{Raise: true})
	require.NoError(t, err)
	require.NotNil(t, answered.Pending)

	olga := s.signInAdmin()
	form := olga.get(fmt.Sprint("/policy/rollback?version=", unsigned)).is(http.StatusOK).form("/policy/rollback")
	form.Set("raise", "true")
	assert.Regexp(t, `^/pending/\d+$`, olga.post("/policy/rollback", form).is(http.StatusSeeOther).header.Get("Location"))
	assert.Equal(t, unsigned+1, s.policyVersion())
}

func TestASignedRuleAddsNoRecordsOfItsOwnToAnOrdersPage(t *testing.T) {
	s := openShop(t)
	s.amend("    pin: {kind: products, name: args.sku}\n", "")
	s.amend("tools:", "rules: [{name: large, effect: ask, over: 3, signed: true}]\ntools:")
	page := s.signIn("lucy").get("/orders/" + s.propose(vanilla("monday", 2)).ID).is(http.StatusOK).text()
	assert.Equal(t, 1, strings.Count(page, " / SKU-VANILLA"), page)
}

func TestAnOrderShowsALiveRecordAsItWasFetched(t *testing.T) {
	var cents atomic.Int64
	prices := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = fmt.Fprintf(w, `{"cents": %d, "secret": "not kept"}`, cents.Add(111))
	}))
	defer prices.Close()
	s := openShop(t)
	s.install(fmt.Sprintf(`{ceiling: 100, operators: [lucy], destinations: {api: {protocol: http, url: %q}},
records: {prices: {destination: api, path: "/{name}", keep: [cents]}}, tools: {buy: {cost: {price_minor: 'record("prices", args.sku).cents'}}}}`, prices.URL))
	order := s.propose(client.Intent{Work: "w", Tool: "buy", Arguments: `{"sku": "mint"}`})
	_, err := s.lucy.Decline(t.Context(), order.ID, client.ReasonRequest{})
	require.NoError(t, err)
	s.amend("keep: [cents]", "keep: [cents, other]")
	require.Equal(t, "2.22", s.propose(client.Intent{Work: "later", Tool: "buy", Arguments: `{"sku": "mint"}`}).Amount)
	assert.Regexp(t, `(?s)prices / mint\s+Read to check and price the order.\s+Fetched .*?\s+cents111\s`, s.signIn("lucy").get("/orders/"+order.ID).text())
}
