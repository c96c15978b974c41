package mutate

func init() {
	const (
		parse, run, named, patterns = "internal/core/shell/parse.go", "internal/core/shell/run.go", "internal/core/shell/named.go", "internal/core/shell/pattern.go"
		place, reach, call          = "internal/core/files/place.go", "internal/core/policy/reach.go", "internal/core/policy/call.go"
		verdict, machine            = "internal/core/policy/call_verdict.go", "internal/core/decide/machine.go"
	)
	groups = append(groups, group{suite{"internal/core/policy", "EachCommand|NothingAllows|Unless|AFile|SaysLittle|NeedsAPerson|MustReach|PastALimit"}, []mutant{
		{"shell: the strictest command decides", verdict, "case first == nil || v.Effect == Deny ||", "case first == nil || v.Effect != Ask ||"},
		{"shell: a deny rule that could match asks", verdict, "	case p.mayDeny != nil:\n", "	case false:\n"},
		{"shell: an earned rule reaches every command", verdict, "|| !slices.Contains(p.earned, e)", ""},
		{"shell: unless", reach, " || p.command.Has(r.unless) != wildcard.No", ""},
		{"shell: a redirection is unsettled", parse, "if p.harmless(r, words[0]) {", "if p.harmless(r, words[0]) || true {"},
		{"shell: a cd may fail", run, "return c.from.then(arguments), c.from", "return c.from.then(arguments), nil"},
		{"shell: a path within a word", named, "range pieces(w) {", "range pieces(Word{}) {"},
		{"shell: a glob is no spelt word", patterns, "w.exact() && wildcard.Covers(want, w.Text)", "wildcard.Covers(want, w.Text)"},
		{"shell: an argument that was not followed", place, "if p.Unexamined {", "if false {"},
	}}, group{suite{"internal/agent/machine", "AllowedLineRuns"}, []mutant{
		{"shell: bash runs what a wrapper is given", run, `well, ill = p.inner(c, c.Words[start:], "")`, "well = nil"},
		{"shell: bash runs a script", run, "p.script(arguments[1].Text, language, c.from)", "_ = language"},
	}}, group{suite{"internal/agent/machine", "GetsRound|ThroughGlobs|HostWasStarted"}, []mutant{
		{"shell: links are followed", call, "maps.Copy(links, examined.Links)", "maps.Copy(files.Links{}, examined.Links)"},
		{"shell: letter case", place, "split(wildcard.Fold(name))", "split(name)"},
		{"shell: a command runs in the project", call, "return !set.Holds(directory) && (", "return false && ("},
	}}, group{suite{"internal/core/decide", "TestScripts/(a_file_is|a_retry_in|catching_fewer|a_mandate_is_kept)"}, []mutant{
		{"shell: a changed link replaces the order", machine, "if !s.Rules.SameFiles(", "if false && !s.Rules.SameFiles("},
		{"shell: a private argument's links", machine, `return rules.Hides(i.Tool, e.Argument)`, "return false"},
		{"shell: fewer commands is a raise", "internal/core/decide/raise.go", " && reachesAsFar(gate.Reach, old.Reach)", ""},
		{"shell: a mandate's command and file", "internal/core/decide/mandate_cover.go", "if !f.reaches(m) {", "if false {"},
		{"shell: what stands beside a mandate's command", "internal/core/policy/mandate_reach.go", "case order.Amount > 0 || i >= len(judged) || judged[i].Effect != Allow:", "case i < 0:"},
	}}, group{suite{"replay", "ShellAndFile|FewerCommands|CommandsAndFiles"}, []mutant{
		{"shell: the verifier on a mandate's reach", "replay/check_mandated.go", "case !a.rules.Reaches(", "case false && !a.rules.Reaches("},
		{"shell: the verifier on what is shown", "replay/check_commands.go", "if !slices.EqualFunc(p.Ruling.Commands", "if false && !slices.EqualFunc(p.Ruling.Commands"},
		{"shell: the verifier tells machines apart", "replay/verdicts.go", "order.Machine.Key()}", `""}`},
	}})
}
