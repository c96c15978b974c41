//go:build browser

package browser

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

// copied is the text beside the page's Copy button.
func (b *tab) copied() string {
	b.await(`document.querySelector(".copy")`)
	return evaluate[string](b, `document.querySelector(".copy pre").textContent`)
}

func (b *tab) noteHome() { b.home = evaluate[string](b, "document.body.dataset.home") }

// invite invites an operator, and returns the path of the link.
func (b *tab) invite(name string) string {
	b.follow(links, "People")
	b.follow(links, "Invite a colleague")
	b.fill("Name", name)
	b.press("Make the link")
	return strings.TrimPrefix(b.copied(), b.origin)
}

func TestANewOwnerNeedsNoTerminalButTheAgents(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, "")
	first, err := s.FirstLink(t.Context())
	require.NoError(t, err)
	owner := openTab(t, s.URL())
	owner.visit(strings.TrimPrefix(first, s.URL()))
	owner.press("Sign in")
	owner.noteHome()

	owner.sees("Guard your first call")
	owner.follow(links, "Connect an agent")
	owner.press("Make its token")
	commands := owner.copied() + "\n"
	agent := openTerminal(t, t.TempDir(), "PATH="+filepath.Join(os.Getenv("VENV"), "bin")+":"+os.Getenv("PATH"))
	agent.start(commands)
	owner.follow(links, "Go to Waiting")
	owner.sees("world")
	require.NotContains(t, agent.output(), "Hello")
	owner.click(buttons, "Approve")
	agent.prints("Hello, world.")
	agent.finish()

	ana := openTab(t, s.URL())
	ana.visit(owner.invite("ana"))
	ana.slow(300 * time.Millisecond)
	ana.doubleClick("Accept and sign in")
	ana.sees("Welcome, ana")
	ana.await(`document.readyState === "complete"`)
	ana.slow(0)
	ana.follow(links, "Go to the inbox")
	agent.start(strings.Replace(commands, `"world"`, `"Ana"`, 1))
	ana.sees(`"Ana"`)
	ana.click(buttons, "Approve")
	agent.prints("Hello, Ana.")

	owner.visit("/people")
	owner.sees("Operator, given by admin")
	owner.follow(links, "Revoke access")
	owner.press("Revoke")
	ana.follow(links, "History")
	ana.sees("Paste your token")
}

func TestDoubleClickingALinksButtonSignsIn(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	b := s.lucysTab()
	for _, scripts := range []bool{false, true} {
		b.follow(links, "lucy")
		b.press("Add a device")
		link := strings.TrimPrefix(b.copied(), s.URL())
		b.forget()
		b.allowScripts(scripts)
		b.visit(link)
		b.slow(300 * time.Millisecond)
		b.doubleClick("Sign in")
		b.sees("Nothing is waiting")
		b.await(`document.readyState === "complete"`)
		b.slow(0)
	}
}
