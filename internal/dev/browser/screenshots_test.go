//go:build browser

package browser

import (
	"bytes"
	"flag"
	"image/png"
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/require"
)

var (
	screenshots = flag.String("screenshots", "", "keep the manual's screenshots in this `folder`")
	pictures    = flag.String("pictures", "", "keep a picture of every page, in each of its looks, in this `folder`")
)

func TestScreenshots(t *testing.T) {
	t.Parallel()
	s := openBusyShop(t)
	b := s.lucysTab()
	for _, shot := range []struct {
		name, path, shows string
		screen            screen
	}{
		{"waiting", "/", s.draft.Description, screen{width: 1200, height: 1000}},
		{"order-phone", "/orders/" + s.draft.ID, s.draft.Amount, screen{width: 405, height: 1224}},
		{"budget", "/budget", "monthly", screen{width: 1200, height: 1020}},
	} {
		b.show(shot.screen, "light")
		b.visit(shot.path)
		b.sees(shot.shows)
		b.photograph(shot.name + ".png")
	}
}

// photograph keeps a screenshot, if -screenshots names a folder.
func (b *tab) photograph(name string) {
	if *screenshots != "" {
		b.await(`(document.getElementById("close-news").click(), !document.querySelector("[data-settling]"))`)
		require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name), compress(b.t, run(b, chromedp.CaptureScreenshot())), 0o644))
	}
}

func compress(t *testing.T, captured []byte) []byte {
	picture, err := png.Decode(bytes.NewReader(captured))
	require.NoError(t, err)
	var small bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, picture))
	return small.Bytes()
}
