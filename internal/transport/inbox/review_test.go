package inbox_test

import (
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

// batch is the form of a page of batch review, with some orders ticked and Approve pressed.
func (a answer) batch(orders ...client.Order) url.Values {
	a.t.Helper()
	form := a.form("/review")
	form.Set("do", "approve")
	for _, order := range orders {
		tick := regexp.MustCompile(`name="order" value="(` + order.ID + `[^"]+)"`).FindStringSubmatch(a.body)
		require.NotNil(a.t, tick, "%s cannot be ticked", order.Description)
		form.Add("order", tick[1])
	}
	return form
}

func (v visitor) results(batch url.Values) string {
	return v.get(v.post("/review", batch).is(http.StatusSeeOther).header.Get("Location")).is(http.StatusOK).text()
}

// carrying is the address of batch review with the ticks of a form.
func (v visitor) carrying(batch url.Values) string {
	batch.Del("do")
	return v.post("/review", batch).is(http.StatusSeeOther).header.Get("Location")
}

func TestTicksOutlastARestartButNotAChangeOrAnotherSignIn(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	lucy, kept, declined := s.signIn("lucy"), s.propose(vanilla("a", 1)), s.propose(vanilla("b", 2))
	address := lucy.carrying(lucy.get("/review").batch(kept, declined))
	assert.Contains(t, lucy.get(address).text(), "2 ticked, 7.50 USD")
	assert.Contains(t, s.signIn("lucy").get(address).text(), "0 ticked", "a link cannot bring ticks")

	_, err := s.lucy.Decline(t.Context(), declined.ID, client.ReasonRequest{})
	require.NoError(t, err)
	s.Restart()
	lucy.http.CloseIdleConnections()
	assert.Regexp(t, `(?s)not ticked any more:Order 2 × SKU-VANILLA: Declined.*1 ticked, 2.50 USD`, lucy.get(address).text())
	assert.Equal(t, events.StatusDraft, s.order(kept.ID).Status)
}

func TestABatchSaysWhyEachOrderWasNotApproved(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	s.changePolicy("[lucy]", "[lucy, ana]")
	lucy, ana := s.signIn("lucy"), s.Enrol("ana", events.Operator)
	first, taken, declined, dear := s.propose(vanilla("a", 20)), s.propose(vanilla("b", 1)), s.propose(vanilla("c", 2)), s.propose(vanilla("d", 19))
	batch := lucy.get("/review").batch(first, taken, declined, dear)
	_, err := ana.Approve(t.Context(), taken.ID, client.ApproveRequest{Digest: taken.Digest})
	require.NoError(t, err)
	_, err = ana.Decline(t.Context(), declined.ID, client.ReasonRequest{})
	require.NoError(t, err)

	for range 2 {
		assert.Regexp(t, `(?s)You approved 1 of 4, for 50.00 USD.*ana decided it first.*Already approved.*declined by ana.*Not approved.*daily.*Not approved`, lucy.results(batch))
	}
	assert.Len(t, s.order(taken.ID).Approvals, 1)
	assert.Equal(t, "52.50", s.budget().Reserved)
}

func TestATickIsVoidOnceApprovingWouldDoMore(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	s.changePolicy("[lucy]", "[lucy, ana]\nrules: [{name: two, effect: ask, approvers: 2}]")
	lucy, order := s.signIn("lucy"), s.propose(vanilla("a", 1))
	batch := lucy.get("/review").batch(order)
	_, err := s.Enrol("ana", events.Operator).Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(t, err)
	assert.Contains(t, lucy.results(batch), "It changed after you ticked it.")
	assert.Equal(t, events.StatusDraft, s.order(order.ID).Status)
}

func TestABatchThatIsTooLargeKeepsItsTicks(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	lucy := s.signIn("lucy")
	for i := range 101 {
		s.propose(client.Intent{Work: strconv.Itoa(i), Tool: "pay", Arguments: `{"cents": 1}`})
	}
	batch := lucy.get("/review").batch()
	for page := range 5 {
		for _, tick := range regexp.MustCompile(`name="order" value="([^"]+)"`).FindAllStringSubmatch(lucy.get("/review?page="+strconv.Itoa(page+1)).body, -1) {
			batch.Add("order", tick[1])
		}
	}
	assert.Regexp(t, `(?s)100 orders at most.*101 ticked, 1.01 USD`, lucy.post("/review", batch).is(http.StatusRequestEntityTooLarge).text())
	batch["order"][0] = "nonsense"
	lucy.post("/review", batch).is(http.StatusBadRequest)
	assert.Equal(t, "0.00", s.budget().Reserved)

	batch["order"] = batch["order"][1:]
	assert.Less(t, len(lucy.carrying(batch)), 7000, "proxies take a request line of 8 KiB")
}

func TestListsAndNextKeepToAFilter(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	s.changePolicy("args.cents}", "args.cents}, labels: {customer: args.who}")
	lucy := s.signIn("lucy")
	var orders []client.Order
	for i, who := range []string{"Zoë & <b>", "ben", "Zoë & <b>"} {
		orders = append(orders, s.propose(client.Intent{Work: strconv.Itoa(i), Tool: "pay", Arguments: events.JSON(`{"cents": 1, "who": "` + who + `"}`)}))
		s.Clock.Advance(time.Second)
	}
	other, err := s.Enrol("other", events.Agent).Propose(t.Context(), vanilla("w", 1))
	require.NoError(t, err)
	zoe := "label=" + url.QueryEscape("customer:Zoë & <b>")
	for filter, want := range map[string]int{"": 4, "agent=other": 1, "tool=pay": 3, zoe: 2, "label=+ben+": 1, "agent=other&tool=pay": 0, "agent=nobody": 0} {
		for _, path := range []string{"/?", "/review?"} {
			page := lucy.get(path + filter).is(http.StatusOK)
			assert.Equal(t, want, strings.Count(page.body, "<article"), path+filter)
			assert.NotContains(t, page.body, "& <b>")
			assert.NotContains(t, page.text(), "Nothing is waiting")
		}
	}

	next := func(query string) string {
		return lucy.get("/next?" + query).is(http.StatusSeeOther).header.Get("Location")
	}
	assert.Equal(t, "/orders/"+orders[0].ID, next(""))
	assert.Equal(t, "/orders/"+orders[2].ID, next(zoe+"&after="+orders[0].ID))
	assert.Equal(t, "/orders/"+orders[0].ID, next("after="+other.ID))
	_, err = s.lucy.Decline(t.Context(), orders[1].ID, client.ReasonRequest{})
	require.NoError(t, err)
	assert.Equal(t, "/orders/"+orders[2].ID, next("after="+orders[1].ID), "one that was skipped does not come straight back")
	assert.Equal(t, "/?agent=other", next("agent=other&after="+other.ID))
}

func TestAnOrderThatNoExecutorTakesUpIsListed(t *testing.T) {
	s := openShop(t, servertest.WithoutExecutor)
	lucy, order := s.signIn("lucy"), s.propose(vanilla("a", 1))
	_, err := s.lucy.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(t, err)
	assert.Contains(t, lucy.get("/").text(), "Nothing is waiting")
	s.Clock.Advance(2 * time.Minute)
	assert.Regexp(t, `(?s)Not sent yet.*no sending process is running.*Ready to send since.*Approved by lucy`, lucy.get("/?show=stuck").text())
	assert.Contains(t, lucy.get("/review").text(), "But 1 approved order is not moving.")
}
