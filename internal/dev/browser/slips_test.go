//go:build browser

package browser

import (
	"net/http"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

const lag = 150 * time.Millisecond

func (b *tab) openOrder(order client.Order) { b.visit("/orders/" + order.ID) }

func (b *tab) valueOf(label string) string {
	return evaluate[string](b, "%s.control.value", named(labels, label))
}

func (b *tab) offers(button string) bool {
	return evaluate[bool](b, "Boolean(%s)", named(buttons, button))
}

// refused clicks a button whose request must be refused in some words.
func (b *tab) refused(button, why string) {
	b.t.Helper()
	require.GreaterOrEqual(b.t, b.follow(buttons, button), http.StatusBadRequest, b.text())
	b.sees(why)
}

// needTwo makes each order wait for both lucy and ana, whose client it returns.
func (s *shop) needTwo() *client.Client {
	ana := s.colleague("ana")
	s.edit("rules:\n", "rules:\n  - {name: two, effect: ask, approvers: 2}\n")
	return ana
}

func (s *shop) approveAs(person *client.Client, order client.Order) {
	s.t.Helper()
	_, err := person.Approve(s.t.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
	require.NoError(s.t, err)
}

func (s *shop) budget() client.Budget {
	budget, err := s.lucy.Budget(s.t.Context())
	require.NoError(s.t, err)
	return budget
}

func TestApproveNeverDropsATypedChange(t *testing.T) {
	t.Parallel()
	withAndWithoutScripts(t, func(s *shop, b *tab) {
		six := s.propose(tubs("monday", 6, vanilla))
		b.openOrder(six)
		b.fill("Reason", "Four will do\r")
		b.fill("quantity", "4")
		b.refused("Approve", "you have approved nothing")
		s.has("0.00", "0.00", 0)
		require.Equal(s.t, "4", b.valueOf("quantity"))

		b.press("Edit")
		b.sees("Order 4 × SKU-VANILLA")
		require.Equal(s.t, "Four will do", b.valueOf("Reason"))
		b.press("Approve")
		four := s.reaches(client.Order{ID: s.reaches(six, "REVOKED").SupersededBy}, "CONFIRMED")
		s.has("0.00", "10.00", 1)
		assert.Contains(s.t, string(s.supplier.Orders()[0].Body), `"quantity":4`)
		told, err := s.buyer.Order(s.t.Context(), four.ID)
		require.NoError(s.t, err)
		assert.Equal(s.t, "Four will do", told.Comment)
	})
}

func TestAMandatesButtonsDropNothingTyped(t *testing.T) {
	t.Parallel()
	s := openShopWithMandates(t)
	ana, b := s.colleague("ana"), s.lucysTab()
	b.allowScripts(false)
	m, order := s.mandate(restocking), s.propose(tubs("monday", 2, vanilla))
	b.visit("/mandates/" + m.ID)
	b.fill("Total", "8")
	b.refused("Approve", "you have approved nothing")
	require.Equal(t, "8", b.valueOf("Total"))

	b.follow(links, "Discard my change")
	_, err := ana.DeclineMandate(t.Context(), m.ID, client.ReasonRequest{})
	require.NoError(t, err)
	b.fill("Reason", "Too wide")
	b.refused("Decline", "ana had already declined it")
	b.sees("Too wide")
	s.reaches(order, "DRAFT")
	s.has("0.00", "0.00", 0)
}

func TestPressingTwiceDoesWhatPressingOnceDoes(t *testing.T) {
	t.Parallel()
	withAndWithoutScripts(t, func(s *shop, b *tab) {
		ana := s.needTwo()
		for i, twice := range []func(string){b.pressTwice, b.doubleClick} {
			b.slow(time.Duration(i) * lag)
			order := s.propose(tubs("monday", 2, flavours[2*i]))
			b.openOrder(order)
			before := s.budget().Sequence
			twice("Approve")
			b.sees("You have approved it.")
			twice("Pause")
			b.sees("Paused by lucy")
			require.Equal(s.t, before+2, s.budget().Sequence)
			twice("Resume")
			b.sees("Running")
			assert.NotContains(s.t, b.text(), "you did not")
			require.Equal(s.t, before+3, s.budget().Sequence)
			s.approveAs(ana, order)
			s.reaches(order, "CONFIRMED")
		}
		s.has("0.00", "10.50", 2)
	})
}

func TestASecondClickCannotApproveOnThePageThatTheFirstOpened(t *testing.T) {
	t.Parallel()
	withAndWithoutScripts(t, func(s *shop, b *tab) {
		order := s.propose(tubs("monday", 2, vanilla))
		b.show(screen{width: 1200, height: 2000}, "light")
		b.openOrder(order)
		at := b.locate(named(buttons, "Approve"))
		b.openOrder(order)
		// The page's animations start again and stand still, so that a busy machine cannot make the click late.
		evaluate[bool](b, `document.querySelectorAll("button").forEach(button => {
			button.style.animationName = "none", button.getAnimations(), button.style.animationName = ""
			button.getAnimations().forEach(a => { a.pause(); a.currentTime = 400 })
		}), true`)
		b.clickAt(at, 2)
		evaluate[bool](b, "document.getAnimations().forEach(a => a.finish()), true")
		b.press("Pause")
		s.reaches(order, "DRAFT")
	})
}

func TestADoubleTapInTheListApprovesAndDeclinesNothingElse(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.needTwo()
	order, b := s.propose(tubs("monday", 2, vanilla)), s.lucysTab()
	b.show(phone, "light")
	at := b.locate(named(buttons, "Approve"))
	tap := func() {
		for _, touch := range []input.DispatchTouchEventParams{{Type: "touchStart", TouchPoints: []*input.TouchPoint{{X: at.X, Y: at.Y}}}, {Type: "touchEnd", TouchPoints: []*input.TouchPoint{}}} {
			_, err := chromedp.Call(b.ctx, input.DispatchTouchEvent, touch)
			require.NoError(t, err)
		}
	}
	tap()
	tap()
	b.sees("Approved by lucy.")
	b.locate(named(buttons, "Decline"))
	assert.False(t, evaluate[bool](b, "Boolean(document.elementFromPoint(%f, %f).closest('button, a'))", at.X, at.Y))
	assert.Len(t, s.reaches(order, "DRAFT").Approvals, 1)
}

func TestAnEditSaysThatItWouldRevokeAnotherOrder(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	edited, other, b := s.propose(tubs("monday", 2, vanilla)), s.propose(tubs("monday", 3, strawberry)), s.lucysTab()
	b.openOrder(edited)
	b.fill("sku", strawberry)
	run(b, chromedp.KeyEvent("\r"))
	b.sees("would also revoke another order of the same work, which is DRAFT: " + other.Description)
	b.refused("Edit", "would also revoke")
	s.reaches(other, "DRAFT")
	b.click(labels, "Revoke that order too")
	b.press("Edit")
	b.press("Approve")
	s.reaches(client.Order{ID: s.reaches(other, "REVOKED").SupersededBy}, "CONFIRMED")
	s.has("0.00", "5.50", 1)
}

func TestALinkAsksBeforeTypedTextIsLostAndPauseKeepsIt(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.lucysTab()
	b.openOrder(s.propose(tubs("monday", 2, vanilla)))
	b.fill("Reason", "Let me check")
	b.click(buttons, "Pause")
	b.sees("Paused by lucy")
	b.click(links, "Budget")
	b.sees("What you typed has not been sent.")
	require.Equal(t, "Let me check", b.valueOf("Reason"))
	b.follow(links, "Leave anyway")
	assert.Contains(t, run(b, chromedp.Location()), "/budget")
}

func TestAnErrorIsBesideItsField(t *testing.T) {
	t.Parallel()
	withAndWithoutScripts(t, func(s *shop, b *tab) {
		b.show(smallPhone, "light")
		b.openOrder(s.reaches(s.approve(s.propose(tubs("monday", 2, vanilla))), "CONFIRMED"))
		b.fill("Amount", "4.00")
		b.refused("Adjust", "Say how you know")
		b.await(`(field => {
			const fault = document.getElementById(field.getAttribute("aria-describedby")).getBoundingClientRect(), box = field.getBoundingClientRect()
			return document.activeElement === field && box.top >= 0 && fault.top - box.bottom < 20 && fault.bottom <= innerHeight
		})(%s.control)`, named(labels, "Evidence"))
		require.Equal(s.t, "4.00", b.valueOf("Amount"))
		s.has("0.00", "5.00", 1)
	})
}
