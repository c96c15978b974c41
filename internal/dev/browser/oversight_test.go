//go:build browser

package browser

import (
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

const payingRules = `
operators: [lucy]
rules: [{name: all, effect: allow, tool: pay}]
tools:
  pay: {cost: {price: args.amount}, describe: "Pay {{args.to}}"}
`

// openTill is a shop whose agents pay by themselves, within some limits.
func openTill(t *testing.T, limits string) *shop {
	s := &shop{Server: *servertest.Start(t, limits+payingRules), t: t, policy: limits + payingRules}
	s.lucy, s.buyer = s.Enrol("lucy", events.Operator), s.Enrol("buyer", events.Agent)
	s.lucyToken = s.Tokens["lucy"].Token
	return s
}

func paying(to, amount string) client.Intent {
	return client.Intent{Work: to, Tool: "pay", Arguments: events.JSON(fmt.Sprintf(`{"to":%q,"amount":%q}`, to, amount))}
}

func (s *shop) pay(agent *client.Client, to, amount string) client.Order {
	s.t.Helper()
	intent := paying(to, amount)
	intent.Claim = &client.ClaimAtOnce{Attempt: "the-only-attempt"}
	order, err := agent.Propose(s.t.Context(), intent)
	require.NoError(s.t, err)
	order, err = agent.Report(s.t.Context(), order.ID, client.OutcomeRequest{Attempt: intent.Claim.Attempt, Status: events.StatusConfirmed})
	require.NoError(s.t, err)
	return order
}

// textOf is what the first element that matches shows, on one line.
func (b *tab) textOf(selector string) string {
	b.t.Helper()
	return strings.Join(strings.Fields(evaluate[string](b, "document.querySelector(%q).innerText", selector)), " ")
}

func TestAnAdjustedOrderShowsItsRealCostAndDownloadsAsTwoRows(t *testing.T) {
	t.Parallel()
	s := openTill(t, "ceiling: 500\nautomatic_limit: 100")
	order := s.pay(s.buyer, "Café Zoë", "80.00")
	s.pay(s.buyer, "Café Tom", "5.00")
	_, err := s.lucy.Adjust(t.Context(), order.ID, client.AdjustRequest{Amount: "0.00", Evidence: "It was refunded"})
	require.NoError(t, err)
	b := s.lucysTab()
	b.visit("/orders/" + order.ID)
	assert.Equal(t, "0.00 USD", b.textOf(".headline .amount"))

	b.visit("/history")
	b.fill("Search", "zoe cafe")
	b.press("Search")
	assert.Regexp(t, `^Pay Café Zoë buyer .* proposed at 80.00 0.00 USD Confirmed$`, b.textOf("ul.rows"))

	folder := t.TempDir()
	_, err = chromedp.Call(b.ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: "allow", DownloadPath: folder, BrowserContextID: chromedp.FromContext(b.ctx).BrowserContextID,
	})
	require.NoError(t, err)
	b.click(links, "Download CSV")
	var saved []string
	require.Eventually(t, func() bool {
		saved, _ = filepath.Glob(filepath.Join(folder, "orders-*.csv"))
		return len(saved) == 1
	}, patience, 20*time.Millisecond)
	file, err := os.ReadFile(saved[0])
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(file))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, 3)
	assert.Equal(t, []string{"spent", "80.00", "-80.00"}, []string{rows[0][2], rows[1][2], rows[2][2]})
}

func TestTheBudgetWarnsOfAPassedLimitAndOverstatesNothing(t *testing.T) {
	t.Parallel()
	s := openTill(t, `ceiling: 50000
automatic_limit: 900
budgets: [{name: monthly, window: 30d, limit: 1000}, {name: each, per: agent, window: 1d, limit: 900}]`)
	s.pay(s.buyer, "a wholesaler", "880.00")
	s.pay(s.Enrol("porter", events.Agent), "a courier", "70.00")
	b := s.lucysTab()
	b.visit("/budget")
	s.edit("window: 1d, limit: 900", "window: 1d, limit: 600")

	b.sees("buyer is past the budget “each” by 280.00 USD.") // with no reload
	assert.Equal(t, "50.00 USD", b.textOf("#free"))
	assert.Contains(t, b.textOf("[data-limit=monthly]"), "Nearly used up 950.00 spent 0.00 reserved 50.00 free")
	assert.Contains(t, b.textOf(`[data-limit=""]`), "50.00 free, which is all that the budget “monthly” leaves")
	assert.Contains(t, b.textOf("[data-subject=porter]"), "50.00 free, which is all that the budget “monthly” leaves")
	assert.Contains(t, b.textOf("[data-subject=buyer]"), "Over by 280.00")
	assert.NotContains(t, b.textOf("[data-subject=buyer]"), "free")
	b.audit("budget-passed", "/budget")
}

func TestALongListOfBudgetsSaysWhatItLeavesOutAndFindsIt(t *testing.T) {
	t.Parallel()
	s := openTill(t, "ceiling: 50000\nautomatic_limit: 500\nbudgets: [{name: jobs, per: work, limit: 500}]")
	for n := 1; n <= 103; n++ {
		s.propose(paying(fmt.Sprintf("job-%03d", n), fmt.Sprint(n)))
	}
	b := s.lucysTab()
	b.allowScripts(false)
	b.visit("/budget")
	b.sees("These are the 100 that have used the most. 3 more are not listed")
	b.fill("Find", "JOB-002")
	b.press("Find")
	assert.Regexp(t, "for each work buyer · job-002 0.00 spent 2.00 reserved 498.00 free$", b.textOf("[data-limit=jobs]"))
}

// brokenFigures lists the grouped numbers that take more than one line, or leave the screen.
const brokenFigures = `(() => {
	const broken = [], texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT)
	while (texts.nextNode()) for (const found of texts.currentNode.data.matchAll(/\d+(,\d{3})+/g)) {
		const range = new Range()
		range.setStart(texts.currentNode, found.index)
		range.setEnd(texts.currentNode, found.index + found[0].length)
		if (range.getClientRects().length > 1 || range.getBoundingClientRect().right > innerWidth) broken.push(found.input)
	}
	return broken
})()`

func TestAShopInTokyoSeesItsOwnDaysAndTimesAndWholeAmounts(t *testing.T) {
	t.Parallel()
	s := openTill(t, "zone: Asia/Tokyo\ncurrency: JPY\nceiling: 900000000\nautomatic_limit: 50000000")
	morning := s.Clock.Now().UTC().Truncate(24 * time.Hour).Add(40 * time.Hour) // 01:00 in Tokyo, where it is the next day
	s.Clock.Advance(morning.Sub(s.Clock.Now()))
	paid, draft := s.pay(s.buyer, "東京製粉", "48541820"), s.propose(paying("大阪商事", "860000000"))
	b := s.lucysTab()
	_, err := chromedp.Call(b.ctx, emulation.SetTimezoneOverride, emulation.SetTimezoneOverrideParams{TimezoneID: "America/Los_Angeles"})
	require.NoError(t, err)
	b.show(screen{"narrow", 320, 700}, "light")

	day := morning.AddDate(0, 0, 1)
	for _, path := range []string{"/", "/orders/" + paid.ID, "/orders/" + draft.ID, "/history", "/budget"} {
		b.visit(path)
		evaluate[bool](b, `document.querySelectorAll("details").forEach(d => { d.name = ""; d.open = true }), true`)
		assert.NotRegexp(t, `UTC|\d:\d\dZ|[AP]M\b`, b.text(), path)
		assert.Empty(t, evaluate[[]string](b, `[...document.querySelectorAll("main time")].map(e => e.innerText).filter(text => !text.endsWith(" JST"))`), path)
		assert.Empty(t, evaluate[[]string](b, brokenFigures), path)
		assert.NotRegexp(t, `[^"]\b(48541820|860000000|900000000)\b`, b.text(), path)
	}
	assert.Equal(t, "48,541,820 JPY", b.textOf("#spent"))
	assert.Equal(t, day.Format("Mon 2 Jan")+" 1 48,541,820", b.textOf(".days tbody tr:last-child"))
	require.Equal(t, 200, b.follow(links, day.Format("Mon 2 Jan")))
	assert.Contains(t, b.textOf("ul.rows"), "settled "+day.Format("2 Jan 2006")+", 01:00 JST 48,541,820 JPY")
}
