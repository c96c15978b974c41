package inbox

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/linediff"
)

// contextLines is how many unchanged lines of a policy show on each side of a change.
const contextLines = 3

// policyPage is one version of the policy, as a file or as what it changed.
type policyPage struct {
	client.PastPolicy
	Installed   int
	MayRollBack bool
	// View is the path of the current tab.
	View  string
	Lines *codeBlock
	// LostRule is a rule that was asked for, and that this version does not have.
	LostRule string
}

// policyVersion reads the version that a text names, or with none the one in force.
func (v *visit) policyVersion(number string) (p policyPage, err error) {
	source, installed, err := v.session.Policy(v.ctx())
	if err != nil {
		return p, err
	}
	version, err := strconv.Atoi(cmp.Or(number, strconv.Itoa(installed.Version)))
	if err != nil {
		return p, refusal.New(refusal.NotFound, "The policy has no version %.40q. Choose one from its history.", number)
	}
	p.PastPolicy, err = v.session.PolicyAt(v.ctx(), version)
	if version == installed.Version && refusal.CodeOf(err) == refusal.Unavailable {
		p.Version, p.Source, err = version, source, nil // only who installed it needs the history
	}
	p.Installed, p.View = max(installed.Version, p.Version), v.r.URL.Path
	p.MayRollBack = v.me.Manages() && p.Source != source
	return p, err
}

func (v *visit) policy() error {
	p, err := v.policyVersion(v.query("version"))
	if err != nil {
		return err
	}
	var first int
	if rule := v.query("rule"); rule != "" {
		if first = v.session.LineOfRule(p.Source, rule); first == 0 {
			p.LostRule = rule
		}
	}
	p.Lines = policyListing(p.Source, first)
	return v.showPolicy("policy", "Policy", p)
}

func (v *visit) policyChanges() error {
	p, err := v.policyVersion(v.query("version"))
	if err == nil && p.Version > 1 {
		var before client.PastPolicy
		before, err = v.session.PolicyAt(v.ctx(), p.Version-1)
		p.Lines = policyDifferences(before.Source, p.Source)
	}
	if err != nil {
		return err
	}
	return v.showPolicy("policy", fmt.Sprint("What version ", p.Version, " changed"), p)
}

type policyHistoryPage struct {
	client.PolicyHistory
	Older string
}

func (v *visit) policyHistory() error {
	history, err := v.session.PolicyHistory(v.ctx(), v.query("cursor"), pageSize)
	if err != nil {
		return err
	}
	return v.showPolicy("policy_history", "Policy history", policyHistoryPage{history, v.atCursor(history.Next)})
}

func (v *visit) showPolicy(name, title string, data any) error {
	return v.show(name, page{Title: title, Section: "/policy", Live: "offer", Data: data})
}

func policyLines(source string) []string {
	return linesOf(strings.TrimRight(strings.ReplaceAll(source, "\r\n", "\n"), "\n"))
}

// policyListing picks out the rule that starts on a line, with what is indented beneath it.
func policyListing(source string, first int) *codeBlock {
	lines := policyLines(source)
	rows := make([]codeLine, len(lines))
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }
	within := false
	for i, line := range lines {
		within = i+1 == first || within && indent(line) > indent(lines[first-1])
		if rows[i].text = line; within {
			rows[i].class, rows[i].anchor = "picked", i+1 == first
		}
	}
	return (&codeBlock{aligned: true}).add(rows)
}

func policyDifferences(old, next string) *codeBlock {
	var rows []codeLine
	for rest := comparedRows(linediff.Compare(policyLines(old), policyLines(next))); len(rest) > 0; {
		same := runOf(rest, func(r codeLine) bool { return r.class == "" })
		before, after := min(len(rows), 1)*contextLines, min(len(rest)-same, 1)*contextLines
		if skipped := same - before - after; skipped > 1 {
			rows = append(append(rows, rest[:before]...), codeLine{class: "place", text: fmt.Sprintf("… %d unchanged lines", skipped)})
			rest, same = rest[same-after:], after
		}
		taken := min(same+1, len(rest))
		rows, rest = append(rows, rest[:taken]...), rest[taken:]
	}
	return (&codeBlock{Compares: true, aligned: true}).add(rows)
}
