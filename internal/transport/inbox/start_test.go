package inbox_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/dev/servertest"
)

func TestAFirstRunConnectsEachKindOfAgent(t *testing.T) {
	s := &shop{t: t, Server: *servertest.Start(t, "")}
	link, err := s.FirstLink(t.Context())
	require.NoError(t, err)
	owner := s.stranger()
	owner.fillIn(strings.TrimPrefix(link, s.URL()), "/login").is(http.StatusSeeOther)
	require.Contains(t, owner.get("/").text(), "Guard your first call")
	owner.invites("ana", "operator+decides")

	connect := func(kind string) (page, policy string) {
		page = owner.fillIn("/start", "/start", "name", kind, "kind", kind, "starter", "true").is(http.StatusOK).text()
		require.Contains(t, page, s.URL())
		_, err := s.With(secrets.FindString(page)).Budget(t.Context())
		require.NoError(t, err)
		source, _, err := s.Admin.Policy(t.Context())
		require.NoError(t, err)
		return page, string(source)
	}
	for _, kind := range []string{"python", "typescript", "mcp"} {
		page, _ := connect(kind)
		require.Contains(t, page, "asks a person about every call")
	}
	page, installed := connect("claude")
	require.Contains(t, page, "countersign hook --for claude --print-settings")
	require.Contains(t, installed, `operators: ["admin", "ana"]`)
	require.Contains(t, installed, "Bash: {shell: command")
	for _, kind := range []string{"codex", "gemini", "copilot"} {
		_, policy := connect(kind)
		require.Equal(t, installed, policy, "a policy that was chosen stays")
	}
	require.NotContains(t, owner.get("/").text(), "Guard your first call")

	s.Restart()
	link, err = s.FirstLink(t.Context())
	require.NoError(t, err)
	require.Empty(t, link)
}

func TestASecondAgentIsNotOfferedTheFirstOnesName(t *testing.T) {
	admin := openShop(t).signIn("admin")
	for _, want := range []string{"assistant", "assistant-2"} {
		require.Contains(t, admin.fillIn("/start", "/start", "kind", "python").is(http.StatusOK).text(), "Connect "+want)
	}
}
