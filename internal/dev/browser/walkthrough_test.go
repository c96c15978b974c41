//go:build browser

package browser

import (
	"net/http"
	"path"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

func withAndWithoutScripts(t *testing.T, play func(*shop, *tab)) {
	for name, allowed := range map[string]bool{"with scripts": true, "without scripts": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := openShop(t)
			b := openTab(t, s.URL())
			b.allowScripts(allowed)
			b.signIn(s.lucyToken)
			play(s, b)
			b.await(`document.readyState === "complete" && "guarded" in document.documentElement.dataset === %t`, allowed)
		})
	}
}

// open goes to an order's page by way of the list.
func (b *tab) open(order client.Order) {
	b.t.Helper()
	b.follow(links, "Waiting")
	b.follow(links, order.Description)
	b.sees(order.Digest)
}

func TestTheWalkthroughByClicks(t *testing.T) {
	t.Parallel()
	withAndWithoutScripts(t, func(s *shop, b *tab) {
		b.press("Pause")
		seven := approveSixAndNeedSeven(s, b)
		failToPassTheCeiling(s, b)
		letAnApprovalExpire(s, b, seven)

		b.press("Approve")
		s.reaches(seven, "CONFIRMED")
		assert.Equal(s.t, seven.ID, s.propose(tubs("monday", 7, vanilla)).ID)
		s.has("0.00", "17.50", 1)
		assert.JSONEq(s.t, string(seven.Arguments), string(s.supplier.Orders()[0].Body))
		b.follow(links, "History")
		b.follow(links, seven.Description)
		b.sees("ACCEPTED")
	})
}

func approveSixAndNeedSeven(s *shop, b *tab) client.Order {
	six := s.propose(tubs("monday", 6, vanilla))
	b.open(six)
	b.sees("15.00")
	b.press("Approve")
	s.reaches(six, "APPROVED OPERATOR paused")
	s.has("15.00", "0.00", 0)

	s.edit("automatic_limit: 0", "automatic_limit: 20.00")
	s.stock(vanilla, `{"price_cents":250,"on_hand":1,"reorder_point":8}`)
	seven := s.reaches(s.propose(tubs("monday", 7, vanilla)), "APPROVED AUTOMATIC paused")
	b.visit("/orders/" + six.ID)
	b.sees("revoked and replaced")
	s.has("17.50", "0.00", 0)
	return seven
}

func failToPassTheCeiling(s *shop, b *tab) {
	four := s.propose(tubs("monday", 4, strawberry))
	b.open(four)
	b.sees("past its ceiling of 25.00")
	assert.False(s.t, evaluate[bool](b, "Boolean(%s)", named(buttons, "Approve")))
	b.press("Decline")
	s.reaches(four, "DECLINED")
	s.has("17.50", "0.00", 0)
}

func letAnApprovalExpire(s *shop, b *tab, seven client.Order) {
	s.edit("automatic_limit: 20.00", "automatic_limit: 0")
	s.Restart()
	b.open(seven)
	b.sees("would not be today")
	b.press("Approve")
	s.reaches(seven, "APPROVED OPERATOR paused")
	s.Clock.Advance(2 * time.Hour)
	b.press("Resume")
	b.sees("Its approval has expired")
	s.has("17.50", "0.00", 0)
}

func TestEveryOtherDecisionByClicks(t *testing.T) {
	t.Parallel()
	withAndWithoutScripts(t, func(s *shop, b *tab) {
		b.show(phone, "dark")
		b.open(s.propose(tubs("monday", 6, vanilla)))
		b.fill("quantity", "4")
		b.press("Edit")
		b.sees("Order 4 × SKU-VANILLA")
		b.fill("Reason", "Not this week")
		b.press("Decline")
		edited := s.reaches(client.Order{ID: path.Base(run(b, chromedp.Location()))}, "DECLINED")
		assert.Equal(s.t, "10.00 Not this week", edited.Amount+" "+edited.Reason)

		b.open(s.lose(tubs("monday", 4, strawberry)))
		b.click(labels, "Confirmed")
		b.fill("Evidence", "Phoned them")
		b.press("Resolve")
		s.has("0.00", "11.00", 1)
		b.fill("Amount", "8.25")
		b.fill("Evidence", "One tub short")
		b.press("Adjust")
		s.has("0.00", "8.25", 1)

		b.press("Pause")
		b.open(s.propose(tubs("tuesday", 2, vanilla)))
		b.press("Approve")
		s.has("5.00", "8.25", 1)
		b.press("Revoke")
		s.has("0.00", "8.25", 1)
	})
}

func TestBatchReviewApprovesOnlyWhatIsTicked(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.lucysTab()
	ticked := s.propose(tubs("monday", 2, vanilla))
	s.Clock.Advance(time.Minute)
	left := s.propose(tubs("monday", 2, strawberry))
	b.follow(links, "Batch review")
	b.click(labels, "Include")
	b.press("Approve")
	s.reaches(ticked, "CONFIRMED")
	s.reaches(left, "DRAFT")
}

func TestAPageLeftOpenAcrossARevisionApprovesNothing(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.staleTab()
	b.open(s.propose(tubs("monday", 2, vanilla)))
	approve := b.locate(named(buttons, "Approve"))
	larger := s.propose(tubs("monday", 6, vanilla))
	assert.Equal(t, http.StatusConflict, b.followAt(approve))
	s.reaches(larger, "DRAFT")
	s.has("0.00", "0.00", 0)
}

func TestASignInLinkWorksOnce(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := openTab(t, s.URL())
	login, err := s.lucy.Login(t.Context())
	require.NoError(t, err)
	b.visit(strings.TrimPrefix(login.URL, b.origin))
	b.press("Sign in")
	b.forget()
	assert.EqualValues(t, http.StatusUnauthorized, run(b, chromedp.NavigateResponse(login.URL)).Status)
	b.sees("Paste your token")
}
