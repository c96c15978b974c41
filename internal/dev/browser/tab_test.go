//go:build browser

package browser

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// patience bounds every wait for something that should happen.
const patience = 30 * time.Second

type screen struct {
	name          string
	width, height int64
}

var phone, desktop = screen{"phone", 375, 812}, screen{"desktop", 1200, 800}

// tab is a window with a profile of its own. Its test fails if a page asks
// for anything from another origin, breaks its security policy or throws.
type tab struct {
	t      *testing.T
	ctx    context.Context
	origin string
	home   string // the path of the sign-in's pages

	mu        sync.Mutex
	requests  int
	faults    []string
	neighbour string // another origin that the test visits
}

func openTab(t *testing.T, origin string, more ...chromedp.ExecAllocatorOption) *tab {
	browser, err := shared()
	if len(more) > 0 {
		var stop func()
		if browser, stop, err = launch(more...); err == nil {
			t.Cleanup(stop)
		}
	}
	require.NoError(t, err)
	b := &tab{t: t, origin: origin}
	ctx, closeTab := chromedp.NewContext(browser, chromedp.WithNewBrowserContext(), chromedp.WithListener(b.watch))
	t.Cleanup(func() {
		closeTab()
		b.mu.Lock()
		defer b.mu.Unlock()
		assert.Positive(t, b.requests, "no request was observed")
		assert.Empty(t, b.faults)
	})
	b.ctx = ctx
	require.NoError(t, chromedp.Do(ctx))
	_, err = chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}) // whichever window opened last
	require.NoError(t, err)
	b.show(desktop, "light")
	return b
}

func (b *tab) watch(event any) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		invited := b.neighbour != "" && strings.HasPrefix(e.Request.URL, b.neighbour+"/")
		if b.requests++; !invited && !strings.HasPrefix(e.Request.URL, b.origin+"/") && !strings.HasPrefix(e.Request.URL, "data:") {
			b.faults = append(b.faults, "a request left the origin: "+e.Request.URL)
		}
	case *log.EventEntryAdded:
		if e.Entry.Source == "security" {
			b.faults = append(b.faults, e.Entry.Text)
		}
	case *runtime.EventExceptionThrown:
		b.faults = append(b.faults, fmt.Sprintf("a script threw: %+v", e.ExceptionDetails.Exception))
	}
}

func run[T any](b *tab, action chromedp.Action[T]) T {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	result, err := chromedp.Run(ctx, action)
	require.NoError(b.t, err)
	return result
}

// evaluate works even where the page's own scripts are turned off.
func evaluate[T any](b *tab, format string, args ...any) T {
	b.t.Helper()
	return run(b, chromedp.Evaluate[T](fmt.Sprintf(format, args...), chromedp.EvalAwaitPromise))
}

func (b *tab) show(s screen, scheme string) {
	run(b, chromedp.EmulateViewport(s.width, s.height))
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{
		{Name: "prefers-color-scheme", Value: scheme}, {Name: "prefers-reduced-motion", Value: "reduce"},
	}})
	require.NoError(b.t, err)
}

func (b *tab) allowScripts(allowed bool) {
	b.await(`!document.querySelector("[data-settling]")`) // only a script ends that wait
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: !allowed})
	require.NoError(b.t, err)
}

func (b *tab) visit(path string) {
	b.t.Helper()
	require.EqualValues(b.t, 200, run(b, chromedp.NavigateResponse(b.origin+b.home+path)).Status, path)
}

func (b *tab) text() string { return evaluate[string](b, "document.body.innerText") }

// await waits for a condition in the page, which may be replaced meanwhile.
func (b *tab) await(format string, args ...any) {
	b.t.Helper()
	condition := fmt.Sprintf(format, args...)
	if !assert.Eventually(b.t, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool]("Boolean("+condition+")"))
		return holds
	}, patience, 20*time.Millisecond, condition) {
		require.FailNow(b.t, "the page says", b.text())
	}
}

func (b *tab) sees(text string) {
	b.t.Helper()
	b.await("document.body.innerText.includes(%q)", text)
}
