//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// drafts proposes orders of one tub each, which the list shows in this order.
func (s *shop) drafts(count int) (orders []client.Order) {
	for i := range count {
		orders = append(orders, s.propose(tubs(fmt.Sprint("day-", i), 1, vanilla)))
		s.Clock.Advance(time.Second)
	}
	return orders
}

func (b *tab) tick(orders ...client.Order) {
	b.t.Helper()
	for _, order := range orders {
		at := b.locate(fmt.Sprintf(`document.querySelector("#order-%s [name=order]")`, order.ID))
		run(b, chromedp.MouseClickXY(at.X, at.Y))
	}
}

func (b *tab) reload() {
	b.t.Helper()
	require.EqualValues(b.t, 200, run(b, chromedp.NavigateResponse(evaluate[string](b, "location.href"))).Status)
}

func (s *shop) confirms(orders ...client.Order) {
	s.t.Helper()
	for _, order := range orders {
		s.reaches(order, "CONFIRMED")
	}
}

func TestTicksLastAcrossPages(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b, orders := s.lucysTab(), s.drafts(32)
	for i, scripts := range []bool{true, false} {
		b.allowScripts(scripts)
		b.visit("/review")
		first, second := orders[3*i:3*i+3], orders[30-2*i:32-2*i]
		b.tick(first...)
		b.press("Next")
		b.sees("3 ticked, 7.50 USD")
		b.tick(second...)
		if scripts {
			b.sees("5 ticked, 12.50 USD")
			b.reload()
		} else {
			b.press("Add up")
		}
		b.sees("5 ticked, 12.50 USD")
		b.press("Approve")
		b.sees("You approved 5 of 5, for 12.50 USD.")
		s.confirms(first...)
		s.confirms(second...)
		assert.Equal(t, 5*(i+1), s.supplier.Posts())
	}
}

func TestABatchPressedTwiceOrReloadedShowsWhatWasBought(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b, orders := s.lucysTab(), s.drafts(6)
	b.show(phone, "light")
	for i, c := range []struct {
		scripts bool
		press   func(string)
	}{{true, b.doubleClick}, {false, b.doubleClick}, {false, b.pressTwice}} {
		b.allowScripts(c.scripts)
		b.slow(0)
		b.visit("/review")
		b.tick(orders[2*i : 2*i+2]...)
		if !c.scripts {
			b.await("document.getAnimations().every(a => a.playState === 'finished')")
		}
		b.slow(200 * time.Millisecond)
		c.press("Approve")
		b.sees("You approved 2 of 2")
		s.confirms(orders[2*i : 2*i+2]...)
		b.slow(0)
		b.reload()
		b.sees("You approved 2 of 2")
		assert.NotRegexp(t, "Refused|Not approved|Paused", b.text())
		assert.Equal(t, 2*(i+1), s.supplier.Posts())
	}
}

func TestACardKeepsItsButtonsWhenAColleagueApprovesFirst(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	ana := s.colleague("ana")
	s.edit("rules:\n", "rules:\n  - {name: two, effect: ask, approvers: 2}\n")
	b, orders := s.lucysTab(), s.drafts(2)
	approveAsAna := func(order client.Order) {
		_, err := ana.Approve(t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
		require.NoError(t, err)
	}
	b.visit("/")
	card := `document.getElementById("order-` + orders[0].ID + `")`
	approveAsAna(orders[0])
	b.await(`%s.innerText.includes("ana")`, card)
	b.await(`!document.querySelector("[data-settling]")`)
	b.click(buttons, "Approve")
	s.confirms(orders[0])

	b.visit("/review")
	b.tick(orders[1])
	b.sees("1 ticked")
	approveAsAna(orders[1])
	b.sees("0 ticked")
	b.sees("is not ticked any more")
	b.tick(orders[1])
	b.await(`!document.querySelector("[data-settling]")`)
	b.press("Approve")
	s.confirms(orders[1])
	assert.Equal(t, 2, s.supplier.Posts())
}

func TestOrdersThatAreNotMovingAreListedWithWhy(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	ana, b := s.colleague("ana"), s.lucysTab()
	_, err := ana.Pause(t.Context())
	require.NoError(t, err)
	b.sees("ana paused it on")
	s.approve(s.propose(tubs("monday", 2, vanilla)))
	b.visit("/")
	assert.Regexp(t, `(?s)Not moving 1.*Order 2 ×.*Paused by ana, and held since \d.* UTC\. Approved by lucy\.`, b.text())

	s.supplier.Stop()
	_, err = ana.Resume(t.Context())
	require.NoError(t, err)
	b.sees("No outcome since")
	b.visit("/?show=stuck")
	assert.Regexp(t, `(?s)Not getting through.*Order 2 ×.*No connection.*keeps trying`, b.text())
	assert.Zero(t, s.supplier.Posts())

	s.supplier.Restart()
	s.Clock.Advance(time.Minute)
	b.sees("Now: Confirmed")
	b.visit("/")
	b.sees("Nothing is waiting")
	assert.Equal(t, 1, s.supplier.Posts())
}

func TestAFilterGoesFromWaitingToBatchReviewAndNext(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.edit("    key: args.sku\n", "    key: args.sku\n    labels: {flavour: args.sku}\n")
	b := s.lucysTab()
	s.drafts(2)
	wanted := s.propose(tubs("monday", 1, strawberry))
	b.visit("/")
	b.click("summary", "Filter")
	b.fill("Label", "flavour:"+strawberry)
	b.press("Filter")
	assert.NotContains(t, b.text(), vanilla)
	b.follow(links, "Open")
	b.follow(links, "Next to decide")
	b.sees("Only flavour:" + strawberry)
	b.follow(links, "Batch review")
	b.click(labels, "Include")
	_, err := s.lucy.Pause(t.Context())
	require.NoError(t, err)
	b.sees("Resume")
	b.await(`!document.querySelector("[data-settling]")`)
	b.press("Approve")
	b.sees("You approved 1 of 1") // a pause costs no tick
	_, err = s.lucy.Resume(t.Context())
	require.NoError(t, err)
	s.confirms(wanted)
	assert.Equal(t, 1, s.supplier.Posts())
}

func TestNoTypedLetterDecides(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b, orders := s.lucysTab(), s.drafts(3)
	keys := func(typed string) { run(b, chromedp.KeyEvent(typed)) }
	confirm := func() { run(b, chromedp.KeyEvent(kb.Enter, chromedp.KeyModifiers(kb.ModifierCtrl))) }
	b.visit("/")
	keys("ja \ra\raa ad\r")
	confirm()
	keys("ak")
	confirm()
	keys("ja")
	b.sees("Press Ctrl+Enter to approve: Order 1 × SKU-VANILLA, 2.50 USD")
	confirm()
	s.confirms(orders[1])
	s.reaches(orders[0], "DRAFT")

	at := func(order client.Order) {
		b.await(`location.pathname.endsWith(%q) && document.getElementById("keys") && document.readyState === "complete"`, order.ID)
	}
	keys("jo")
	at(orders[2])
	keys("d")
	confirm()
	s.reaches(orders[2], "DECLINED")
	b.await(`!document.getElementById("decide") && document.getElementById("keys")`)
	keys("n")
	at(orders[0])

	keys("?")
	b.click(labels, "Use shortcuts")
	b.click(buttons, "Close")
	keys("a")
	assert.NotContains(t, b.text(), "Press Ctrl+Enter")
	s.has("0.00", "2.50", 1)
}

const letterTool = `tools:
  letter:
    destination: lucy-local
    schema:
      type: object
      required: [to, body]
      properties:
        to: {type: object, required: [name], properties: {name: {type: string}, floor: {type: integer, maximum: 50}}}
        body: {type: string, description: What the letter says}
        grams: {type: number}
        post: {enum: [first, second]}
        copies: {type: array, items: {type: string}}
`

func TestAnEditOfNestedFieldsAndLinesReachesTheReceiver(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.edit("tools:\n", letterTool)
	b := s.lucysTab()
	for i, scripts := range []bool{true, false} {
		b.allowScripts(scripts)
		order := s.propose(client.Intent{Work: fmt.Sprint(i), Tool: "letter", Arguments: `{"to": {"name": "Ann", "floor": 2}, "body": "Dear Ann,\nhello.", "grams": 20, "post": "second", "copies": ["Bo"]}`})
		b.visit("/orders/" + order.ID)
		b.fill("body", "Dear Ann,\r\rgoodbye.")
		b.fill("floor", "51")
		b.fill("grams", "1,200")
		b.click(labels, "Remove Item 1")
		assert.Equal(t, 422, b.follow(buttons, "Edit"))
		const besideFocus = `document.getElementById(document.activeElement.getAttribute("aria-describedby"))?.innerText.includes(%q)`
		b.await(besideFocus, "1,200 could mean 1200 or 1.2.")
		b.fill("grams", "6,50")
		assert.Equal(t, 422, b.follow(buttons, "Edit"))
		b.await(besideFocus, "Enter 50 or less.")
		assert.NotContains(t, b.text(), "maximum")
		b.fill("floor", "5")
		if scripts {
			b.press("Show as JSON")
			b.await(`document.querySelector("[name=arguments]").value.includes("goodbye")`)
		}
		b.press("Edit")
		b.press("Approve")
		s.confirms(client.Order{ID: s.reaches(order, "REVOKED").SupersededBy})
		require.Len(t, s.supplier.Orders(), i+1)
		assert.JSONEq(t, `{"to": {"name": "Ann", "floor": 5}, "body": "Dear Ann,\n\ngoodbye.", "grams": 6.5, "post": "second", "copies": []}`, string(s.supplier.Orders()[i].Body))
	}
}

func TestAnAlarmNamesItsOrderAndStaysAcknowledged(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.colleague("ana")
	s.Enrol("ada", events.Auditor)
	lost := s.lose(tubs("monday", 2, vanilla))
	s.Clock.Advance(11 * time.Minute)
	b := s.tabOf("ana")
	b.visit("/alarms")
	assert.Regexp(t, `(?s)Alarms\s+1.*`+lost.Description+`.*Next step\.`, b.text())
	b.pressTwice("Acknowledge")
	s.Restart()
	b.signIn(s.Tokens["ada"].Token)
	b.visit("/alarms")
	b.sees("Acknowledged by ana")
	assert.Empty(t, evaluate[string](b, `document.querySelector("[data-fresh=alarms]").textContent`))

}
