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

// concealedLine returns a shell line without the text that it hands on, if that is private and it has any.
func (t *tool) concealedLine(name string, value any) (line string, found bool) {
	if line, isText := value.(string); isText && t.concealsLine(name) {
		return shell.Conceal(line)
	}
	return "", false
}

// keepsOut reports whether an argument is private, and has not been concealed in some other way than the tool's.
func (t *tool) keepsOut(i *Intent, name string, value any) bool {
	if _, concealed := i.standIns[name]; !concealed {
		return t.mustConceal(i, name, value) || t.hides(name)
	}
	if _, isLine := i.loggedLine(name); isLine {
		return t.concealsLine(name)
	}
	return t.hides(name)
}

// mustConceal reports whether a shell line may not stand in the log as it is. One that is there
// already may have the text of an echo or a here-string, as logs of 0.4.0 do, and is judged as it was.
func (t *tool) mustConceal(i *Intent, name string, value any) bool {
	if line, isText := value.(string); isText && i.restored {
		return t.concealsLine(name) && shell.HasBody(line)
	}
	_, found := t.concealedLine(name, value)
	return found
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
