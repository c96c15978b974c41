package inbox

import (
	"fmt"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"rsc.io/qr"
)

// sharedLink is a link that is to be opened somewhere else.
type sharedLink struct {
	URL string
	// Local says that only the server's own computer can open it.
	Local bool
}

func sharedLinkTo(address string) sharedLink {
	link := sharedLink{URL: address}
	if u, err := url.Parse(address); err == nil {
		ip, _ := netip.ParseAddr(u.Hostname()) // a name is no loopback address
		link.Local = ip.IsLoopback() || u.Hostname() == "localhost"
	}
	return link
}

type deviceView struct {
	Link                sharedLink
	ExpiresAt, SignedIn time.Time
	// Path draws the link's QR code in a square of Size, margin included.
	Path string
	Size int
}

const qrMargin = 4

func (v *visit) addDevice() error {
	link, err := v.session.Login(v.ctx())
	if err != nil {
		return err
	}
	code, err := qr.Encode(link.URL, qr.L)
	if err != nil {
		return err
	}
	var path strings.Builder
	for y := range code.Size {
		for x := range code.Size {
			if code.Black(x, y) {
				fmt.Fprintf(&path, "M%d %dh1v1h-1z", x+qrMargin, y+qrMargin)
			}
		}
	}
	data := deviceView{sharedLinkTo(link.URL), link.ExpiresAt, v.session.ExpiresAt, path.String(), code.Size + 2*qrMargin}
	return v.show("device", page{Title: "Add a device", Section: "/me", Source: "/me", Data: data})
}
