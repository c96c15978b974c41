package inbox_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

func TestWhatAnAgentWroteStaysVisibleText(t *testing.T) {
	s := openShop(t)
	const written = `<img src=x>\u001b[2J\u202e\u200b` // as JSON, and as it must show
	order := s.propose(client.Intent{Work: "<img src=x>", Tool: "post", Note: "<img src=x>\u202e", Arguments: events.JSON(
		`{"text": "` + written + `", "` + written + `": [{"` + written + `": "a` + strings.Repeat(" ", 300) + `b"}], "words": "שלום 日本語 👩‍👩‍👧 café", "n": 6, "s": "6"}`)})
	lucy := s.signIn("lucy")
	for _, path := range everyPage(order.ID) {
		page := lucy.get(path).is(http.StatusOK)
		require.NotContains(t, page.body, "<img src=x", path)
		require.False(t, strings.ContainsAny(page.body, "\x1b\u202e\u200b"), path)
	}
	for _, path := range []string{"/", "/review", "/orders/" + order.ID} {
		text := lucy.get(path).text()
		for _, shown := range []string{`text"` + written + `"`, `"` + written + `""a[300 spaces]b"`, `"שלום 日本語 👩‍👩‍👧 café"`, `n6s"6"`} {
			require.Contains(t, text, shown, path)
		}
	}
	require.Contains(t, lucy.get("/orders/"+order.ID).text(), `untrusted, and not checked<img src=x>\u202e`)
}

func TestATypedEscapeIsNotMarkedAsReal(t *testing.T) {
	s := openShop(t)
	order := s.propose(client.Intent{Work: "w", Tool: "post", Arguments: `{"text": "real\r typed\\n [40 spaces]"}`})
	require.Contains(t, s.signIn("lucy").get("/orders/"+order.ID).body, `"<bdi>real<mark>\r</mark> typed\n [40 spaces]</bdi>"`)
}

func TestAListOffersNoApprovalOfWhatItCannotShow(t *testing.T) {
	s := openShop(t)
	long := strings.Repeat("word ", 2000) + "the end"
	orders := map[string]client.Order{
		long:         s.propose(client.Intent{Work: "w", Tool: "post", Arguments: events.JSON(`{"text": "x", "more": "` + long + `"}`)}),
		"the secret": s.propose(client.Intent{Work: "w", Tool: "write_file", Arguments: `{"content": "the secret"}`}),
	}
	lucy := s.signIn("lucy")
	require.NotContains(t, lucy.get("/").body, ">Approve<")
	require.NotContains(t, lucy.get("/review").body, `name="order"`)
	for value, order := range orders {
		page := lucy.get("/orders/" + order.ID)
		require.Contains(t, page.text(), `"`+value+`"`)
		require.Contains(t, page.body, ">Approve<")
	}
	s.Enrol("ada", events.Auditor)
	require.NotContains(t, s.signIn("ada").get("/orders/"+orders["the secret"].ID).body, "the secret")
}

func TestOnlyOneRequestOfASessionWaitsForAChange(t *testing.T) {
	s := openShop(t)
	lucy, before := s.signIn("lucy"), s.budget().Sequence
	const tabs = 8
	answers := make(chan string, tabs)
	for range tabs {
		go func() { answers <- lucy.get(fmt.Sprint("/changes?after=", before)).body }()
	}
	for range tabs - 1 {
		require.Equal(t, strconv.FormatUint(before, 10), <-answers)
	}
	s.propose(vanilla("monday", 6))
	require.Equal(t, strconv.FormatUint(before+1, 10), <-answers)
}
