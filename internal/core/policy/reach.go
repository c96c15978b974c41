package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

const maxPatterns = 200 // in one list

// Reach keeps a rule or a mandate to some commands and files. An empty list asks nothing.
type Reach struct {
	// Command, File, Unless and Options are the patterns as they were written. Only an allow rule has Options.
	Command, File, Unless, Options []string

	commands []shell.Pattern
	files    []files.Pattern
	unless   []string
	options  []string
	// noDirectory keeps an allow rule to the parts of a call that are known to name no directory.
	noDirectory bool
}

func (r *Reach) isZero() bool { return len(r.File) == 0 && !r.needsShell() }

func (r *Reach) needsShell() bool { return len(r.Command)+len(r.Unless)+len(r.Options) > 0 }

// add reads one more pattern of a key: command, file, options or unless.
func (r *Reach) add(key, text string) (err error) {
	switch key {
	case "command":
		err = addPattern(&r.Command, &r.commands, text, shell.ParsePattern)
	case "file":
		err = addPattern(&r.File, &r.files, text, files.ParsePattern)
	case "options":
		err = addPattern(&r.Options, &r.options, text, shell.ParseOption)
	default:
		err = addPattern(&r.Unless, &r.unless, text, shell.ParseWord)
	}
	if err != nil {
		return fmt.Errorf("%.80q cannot be a pattern of %s: %w", text, key, err)
	}
	return nil
}

func addPattern[P any](texts *[]string, patterns *[]P, text string, parse func(string) (P, error)) error {
	if len(*texts) == maxPatterns {
		return fmt.Errorf("a list may hold %d patterns at most", maxPatterns)
	}
	pattern, err := parse(text)
	*texts, *patterns = append(*texts, text), append(*patterns, pattern)
	return err
}

// allows reports whether a part of a call is surely within reach.
func (r *Reach) allows(c *call, p *part) bool {
	if r.noDirectory && !p.noDirectory {
		return false
	}
	if p.command == nil {
		return !r.needsShell() && (len(r.files) == 0 || c.holds(r.files, p, nil))
	}
	if p.command.Unsettled != "" || p.command.Has(r.unless) != wildcard.No {
		return false
	}
	rest := func(spelt func(word int) bool) bool {
		return (len(r.options) == 0 || p.command.HasOnly(r.options, spelt)) && (len(r.files) == 0 || c.holds(r.files, p, spelt))
	}
	if len(r.commands) == 0 {
		return rest(func(int) bool { return false })
	}
	return slices.ContainsFunc(r.commands, func(pattern shell.Pattern) bool {
		spelt, matches := pattern.Allows(p.command)
		return matches && rest(spelt)
	})
}

// catches says whether a part of a call is within reach, however it is disguised.
func (r *Reach) catches(c *call, p *part) wildcard.Answer {
	answer := wildcard.Yes
	switch {
	case p.command != nil:
		answer -= p.command.Has(r.unless)
	case r.needsShell():
		return wildcard.No
	}
	if len(r.commands) > 0 {
		best := wildcard.No
		for _, pattern := range r.commands {
			best = max(best, pattern.Catches(p.command))
		}
		answer = min(answer, best)
	}
	if len(r.files) > 0 && answer != wildcard.No {
		answer = min(answer, c.touches(r.files, p))
	}
	return answer
}

// reach reads a rule's command, file, options or unless.
func (r *reader) reach(n *node, into *rule) {
	for _, item := range n.list() {
		texts := []string{r.text(item)}
		if words := strings.Fields(texts[0]); n.key == "options" && len(words) > 0 {
			texts = words
		}
		for _, text := range texts {
			if err := into.reach.add(n.key, text); err != nil {
				r.fail(item, "%v", err)
			}
		}
	}
	if len(n.list()) == 0 {
		r.fail(n, "%s has no pattern; give one, or remove it", n.key)
	}
	// A deny rule on a tool that does not say where to look would guard nothing.
	box, wanted, example := r.policy.tools, "a shell line", "shell: command"
	reads := func(t *tool) bool {
		return t != nil && (t.reads.shell != "" || n.key == "file" && len(t.reads.files) > 0)
	}
	if n.key == "file" {
		wanted, example = "a file or a shell line", "file: file_path"
	}
	for _, name := range into.tools {
		if !IsGlob(name) && !reads(box.find(name)) {
			r.fail(n, "%s needs to know which argument of %s is %s; say so under tools, as in %[2]s: {%[4]s}", n.key, name, wanted, example)
		}
	}
	if !slices.ContainsFunc(box.patterns(), func(name string) bool { return reads(box.entry(name)) && box.mayGovern(box.entry(name), into.tools) }) {
		r.fail(n, "%s needs a tool that says which argument is %s; say so under tools, as in {%s}", n.key, wanted, example)
	}
}
