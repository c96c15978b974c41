package policy

import (
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/shell"
)

// lineHash comes between a concealed shell line and the hash of the whole line.
const lineHash = "\n# "

// hides reports whether the log has only a hash of an argument.
func (t *tool) hides(name string) bool {
	if !t.privateByDefault {
		return slices.Contains(t.private, name)
	}
	return name != directoryArgument && !t.reads.has(name) && !slices.Contains(t.public, name)
}

// concealsLine reports whether an argument is a shell line whose here-documents and other text stay out of the log.
func (t *tool) concealsLine(name string) bool { return t.privateDocuments && name == t.reads.shell }

// concealedLine returns a shell line without its credentials and the text that it hands on, if those are private and it has any.
// A line that is in the log already may have all but bodies, as those of 0.4.0 do, and is judged as it was.
func (p *Policy) concealedLine(t *tool, i *Intent, name string) (concealed string, found bool) {
	line, isText := i.plain[name].(string)
	if !isText || !t.concealsLine(name) {
		return "", false
	}
	how := shell.Concealment{OnlyBodies: t.testsLine || i.restored}
	if concealed, found = how.Conceal(line); found {
		concealed = p.guarded(i, name, line, concealed, how)
	}
	return concealed, concealed != line
}

// keepsOut reports whether an argument is private, and has not been concealed in some other way than the tool's.
func (p *Policy) keepsOut(t *tool, i *Intent, name string) bool {
	if _, concealed := i.standIns[name]; !concealed {
		_, hasText := p.concealedLine(t, i, name)
		return hasText || t.hides(name)
	}
	if _, isLine := i.loggedLine(name); isLine {
		return t.concealsLine(name)
	}
	return t.hides(name)
}

// loggedLine returns what the log has of a shell line, less its hash, if it is concealed.
func (i *Intent) loggedLine(name string) (line string, found bool) {
	text, _ := i.standIns[name].(string)
	at := strings.LastIndex(text, lineHash)
	return text[:max(0, at)], at >= 0
}

// public reads the only arguments that the log may have. What needs to know each
// private argument by name cannot go with it.
func (r *reader) public(entry, n *node, t *tool) {
	r.forbid(entry, "cannot go with public, which makes every other argument private; list those under private instead", "private", "destination", "fill", "labels")
	if t.privateByDefault = true; len(n.list()) > 0 {
		t.public = r.argumentNames(n, t)
	}
}

func (r *reader) hereDocuments(n *node, t *tool) {
	switch word := strings.ToLower(r.text(n)); {
	case t.reads.shell == "":
		r.fail(n, "here_documents needs shell; add it, as in shell: command")
	case word != "private" && word != "public":
		r.fail(n, "here_documents is private or public; write one of those")
	default:
		t.privateDocuments = word == "private"
	}
}
