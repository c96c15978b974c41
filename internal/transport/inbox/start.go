package inbox

import (
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// agentKind is a way to connect an agent. A coding agent has a file of settings, and a starter policy of its name.
type agentKind struct{ Name, Title, Settings string }

var agentKinds = []agentKind{
	{"python", "A Python program", ""},
	{"typescript", "A TypeScript program", ""},
	{"mcp", "A client of an MCP server", ""},
	{"claude", "Claude Code", "~/.claude/settings.json"},
	{"codex", "Codex", "~/.codex/hooks.json"},
	{"gemini", "Gemini CLI", "~/.gemini/settings.json"},
	{"copilot", "Copilot CLI", "~/.copilot/hooks/countersign.json"},
}

type startView struct {
	Kinds       []agentKind
	Kind        agentKind
	Name, Press string
	// Untouched says that the policy is still the one that asks about everything.
	Untouched, Starter bool
	URL, Token         string
}

// start makes an agent's token, and shows what to run with it.
func (v *visit) start() (err error) {
	if !v.me.Manages() {
		return errNoAdmin
	}
	p := page{Title: "Connect an agent", Section: "/people", Source: "/start"}
	data := startView{Kinds: agentKinds, Kind: agentKinds[0], Press: rand.Text(), Starter: true, URL: v.service.PublicURL}
	if v.r.Method == http.MethodPost {
		data.Name, data.Starter = strings.TrimSpace(v.posted("name")), v.posted("starter") != ""
		if err := v.connect(&data); err != nil {
			p.Refusal = v.explain(err)
		}
	} else if data.Name, err = v.session.NewAgentName(v.ctx()); err != nil {
		return err
	}
	if data.Untouched, err = v.session.PolicyUntouched(v.ctx()); err != nil {
		return err
	}
	p.Data = data
	return v.show("start", p)
}

func (v *visit) connect(data *startView) error {
	chosen := slices.IndexFunc(agentKinds, func(kind agentKind) bool { return kind.Name == v.posted("kind") })
	if chosen < 0 {
		return refusal.New(refusal.InvalidRequest, "Choose what kind of agent it is.")
	}
	data.Kind = agentKinds[chosen]
	token, err := v.session.MakeAgent(v.ctx(), data.Name, v.posted("press"))
	if data.Token = token.Token; err == nil && data.Starter && data.Kind.Settings != "" {
		err = v.session.InstallStarter(v.ctx(), data.Kind.Name)
	}
	return err
}
