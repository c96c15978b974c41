package inbox_test

import (
	"html"
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/testharness"
)

// openDesk is a shop with some policy, whose clock starts at a time.
func openDesk(t testing.TB, policy string, at time.Time, options ...func(*server.Config)) *shop {
	clock := testharness.NewClock()
	clock.Advance(time.Until(at))
	s := &shop{t: t, Server: *servertest.Start(t, policy, append(options, func(c *server.Config) { c.Now = clock.Now })...)}
	s.Clock, s.lucy, s.agent = clock, s.Enrol("lucy", events.Operator), s.Enrol("intern", events.Agent)
	return s
}

func (s *shop) paid(agent *client.Client, intent client.Intent) client.Order {
	s.t.Helper()
	order, err := pay(s.t.Context(), agent, intent)
	require.NoError(s.t, err)
	return order
}

func (a answer) all(pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(a.body, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func (a answer) orders() []string { return a.all(`<li data-order="(\w+)"`) }

func TestHistoryFindsOrdersByEachFilterInTheAccountsDays(t *testing.T) {
	s := openDesk(t, yearPolicy, time.Date(2027, 3, 31, 21, 58, 0, 0, time.UTC)) // two minutes to April in Paris
	oldest, mandate := s.doRareThings()
	desk, slow := s.Enrol("desk", events.Agent), payment("refund", 0, 100)
	slow.Claim = &client.ClaimAtOnce{Attempt: "the-slow-one's-attempt"}
	overnight, err := desk.Propose(t.Context(), slow)
	require.NoError(t, err)
	s.Clock.Advance(3 * time.Minute)
	_, err = desk.Report(t.Context(), overnight.ID, client.OutcomeRequest{Attempt: slow.Claim.Attempt, Status: events.StatusConfirmed})
	require.NoError(t, err)
	april, v := s.paid(desk, payment("voucher", 2, 200)), s.signIn("lucy")

	for query, want := range map[string][]string{
		"since=2027-04-01":                         {april.ID},
		"since=2027-04-01&settled=true":            {april.ID, overnight.ID},
		"until=2027-03-31&status=confirmed":        {overnight.ID, oldest.ID},
		"until=2027-03-31&settled=true":            {oldest.ID},
		"since=2027-03-31T22:00:00Z&settled=true":  {april.ID, overnight.ID},
		"agent=+desk+":                             {april.ID, overnight.ID},
		"label=customer:rare":                      {oldest.ID},
		"label=customer:cus_0&settled=true&q=zoe":  {overnight.ID},
		"mandate=" + mandate.ID:                    {oldest.ID},
		"flagged=true":                             {oldest.ID},
		"flagged=true&agent=desk":                  nil,
		"q=KIERKEGARD+soren":                       {oldest.ID},
		"q=alvarez+voucher+parcel":                 {april.ID},
		"q=alvarez+refund":                         nil,
		"q=parcel&tool=refund&until=2027-03-31":    {overnight.ID},
		"status=declined&settled=true&agent=inter": nil,
	} {
		page := v.get("/history?" + query).is(http.StatusOK)
		assert.Equal(t, want, page.orders(), query)
		for _, link := range page.all(`href="(/history.csv[^"]*)"`) {
			assert.Equal(t, want, v.table(link).column("order"), query)
		}
	}

	refused := v.get("/history?q=caf%C3%A9&label=rare").is(http.StatusBadRequest)
	assert.Equal(t, []string{"café", "rare"}, refused.all(`name="(?:q|label)" value="([^"]*)"`))
	assert.Contains(t, v.get("/history.csv?since=soon").is(http.StatusBadRequest).text(), "Give a day such as")
	s.stranger().get("/history.csv").is(http.StatusSeeOther)
}

func TestADayBeginsRightlyWhereTheClocksSkipOrRepeatMidnight(t *testing.T) {
	for zone, start := range map[string]time.Time{
		"America/Santiago": time.Date(2027, 9, 5, 4, 0, 0, 0, time.UTC),  // the day begins at 01:00
		"America/Havana":   time.Date(2027, 11, 7, 4, 0, 0, 0, time.UTC), // its first hour comes twice
	} {
		s := openDesk(t, "zone: "+zone+yearRules, start.Add(-10*time.Minute))
		before := s.paid(s.agent, payment("refund", 1, 100))
		s.Clock.Advance(20 * time.Minute)
		after, v := s.paid(s.agent, payment("refund", 2, 200)), s.signIn("lucy")
		assert.Equal(t, []string{after.ID}, v.get("/history?since="+start.Format(time.DateOnly)).orders(), zone)
		assert.Equal(t, []string{before.ID}, v.get("/history?until="+start.AddDate(0, 0, -1).Format(time.DateOnly)).orders(), zone)
	}
}
