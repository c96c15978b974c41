//go:build browser

package browser

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const seriousFindings = `axe.run({resultTypes: ["violations"]}).then(result => result.violations
	.filter(v => v.impact === "serious" || v.impact === "critical")
	.flatMap(v => v.nodes.map(node => v.id + ": " + node.html + ": " + node.failureSummary)))`

func (b *tab) loadAxe() {
	source, err := os.ReadFile(os.Getenv("AXE"))
	require.NoError(b.t, err, "AXE must name axe.min.js; `make test-browser` fetches it")
	evaluate[bool](b, "%s;true", source)
}

// audit checks a page, with everything on it unfolded, in each of its looks.
func (b *tab) audit(path string) {
	b.visit(path)
	b.loadAxe()
	evaluate[bool](b, `document.querySelectorAll("details").forEach(d => { d.name = ""; d.open = true }), true`)
	for _, s := range []screen{phone, desktop} {
		for _, scheme := range []string{"light", "dark"} {
			b.show(s, scheme)
			assert.Empty(b.t, evaluate[[]string](b, seriousFindings), "%s, %s, %s", path, s.name, scheme)
			assert.LessOrEqual(b.t, evaluate[int64](b, "document.documentElement.scrollWidth"), s.width, "%s scrolls sideways", path)
		}
	}
}

func TestNoPageHasASeriousFaultOfAccessibility(t *testing.T) {
	s := openBusyShop(t)
	b := openTab(t, s.URL())
	b.audit("/login")
	b.signIn(s.lucyToken)
	for _, path := range []string{"/", "/review", "/budget", "/history", "/policy", "/records", "/alarms", "/trust"} {
		b.audit(path)
	}
	for _, id := range []string{s.draft.ID, s.draft.Supersedes, s.held.ID, s.unknown.ID, s.confirmed.ID} {
		b.audit("/orders/" + id)
	}
}

func TestTheChecksNoticeAFaultyPage(t *testing.T) {
	b := openTab(t, openShop(t).URL())
	b.visit("/login")
	b.loadAxe()
	evaluate[bool](b, `document.body.insertAdjacentHTML("beforeend", '<button style="color: red"></button>'), true`)
	require.Regexp(t, "^button-name", evaluate[[]string](b, seriousFindings)[0])

	b.mu.Lock()
	defer b.mu.Unlock()
	require.NotEmpty(t, b.faults)
	assert.Contains(t, b.faults[0], "Content Security Policy")
	b.faults = nil
}
