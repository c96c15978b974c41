//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// staleTab has no script, so its pages stay as they were made.
func (s *shop) staleTab() *tab {
	b := s.lucysTab()
	b.allowScripts(false)
	return b
}

// isAsReloaded waits for the live page to say what a reload of it says.
func (b *tab) isAsReloaded() {
	b.t.Helper()
	b.await(`(window.reloaded || fetch(location.href).then(r => r.text()).then(html => {
		const says = root => [...root.querySelectorAll("header, main")].map(part => part.textContent + [...part.querySelectorAll("input[type=hidden]:not([name=sequence])")].map(i => i.name + i.value)).join().replace(/\s/g, "")
		window.reloaded = says(new DOMParser().parseFromString(html, "text/html")) === says(document)
	}) && false)`)
	evaluate[bool](b, "delete window.reloaded")
}

func TestAColleaguesFirstApprovalChangesWhatApproveSays(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.needTwo()
	order := s.propose(tubs("monday", 2, vanilla))
	live, stale, ana := s.lucysTab(), s.staleTab(), s.tabOf("ana")
	live.slow(lag)
	live.openOrder(order)
	live.fill("Reason", "Go")
	live.sees("Nothing is sent until there are enough")
	stale.openOrder(order)

	ana.click(buttons, "Approve")
	live.sees("This order is now: Draft, 1 of 2 approvals. If you approve, 5.00 USD is reserved and these fields are sent")
	live.isAsReloaded()
	assert.True(t, evaluate[bool](live, "document.activeElement.value === 'Go'"))
	stale.refused("Approve", "ana approved it")
	s.has("0.00", "0.00", 0)

	live.press("Approve")
	assert.Equal(t, "Go", s.reaches(order, "CONFIRMED").Comment)
	s.has("0.00", "5.00", 1)
}

func TestACardKeepsItsButtonsAfterAColleaguesApproval(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	ana := s.needTwo()
	order, b := s.propose(tubs("monday", 2, vanilla)), s.lucysTab()
	b.sees("Yours alone sends nothing.")
	evaluate[bool](b, `new MutationObserver(() => window.waited ||= %s.hasAttribute("data-settling")).observe(document, {subtree: true, attributes: true}), true`, named(buttons, "Approve"))
	s.approveAs(ana, order)
	b.sees("Approved by ana. Yours is the last approval needed.")
	assert.True(t, evaluate[bool](b, "window.waited"), "a button that changes its meaning waits for a moment")
	b.click(buttons, "Approve")
	s.reaches(order, "CONFIRMED")
	s.has("0.00", "5.00", 1)
}

func TestAPageSaysWhoseApprovalIsWantedAndWhyNotYours(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	ana := s.colleague("ana")
	s.colleague("ben")
	s.Enrol("eve", events.Auditor)
	s.Enrol("sam", events.Operator)
	s.edit("rules:\n", "rules:\n  - {name: money, effect: ask, from: [lucy]}\n  - {name: stockroom, effect: ask, from: [ana]}\n")
	order, b := s.propose(tubs("monday", 2, vanilla)), s.lucysTab()
	b.openOrder(order)
	b.sees("The rule stockroom needs 1 more of ana to approve. Nothing is sent until there are enough.")
	b.press("Approve")
	b.sees("You have approved it. The rule stockroom needs")
	s.has("0.00", "0.00", 0)
	for name, why := range map[string]string{"ben": "no rule that asks about it names you", "eve": "your role is auditor", "sam": "operators do not include sam"} {
		b.signIn(s.Tokens[name].Token)
		b.openOrder(order)
		b.sees(why)
		assert.False(t, b.offers("Approve"), name)
	}
	s.approveAs(ana, order)
	s.reaches(order, "CONFIRMED")
}

func TestAColleaguesPauseShowsOnAnOpenPage(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.colleague("ana")
	order, b, ana := s.propose(tubs("monday", 2, vanilla)), s.lucysTab(), s.tabOf("ana")
	b.openOrder(order)
	ana.press("Pause")
	b.sees("after the account is resumed")
	b.isAsReloaded()
	assert.Equal(t, []bool{true, false}, []bool{b.offers("Resume"), b.offers("Pause")})
	b.press("Approve")
	b.visit("/logout") // a page with nothing of its own to keep current
	ana.press("Resume")
	b.sees("Running")
	assert.Equal(t, []bool{false, true}, []bool{b.offers("Resume"), b.offers("Pause")})
	s.reaches(order, "CONFIRMED")

	b.allowScripts(false)
	b.press("Pause")
	ana.press("Resume")
	ana.press("Pause")
	held := s.approve(s.propose(tubs("monday", 2, strawberry)))
	b.refused("Resume", "paused again by ana")
	s.reaches(held, "APPROVED OPERATOR paused")
	s.has("5.50", "5.00", 1)
}

func TestAStalePageOverturnsNobodyAndKeepsWhatWasTyped(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	ana, b, ctx := s.colleague("ana"), s.staleTab(), t.Context()
	draft := s.propose(tubs("monday", 2, vanilla))
	b.openOrder(draft)
	_, err := ana.Decline(ctx, draft.ID, client.ReasonRequest{Reason: "We have enough"})
	require.NoError(t, err)
	b.fill("Reason", "Too dear")
	b.refused("Decline", "ana declined it")
	b.sees("not recorded: “Too dear”")

	lost := s.lose(tubs("monday", 4, strawberry))
	b.openOrder(lost)
	_, err = ana.Resolve(ctx, lost.ID, client.ResolveRequest{Digest: lost.Digest, Status: events.StatusRejected, Evidence: "They have no record"})
	require.NoError(t, err)
	b.click(labels, "Confirmed")
	b.fill("Evidence", "It is in the freezer")
	b.refused("Resolve", "They have no record")
	s.has("0.00", "0.00", 1)

	// The supplier did take it, and the page that says so has the form that corrects it.
	require.Equal(t, "ACCEPTED", s.supplier.Orders()[0].Status)
	b.press("Correct the outcome")
	assert.Equal(t, "It is in the freezer", s.reaches(lost, "CONFIRMED").Evidence)
	s.has("0.00", "11.00", 1)

	_, err = ana.Adjust(ctx, lost.ID, client.AdjustRequest{Amount: "9.00", Evidence: "A discount"})
	require.NoError(t, err)
	b.fill("Amount", "0.00")
	b.fill("Evidence", "Refunded")
	b.refused("Adjust", "ana adjusted its cost from 11.00 to 9.00 USD")
	s.has("0.00", "9.00", 1)
	b.press("Adjust")
	s.has("0.00", "0.00", 1)
	assert.Equal(t, "0.00 USD", evaluate[string](b, "document.querySelector('.headline .amount').innerText"))
	b.sees("It was ordered for 11.00 USD")
}

func TestALivePageKeepsTextWhoseFormHasGone(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	ana := s.colleague("ana")
	lost, b := s.lose(tubs("monday", 4, strawberry)), s.lucysTab()
	b.openOrder(lost)
	b.fill("Evidence", "They never had it")
	_, err := ana.Resolve(t.Context(), lost.ID, client.ResolveRequest{Digest: lost.Digest, Status: events.StatusConfirmed, Evidence: "The invoice"})
	require.NoError(t, err)
	b.sees("This cannot be done as things stand")
	assert.False(t, b.offers("Resolve"))
	assert.Equal(t, "They never had it", evaluate[string](b, "document.querySelector('#resolve [name=evidence]').value"))
	b.fill("Amount", "1")
	b.refused("Adjust", "Say how you know")
	s.has("0.00", "11.00", 1)
}

func TestAStaleDraftNamesAButtonThatItHas(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	order, b := s.propose(tubs("monday", 2, vanilla)), s.lucysTab()
	b.openOrder(order)
	s.stock(vanilla, `{"price_cents":300,"on_hand":1,"reorder_point":8}`)
	b.sees("Otherwise decline it.")
	b.isAsReloaded()
	b.press("Decline")
	s.reaches(order, "DECLINED")
}

func TestTheToastHidesNoButtonAndCloses(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	order, b := s.propose(tubs("monday", 2, vanilla)), s.lucysTab()
	b.show(smallPhone, "light")
	b.openOrder(order)
	_, err := s.lucy.Pause(t.Context())
	require.NoError(t, err)
	b.sees("The account was paused.")
	b.await(`(button => {
		scrollBy(0, button.getBoundingClientRect().bottom - innerHeight + 20)
		const box = button.getBoundingClientRect()
		return box.bottom > innerHeight - 30 && document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2) === button
	})(%s)`, named(buttons, "Decline"))
	b.clickAt(b.locate("document.querySelector('.toast [aria-label=Close]')"), 1)
	assert.NotContains(t, b.text(), "The account was paused.")
}

func TestAnOrderThatMovesUpIsNotAnnouncedAsNew(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	var orders []client.Order
	for i := range 26 {
		orders = append(orders, s.propose(tubs(fmt.Sprint("day-", i), 2, vanilla)))
	}
	s.Clock.Advance(time.Minute)
	b := s.lucysTab()
	b.click(buttons, "Decline")
	b.await("document.getElementById('order-%s')", orders[25].ID)
	assert.Equal(t, "An order is now: Declined.", evaluate[string](b, "document.getElementById('news').textContent"))
}
