package decide

import (
	"slices"
	"strings"
)

// asksForNoResend reads the headers by which APIs say that they have stored
// their answer to a key, and would only give it again.
func (a Answer) asksForNoResend() bool {
	says := func(name, value string) bool {
		return slices.ContainsFunc(a.Header[name], func(given string) bool { return strings.EqualFold(given, value) })
	}
	return says("Stripe-Should-Retry", "false") || says("X-Should-Retry", "false") ||
		a.Status >= statusServerError && says("Idempotent-Replayed", "true")
}
