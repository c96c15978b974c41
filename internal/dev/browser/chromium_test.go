//go:build browser

package browser

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"
)

// launch starts a Chromium that reaches nothing but this machine.
func launch(more ...chromedp.ExecAllocatorOption) (context.Context, func(), error) {
	path, err := exec.LookPath("chromium")
	if err != nil {
		return nil, nil, fmt.Errorf("install Chromium, so that it is on PATH as chromium: %w", err)
	}
	// By default chromedp turns background networking off, and the sandbox off only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true), chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"),
		// These start processes for each window, or renew them for each page, which costs more than most tests.
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,InitialWebUI,WebUIReloadButton,"+
			"PreloadTopChromeWebUI,SpareRendererForSitePerProcess,BackForwardCache,ProactivelySwapBrowsingInstance,RenderDocument"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), append(options, more...)...)
	ctx, quit := chromedp.NewContext(allocator)
	stop := func() { quit(); release() }
	if err := chromedp.Do(ctx); err != nil {
		stop()
		return nil, nil, err
	}
	return ctx, stop, nil
}

var stopShared = func() {}

// shared is the Chromium of every test that needs no options of its own.
var shared = sync.OnceValues(func() (context.Context, error) {
	ctx, stop, err := launch()
	if err == nil {
		stopShared = stop
	}
	return ctx, err
})

func TestMain(m *testing.M) {
	if err := os.Setenv("HOOK_SECRET", "whsec_c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0"); err != nil { // for the policies' webhooks
		panic(err)
	}
	defer func() { stopShared() }()
	m.Run()
}
