//go:build browser

package browser

import (
	"context"
	"fmt"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

const (
	buttons = "button"
	links   = "a"
	labels  = "label"
)

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

// named is an expression for the first element of a kind that can be seen, and
// whose text begins with a name.
func named(kind, name string) string {
	return fmt.Sprintf("[...document.querySelectorAll(%q)].find(e => e.checkVisibility() && e.innerText.trim().startsWith(%q))", kind, name)
}

// locate scrolls to an element, and returns its middle once nothing covers that.
func (b *tab) locate(element string) point {
	b.t.Helper()
	b.await(`(e => {
		if (document.readyState !== "complete") return false
		e.scrollIntoView({block: "center", behavior: "instant"})
		const box = e.getClientRects()[0]
		window.aim = {x: box.x + box.width / 2, y: box.y + box.height / 2}
		return !e.disabled && e.contains(document.elementFromPoint(aim.x, aim.y))
	})(%s)`, element)
	return evaluate[point](b, "window.aim")
}

func (b *tab) click(kind, name string) {
	b.t.Helper()
	at := b.locate(named(kind, name))
	run(b, chromedp.MouseClickXY(at.X, at.Y))
}

// follow clicks what loads another page, and returns that page's status.
func (b *tab) follow(kind, name string) int {
	b.t.Helper()
	return b.followAt(b.locate(named(kind, name)))
}

func (b *tab) followAt(at point) int {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	response, err := chromedp.RunResponse(ctx, chromedp.MouseClickXY(at.X, at.Y))
	require.NoError(b.t, err)
	return int(response.Status)
}

// press clicks a button whose request must succeed.
func (b *tab) press(name string) {
	b.t.Helper()
	require.Equal(b.t, 200, b.follow(buttons, name), b.text())
}

// fill types over whatever is in the field that has a label.
func (b *tab) fill(label, text string) {
	b.t.Helper()
	b.click(labels, label)
	require.True(b.t, evaluate[bool](b, "(document.activeElement.select(), document.activeElement === %s.control)", named(labels, label)))
	run(b, chromedp.KeyEvent(text))
}

func (b *tab) signIn(token string) {
	b.t.Helper()
	b.home = ""
	b.visit("/login")
	b.click(labels, "Token")
	_, err := chromedp.Call(b.ctx, input.InsertText, input.InsertTextParams{Text: token}) // pasted, since each key costs three calls
	require.NoError(b.t, err)
	b.press("Sign in")
	b.home = evaluate[string](b, "location.pathname.slice(0, -1)")
}
