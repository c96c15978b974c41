package policy

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
)

const (
	maxTitled      = 100 // characters of a command, or of one file's name
	maxTitledFiles = 3
)

// Leading names the arguments that a reader looks for first: a command, or files.
type Leading struct {
	Command string
	Files   []string
}

// LeadingOf gives a tool's shell or file. Where the policy names neither, it gives
// the names that tools commonly use. It bears on no verdict. The policy may be nil, if it cannot be read.
func (p *Policy) LeadingOf(tool string) Leading {
	if p != nil {
		if t := p.tools.find(tool); t != nil && t.reads.any() {
			return Leading{Command: t.reads.shell, Files: t.reads.files}
		}
	}
	return Leading{Command: "command", Files: []string{"file_path", "path", "notebook_path", "_files"}}
}

// Title is an order's description or, where that only names the tool, the tool with its command or files.
func (p *Policy) Title(order *events.Proposed) string {
	var arguments map[string]jsontext.Value
	leading := p.LeadingOf(order.Tool)
	mentioned := func(name string) bool { return strings.Contains(string(order.Arguments), name) } // which spares most orders the decoding
	if !mentioned(leading.Command) && !slices.ContainsFunc(leading.Files, mentioned) || order.Description != plainDescription(order.Tool) || json.Unmarshal([]byte(order.Arguments), &arguments) != nil {
		return order.Description
	}
	texts := func(name string) (list []string) {
		var one string
		if json.Unmarshal(arguments[name], &one) == nil {
			list = []string{one}
		} else if json.Unmarshal(arguments[name], &list) != nil {
			return nil
		}
		return slices.DeleteFunc(list, func(text string) bool {
			return text == "" || slices.Contains(order.Private.Names, name) && strings.HasPrefix(text, HashPrefix)
		})
	}
	var parts, files []string
	if command := strings.TrimSpace(strings.Join(texts(leading.Command), " ")); command != "" {
		first, _, more := strings.Cut(command, "\n")
		if more {
			first += " …"
		}
		parts = append(parts, clip(first, maxTitled))
	}
	for _, name := range leading.Files {
		files = append(files, texts(name)...)
	}
	if len(files) > 0 {
		parts = append(parts, titleOfFiles(files, order.Machine.Project))
	}
	if len(parts) == 0 {
		return order.Description
	}
	return order.Tool + ": " + strings.Join(parts, " ")
}

// titleOfFiles leaves out the project's directory, and keeps the end of a long name.
func titleOfFiles(files []string, project string) string {
	var names []string
	for _, name := range files[:min(len(files), maxTitledFiles)] {
		if within, ok := strings.CutPrefix(name, project+"/"); ok && project != "" && within != "" && within[0] != '/' {
			name = within
		}
		if extra := utf8.RuneCountInString(name) - maxTitled; extra > 0 {
			name = "…" + string([]rune(name)[extra:])
		}
		names = append(names, name)
	}
	if more := len(files) - len(names); more > 0 {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), more)
	}
	return strings.Join(names, ", ")
}
