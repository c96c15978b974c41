//go:build browser

package browser

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheTrustPageShowsASpotCheck(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.edit("automatic_limit: 0", "automatic_limit: 20")
	s.edit("effect: allow", "effect: allow, earned: {ask_cost: 2.00, spot_check: 1}")
	s.approve(s.propose(tubs("monday", 2, "SKU-VANILLA")))
	s.approve(s.propose(tubs("tuesday", 3, "SKU-VANILLA")))
	s.propose(tubs("wednesday", 1, "SKU-VANILLA"))
	b := s.lucysTab()
	for name, size := range map[string]screen{"trust": {width: 1200, height: 750}, "trust-phone": {width: 360, height: 640}} {
		b.show(size, "light")
		b.visit("/trust")
		b.sees("4 more clean decisions would earn 5.00 USD")
		b.sees("its spot check")
		require.True(t, evaluate[bool](b, "document.documentElement.scrollWidth <= innerWidth"), "%s scrolls sideways", name)
		if name == "trust" {
			b.photograph("trust.png")
		}
	}
}
