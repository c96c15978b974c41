package inbox_test

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestFlagAndResetFromThePages(t *testing.T) {
	s := openShop(t)
	lucy := s.signIn("lucy")
	assert.Contains(t, lucy.get("/trust").is(http.StatusOK).text(), "No track records yet")
	order := s.propose(vanilla("monday", 6))
	lucy.post(lucy.form(order.ID, "approve")).is(http.StatusSeeOther)
	assert.Contains(t, lucy.get("/trust").text(), "0 of 1")

	lucy.post(lucy.form(order.ID, "flag")).is(http.StatusSeeOther)
	assert.Equal(t, "lucy", s.order(order.ID).FlaggedBy)
	page := lucy.get("/trust")
	assert.Contains(t, page.text(), "1 of 1")
	other := s.propose(vanilla("tuesday", 1))
	link := regexp.MustCompile(`href="([^"]*)">Flagged orders`).FindStringSubmatch(page.body)
	require.NotNil(t, link)
	flagged := lucy.get(html.UnescapeString(link[1])).is(http.StatusOK).body
	assert.Contains(t, flagged, order.ID)
	assert.NotContains(t, flagged, other.ID)

	lucy.post("/trust/reset", page.form("/trust/reset")).is(http.StatusSeeOther)
	assert.Contains(t, lucy.get("/trust").text(), "0 of 0")
}

func TestAnImportedOrderOffersNoFlag(t *testing.T) {
	s := openShop(t)
	report, err := s.Admin.Import(t.Context(), client.ImportRequest{Source: "old.csv", Rows: []client.ImportRow{
		{Row: 1, Agent: "buyer", Work: "monday", Tool: "pay", Arguments: `{"cents": 100}`},
	}})
	require.NoError(t, err)
	lucy, id := s.signIn("lucy"), report.Rows[0].Order
	lucy.post(lucy.form(id, "approve")).is(http.StatusSeeOther)
	assert.NotContains(t, lucy.get("/orders/"+id).is(http.StatusOK).text(), "Was this order wrong?")
}

func TestEachBandIsWhatAnOrderAtItsEdgesGets(t *testing.T) {
	s := openShop(t)
	for _, cents := range []string{"1", "2"} {
		order := s.propose(client.Intent{Work: cents, Tool: "pay", Arguments: events.JSON(`{"cents": ` + cents + `}`)})
		_, err := s.lucy.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
		require.NoError(t, err)
	}
	const earned = "{name: earned, effect: allow, earned: {ask_cost: 2.00, spot_check: 0.01}}"
	for _, c := range []struct{ rules, more, unasked, earned, next, effects string }{
		{earned, "", "2.57", "2.57", "5.00", "allow ask ask"},
		{earned + ", {name: a, effect: allow}", "", "20.00", "2.57", "", "allow ask"},
		{earned + ", {name: a, effect: allow, up_to: 5}, {name: d, effect: deny, over: 8}", "", "5.00", "2.57", "8.00", "allow ask deny"},
		{earned + ", {name: a, effect: ask}", "", "", "", "", "ask"},
		{earned + ", {name: a, effect: ask, up_to: 1}", "", "some", "2.57", "5.00", "ask allow ask ask"},
		{earned + ", {name: a, effect: ask, over: 2, up_to: 6}", "", "2.00", "2.00", "10.00", "allow ask ask ask"},
		{earned + ", {name: a, effect: ask, over: 1, when: args.cents == 150}", "", "1.00", "2.57", "5.00", "allow depends ask ask"},
		{earned + ", {name: a, effect: ask, agent: other}", "", "2.57", "2.57", "5.00", "allow ask ask"},
		{"{name: a, effect: allow, when: args.cents == 150}", "", "some", "", "", "depends ask"},
		{"{name: a, effect: ask, over: 9, each_time: true}", "observe: {until: " + time.Now().Add(time.Hour).UTC().Format(time.RFC3339) + "}", "9.00", "", "", "allow ask"},
	} {
		s.install(fmt.Sprintf("ceiling: 99999\noperators: [lucy]\nautomatic_limit: 20\ntools: {pay: {cost: {price_minor: args.cents}}}\nrules: [%s]\n%s", c.rules, c.more))
		list, err := s.lucy.Trust(t.Context())
		require.NoError(t, err)
		record := list.Records[0]
		var effects []string
		for _, band := range record.Bands {
			effects = append(effects, band.Effect)
			over, _ := events.Currency("USD").Parse(cmp.Or(band.Over, "0"))
			upTo, _ := events.Currency("USD").Parse(cmp.Or(band.UpTo, "9999"))
			for _, cents := range []events.Amount{over + 1, upTo} {
				trial, err := s.Admin.Try(t.Context(), client.TrialRequest{Agent: "buyer", Tool: "pay", Arguments: events.JSON(fmt.Sprintf(`{"cents": %d}`, cents))})
				require.NoError(t, err)
				got := map[events.Status]string{events.StatusApproved: "allow", events.StatusDraft: "ask", events.StatusDeclined: "deny"}[trial.Order.Status]
				assert.Contains(t, []string{got, "depends"}, band.Effect, "%d cents under %s", cents, c.rules)
			}
		}
		assert.Equal(t, []string{c.unasked, c.earned, c.next, c.effects}, []string{record.Unasked, record.Earned, record.Next, strings.Join(effects, " ")}, c.rules)
	}
}
