package suggest

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// often is how many times a call must be seen if its kind is not known to be routine.
// It is also how many different calls it takes for one pattern to stand for them all.
const often = 3

// kind says how a rule picks its calls.
type kind int

const (
	byCommand kind = iota
	byFile
	// bySearch keeps to the project, and to some values of the argument pattern.
	bySearch
	byArgument
	bySite
	byTool
)

// group is the parts that one rule can list.
type group struct {
	agent, tool string
	kind        kind
	// name is the program with its subcommand, or the arguments.
	name string
}

// part is one command or file of a call, or else the whole call.
type part struct {
	group
	// exact is the pattern or value for it alone, and wide one that has others like it too. Either may be empty.
	exact, wide string
	// options are the harmless ones that a command has.
	options []string
	// routine says that seeing it once is enough.
	routine bool
	// timer says that it runs another command, which its pattern allows too.
	timer bool
}

const (
	outside   = "it reaches outside the project"
	sensitive = "it names a hidden file, or what may be a secret"
	harmful   = "it may destroy, send or publish something"
	odd       = "it cannot be written as a narrow rule"

	searchesHidden = "it may search files that hold secrets"
)

const maxExact = 300 // bytes

func partsOf(c call, subject policy.Subject, verdict policy.Verdict) (r reading) {
	add := func(p part, barred string) {
		if len(p.exact) > maxExact || !printable(p.exact) {
			p.exact = ""
		}
		if barred == "" && p.exact+p.wide == "" && p.kind != byTool {
			barred = odd
		}
		p.agent, p.tool = c.Agent, c.Tool
		r.parts, r.barred = append(r.parts, p), cmp.Or(r.barred, barred)
		r.hasBarredPart = r.barred != ""
	}
	var arguments map[string]any
	_ = json.Unmarshal([]byte(c.Intent), &arguments) // it has been prepared, so it is an object
	var texts []string
	for i, command := range subject.Commands {
		texts = append(texts, command.Text)
		switch ruling := verdict.Commands[i]; {
		case ruling.Effect == policy.Allow:
		case ruling.Rule != "":
			add(part{}, "the rule "+ruling.Rule+" has a say")
		default:
			add(commandPart(command, subject.Place))
		}
	}
	for _, name := range subject.Files {
		texts = append(texts, strings.TrimPrefix(name, subject.Place.Project+"/"))
		add(filePart(c.Tool, name, subject, arguments))
	}
	if subject.Place == nil {
		add(toolPart(c, subject.Costs, arguments))
		delete(arguments, "_cwd")
		shown, _ := json.Marshal(arguments, json.Deterministic(true)) // it was read from JSON
		r.what = string(shown)
		return r
	}
	if r.what = strings.Join(texts, "; "); subject.Costs {
		r.barred = odd
	}
	return r
}

func printable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

func filePart(tool, name string, subject policy.Subject, arguments map[string]any) (part, string) {
	relative, within := inProject(subject.Place, name)
	pattern, searches := arguments["pattern"].(string)
	reads := onlyReads(tool)
	switch {
	case !within:
		return part{}, outside
	case hidden(relative) || secret(relative):
		return part{}, sensitive
	case alarming(tool):
		return part{}, harmful
	case searches && reads && listsNames(tool, pattern, arguments):
		return part{group: group{kind: bySearch}, exact: pattern, routine: true}, ""
	case searches || subject.FileOptional:
		return part{}, searchesHidden
	case !reads && runsLater.MatchString(path.Base(relative)):
		return part{}, "it changes a file that decides what runs"
	}
	p := part{group: group{kind: byFile}, exact: path.Clean("/" + escaped(relative)), routine: true}
	if directory, ending := path.Dir(p.exact), path.Ext(relative); directory != "/" && slices.Contains(sourceEndings, ending) && printable(directory) {
		p.wide = "." + directory + "/*" + ending
	}
	p.exact = strings.TrimSuffix("."+p.exact, "/")
	_, err := files.ParsePattern(p.exact)
	if err != nil || strings.TrimSpace(p.exact) != p.exact {
		return part{}, odd
	}
	return p, ""
}

// namingSearch is the search that lists only the names of the files that match, unless its output_mode says otherwise.
const namingSearch, namesOnly = "Grep", "files_with_matches"

// listsNames reports whether a search prints no line of a file, which could be a hidden one.
func listsNames(tool, pattern string, arguments map[string]any) bool {
	if mode, given := arguments["output_mode"]; tool == namingSearch {
		return plainSearch(pattern) && (!given || mode == namesOnly)
	}
	return slices.Contains(wordsOf(tool), "glob") && plainGlob.MatchString(pattern) && !strings.Contains(pattern, "..")
}

// inProject gives the one path that a name leads to, from the project.
func inProject(at *files.Place, name string) (relative string, within bool) {
	if slices.ContainsFunc(at.Argument(name), func(f files.File) bool { return !at.InProject(f) }) {
		return "", false
	}
	if rest, atHome := strings.CutPrefix(name, "~"); atHome {
		name = at.Home + rest
	} else if !path.IsAbs(name) {
		name = at.Directory + "/" + name
	}
	relative, within = strings.CutPrefix(at.Real(name)+"/", strings.TrimSuffix(at.Project, "/")+"/")
	return strings.TrimSuffix(relative, "/"), within
}

var special = regexp.MustCompile(`[*?[{\\]`)

// escaped is the pattern, of a file or a name, that matches only a text.
func escaped(text string) string { return special.ReplaceAllString(text, `\$0`) }

// toolPart is for a tool with no shell line or file.
func toolPart(c call, costs bool, arguments map[string]any) (part, string) {
	reads, approved := onlyReads(c.Tool), c.basis == events.BasisOperator
	has := func(name string) bool { return arguments[name] != nil }
	switch {
	case slices.ContainsFunc(codeArguments, has) || hasWord(c.Tool, runningWords):
		return part{}, "it may run anything; if it takes a shell line, say so with shell: under tools"
	case slices.ContainsFunc(fileArguments, has):
		return part{}, "it names a file; say which argument does with file: under tools"
	case hasWord(c.Tool, searchingWords):
		return part{}, searchesHidden
	case secret(c.Tool):
		return part{}, sensitive
	case !approved && !costs && !reads && alarming(c.Tool), !approved && hasWord(c.Tool, destroyingWords):
		return part{}, harmful
	}
	steering := slices.DeleteFunc(slices.Clone(steeringArguments), func(name string) bool { return !has(name) })
	if address, isText := arguments["url"].(string); isText {
		site, err := url.Parse(address)
		if err != nil || site.Scheme != "https" || site.User != nil || site.RawQuery != "" || len(steering) > 0 {
			return part{}, harmful
		}
		return part{group: group{kind: bySite, name: "url"}, exact: "https://" + site.Host + "/"}, ""
	}
	if len(steering) > 0 && !reads {
		return steeredPart(c, steering, arguments)
	}
	return part{group: group{kind: byTool}, routine: reads && !costs}, ""
}

// steeredPart keeps to the values of some arguments, taken together.
func steeredPart(c call, names []string, arguments map[string]any) (part, string) {
	var values []string
	for _, name := range names {
		value, isText := arguments[name].(string)
		switch {
		case !isText || !printable(value) || slices.Contains(c.Private.Names, name):
			return part{}, odd
		case slices.Contains(verbArguments, name) && c.basis != events.BasisOperator && (alarming(value) || hasWord(value, runningWords)):
			return part{}, harmful
		}
		values = append(values, value)
	}
	return part{group: group{kind: byArgument, name: strings.Join(names, " ")}, exact: listOf(values)}, ""
}
