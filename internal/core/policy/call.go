package policy

import (
	"cmp"
	"maps"
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
	"github.com/countersign-ledger/countersign/internal/text/wildcard"
)

// call is a proposal of a tool with shell or file, in the parts that are judged
// alone: each command of its line, or each of its files.
type call struct {
	place *files.Place
	parts []*part
	meter *Meter
}

type part struct {
	text    string
	command *shell.Command // nil for a file
	// directories and named are worked out when a rule first asks for them.
	directories []files.File
	named       []shell.Named
	// noDirectory says that the caller looked, and found that it names none.
	noDirectory bool
	judged
}

// callOf returns nil for a tool that has neither shell nor file.
func (p *Policy) callOf(pr *Proposal) *call {
	t := p.tools.find(pr.Tool)
	if t == nil || !t.reads.any() {
		return nil
	}
	arguments, machine := pr.intent.plain, t.reads.bearing(pr.intent.Machine)
	directory, _ := arguments[directoryArgument].(string)
	c := &call{place: placeOf(directory, pr.intent.Machine), meter: pr.meter}
	links := files.Links{}
	for _, examined := range machine.Examined {
		maps.Copy(links, examined.Links)
	}
	c.place.Disk = links
	unexamined := func(name string) bool {
		return !pr.intent.Machine.IsZero() && !slices.ContainsFunc(machine.Examined, func(e events.Examined) bool { return e.Argument == name })
	}
	if t.reads.shell != "" {
		c.place.Unexamined = unexamined(t.reads.shell)
		c.addLine(t.reads.shell, pr.intent)
		c.noteNoDirectory(machine, t.reads.shell, 0)
	}
	for _, name := range t.reads.files {
		value := arguments[name]
		if value == nil && t.reads.optional {
			name, value = directoryArgument, "."
		}
		c.place.Unexamined = unexamined(name)
		first := len(c.parts)
		c.addFiles(name, value)
		c.noteNoDirectory(machine, name, first)
	}
	return c
}

// placeOf takes the working directory for the project, unless the caller has told of its machine.
func placeOf(directory string, m events.Machine) *files.Place {
	if m.IsZero() {
		m.Project = directory
	}
	return &files.Place{Directory: directory, Project: m.Project, Home: m.Home}
}

func (c *call) addLine(name string, i *Intent) {
	commands := shell.Unreadable(name, "it is missing, or is not text")
	if line, concealed := i.loggedLine(name); concealed {
		commands = shell.ParseConcealed(line)
	} else if line, isText := i.plain[name].(string); isText {
		commands = shell.Parse(line)
	}
	for _, command := range commands {
		c.parts = append(c.parts, &part{text: command.Text, command: command})
	}
}

// noteNoDirectory takes the caller's word on the parts of an argument, which begin at first.
func (c *call) noteNoDirectory(m events.Machine, argument string, first int) {
	for _, examined := range m.Examined {
		for _, at := range examined.NoDirectory {
			if examined.Argument == argument && at >= 0 && at < len(c.parts)-first {
				c.parts[first+at].noDirectory = true
			}
		}
	}
}

// addFiles takes a name or a list of them. Anything else could be any file.
func (c *call) addFiles(name string, value any) {
	list, _ := value.([]any)
	if len(list) == 0 || len(list) > shell.MaxWords {
		list = []any{value}
	}
	for _, item := range list {
		text, _ := item.(string)
		p := &part{text: cmp.Or(text, name)}
		for _, f := range c.place.Argument(text) {
			p.named = append(p.named, shell.Named{File: f, Word: 1})
		}
		c.parts = append(c.parts, p)
	}
	c.meter.charge(c.place.Steps())
}

// resolve reports whether it is worth going on to match some patterns.
func (c *call) resolve(p *part, patterns int) bool {
	before := c.place.Steps()
	if p.command != nil && p.directories == nil {
		p.directories, p.named = p.command.Files(c.place)
	}
	return c.meter.charge(c.place.Steps() - before + 2*patterns*(len(p.named)+len(p.directories)))
}

// holds reports whether every file that a part could name is matched. A command
// must also run in a matched directory or, if it names a file, in the project.
func (c *call) holds(patterns []files.Pattern, p *part, spelt func(word int) bool) bool {
	if !c.resolve(p, len(patterns)) {
		return false
	}
	set, namesOne := c.place.Set(patterns), false
	for _, named := range p.named {
		if named.Word == 0 || named.Option || named.Bare && spelt(named.Word) {
			continue // it says what to run, and not on what
		}
		if namesOne = true; !set.Holds(named.File) {
			return false
		}
	}
	return !slices.ContainsFunc(p.directories, func(directory files.File) bool {
		return !set.Holds(directory) && (!namesOne || !c.place.InProject(directory))
	})
}

// touches says whether a part names a file that is matched, or runs in such a directory.
func (c *call) touches(patterns []files.Pattern, p *part) (answer wildcard.Answer) {
	if !c.resolve(p, len(patterns)) {
		return wildcard.Maybe
	}
	set := c.place.Set(patterns)
	for _, named := range p.named {
		answer = max(answer, set.Touches(named.File))
	}
	for _, directory := range p.directories {
		answer = max(answer, set.Touches(directory))
	}
	return answer
}

// charge counts work that is no expression's, and reports whether to go on.
func (m *Meter) charge(cost int) bool {
	if m == nil {
		return true
	}
	if m.cost += uint64(cost); m.Bounded && m.cost > boundedCost {
		m.stopped, m.overspent = true, true
	}
	return m.spend(cost)
}
