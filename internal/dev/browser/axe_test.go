//go:build browser

package browser

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const seriousFindings = `axe.run({resultTypes: ["violations"]}).then(result => result.violations
	.filter(v => v.impact === "serious" || v.impact === "critical")
	.flatMap(v => v.nodes.map(node => v.id + ": " + node.html + ": " + node.failureSummary)))`

// spills lists what makes the page scroll sideways, and each control whose words leave it.
const spills = `(({scrollWidth, clientWidth}) => {
	const shown = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility() && e.innerText)
	const wide = scrollWidth <= clientWidth ? [] : [document.body, ...shown("body *").filter(e => e.getBoundingClientRect().right > clientWidth).slice(-2)]
	const full = shown("button, .button, .badge, .state, nav a").filter(e => e.scrollWidth > e.clientWidth + 1)
	return [...wide, ...full].map(e => e.outerHTML.slice(0, 120))
})(document.documentElement)`

const usualText = 16

// looks are the ways in which a page is seen. axe runs at each width and in each scheme once.
var looks = []struct {
	screen screen
	scheme string
	text   int64 // the browser's font size, in pixels
	axe    bool
}{
	{screen{"320-light", 320, 640}, "light", usualText, false},
	{screen{"320-dark", 320, 640}, "dark", usualText, true},
	{screen{"320-large", 320, 640}, "light", 24, false},
	{screen{"1280-large", 1280, 800}, "dark", 32, false},
	{screen{"1280-dark", 1280, 800}, "dark", usualText, false},
	{screen{"1280-light", 1280, 800}, "light", usualText, true},
}

func (b *tab) loadAxe() {
	source, err := os.ReadFile(os.Getenv("AXE"))
	require.NoError(b.t, err, "AXE must name axe.min.js; `make test-browser` fetches it")
	evaluate[bool](b, "%s;true", source)
}

func (b *tab) setText(pixels int64) {
	_, err := chromedp.Call(b.ctx, page.SetFontSizes, page.SetFontSizesParams{FontSizes: &page.FontSizes{Standard: pixels}})
	require.NoError(b.t, err)
}

// audit visits a page and inspects it.
func (b *tab) audit(name, path string) {
	b.t.Helper()
	b.visit(path)
	b.inspect(name)
}

// inspect checks the page that is open, with everything on it unfolded, in each of its looks.
func (b *tab) inspect(name string) {
	b.t.Helper()
	b.await(`document.readyState === "complete" && !document.querySelector("[data-settling]")`)
	if *pictures != "" {
		b.photographLooks(name)
	}
	b.loadAxe()
	evaluate[bool](b, `document.querySelectorAll("details").forEach(d => { d.name = ""; d.open = true }), true`)
	for _, look := range looks {
		b.show(look.screen, look.scheme)
		b.setText(look.text)
		assert.Empty(b.t, evaluate[[]string](b, spills), "%s, %s", name, look.screen.name)
		if look.axe {
			assert.Empty(b.t, evaluate[[]string](b, seriousFindings), "%s, %s", name, look.screen.name)
		}
	}
}

// photographLooks keeps a picture of the page, down to its third screen, in each look.
func (b *tab) photographLooks(name string) {
	for _, look := range looks {
		b.show(look.screen, look.scheme)
		b.setText(look.text)
		tall := look.screen
		tall.height = min(evaluate[int64](b, "document.documentElement.scrollHeight"), 3*tall.height)
		b.show(tall, look.scheme)
		require.NoError(b.t, os.WriteFile(filepath.Join(*pictures, name+"."+tall.name+".png"), run(b, chromedp.CaptureScreenshot()), 0o644))
	}
}

func TestTheChecksNoticeAFaultyPage(t *testing.T) {
	t.Parallel()
	b := openTab(t, openShop(t).URL())
	b.visit("/login")
	b.loadAxe()
	evaluate[bool](b, `document.body.insertAdjacentHTML("beforeend", '<button style="color: red"></button>'), true`)
	require.Regexp(t, "^button-name", evaluate[[]string](b, seriousFindings)[0])

	evaluate[string](b, `document.querySelector("h1").style.width = "15rem"`)
	b.show(smallPhone, "light")
	require.Empty(t, evaluate[[]string](b, spills))
	b.setText(2 * usualText)
	require.NotEmpty(t, evaluate[[]string](b, spills))

	b.mu.Lock()
	defer b.mu.Unlock()
	require.NotEmpty(t, b.faults)
	assert.Contains(t, b.faults[0], "Content Security Policy")
	b.faults = nil
}
