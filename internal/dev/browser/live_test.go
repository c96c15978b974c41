//go:build browser

package browser

import (
	"fmt"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
)

func TestNewOrdersAppearWithoutAReloadAndMoveNoButton(t *testing.T) {
	t.Parallel()
	for _, size := range []screen{phone, desktop} {
		t.Run(size.name, func(t *testing.T) {
			s := openShop(t)
			b := s.lucysTab()
			b.show(size, "light")
			aimedAt := s.propose(tubs("monday", 2, vanilla))
			b.sees(aimedAt.Description)
			b.visit("/")
			pointer := b.locate(named(buttons, "Approve"))
			run(b, chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, pointer.X, pointer.Y))
			const under = "JSON.stringify((window.aimedAt ??= document.elementFromPoint(aim.x, aim.y)).getBoundingClientRect())"
			before := evaluate[string](b, under)

			// Both of these are more urgent, so a reload would put them first.
			s.edit("ceiling:", "question_ttl: 10m\nceiling:")
			draft := s.propose(tubs("monday", 1, strawberry))
			unknown := s.lose(tubs("tuesday", 3, strawberry))
			b.sees(draft.Description)
			b.sees(unknown.Description)
			assert.True(t, evaluate[bool](b, "window.aimedAt === document.elementFromPoint(aim.x, aim.y)"))
			assert.Equal(t, before, evaluate[string](b, under))

			run(b, chromedp.MouseClickXY(pointer.X, pointer.Y))
			s.reaches(aimedAt, `\w+ OPERATOR`)
			s.reaches(draft, "DRAFT")
		})
	}
}

func TestAnOpenListOutlivesARestart(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.lucysTab()
	b.sees("Nothing is waiting")
	s.Restart()
	s.Clock.Advance(24 * time.Hour)
	b.sees(s.propose(tubs("monday", 2, vanilla)).Description)
}

func TestARowThatChangesLosesItsTick(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b, order := s.lucysTab(), s.propose(tubs("monday", 2, vanilla))
	b.visit("/review")
	b.click(labels, "Include")
	b.sees("1 ticked")
	s.approve(order)
	b.sees("0 ticked")
	assert.True(t, evaluate[bool](b, "(tick => tick.disabled && !tick.checked)(document.querySelector('[name=order]'))"))
}

func TestADraftOnALaterPageIsAnnounced(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.lucysTab()
	for i := range 25 {
		s.propose(tubs(fmt.Sprint("day-", i), 2, vanilla))
	}
	b.visit("/")
	s.Clock.Advance(time.Minute)
	s.propose(tubs("later", 3, strawberry))
	b.sees("New orders are waiting on another page.")
}
