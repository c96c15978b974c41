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

var screenshots = flag.String("screenshots", "", "keep the screenshots in this `folder`")

func TestScreenshots(t *testing.T) {
	s := openBusyShop(t)
	b := s.lucysTab()
	for _, shot := range []struct {
		name, path, shows string
		screen            screen
	}{
		{"waiting", "/", s.draft.Description, screen{width: 1200, height: 1000}},
		{"order-phone", "/orders/" + s.draft.ID, s.draft.Amount, screen{width: 405, height: 1250}},
		{"budget", "/budget", "monthly", screen{width: 1200, height: 900}},
	} {
		b.show(shot.screen, "light")
		b.visit(shot.path)
		b.sees(shot.shows)
		b.photograph(shot.name + ".png")
	}
}

// photograph takes a screenshot, and keeps it if -screenshots names a folder.
func (b *tab) photograph(name string) {
	picture := compress(b.t, run(b, chromedp.CaptureScreenshot()))
	if *screenshots != "" {
		require.NoError(b.t, os.WriteFile(filepath.Join(*screenshots, name), picture, 0o644))
	}
}

func compress(t *testing.T, captured []byte) []byte {
	picture, err := png.Decode(bytes.NewReader(captured))
	require.NoError(t, err)
	var small bytes.Buffer
	require.NoError(t, (&png.Encoder{CompressionLevel: png.BestCompression}).Encode(&small, picture))
	return small.Bytes()
}
