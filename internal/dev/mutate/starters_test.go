package mutate

func init() {
	const options = "internal/core/shell/options.go"
	groups = append(groups, group{suite{"internal/core/policy", "OptionsAre"}, []mutant{
		{"starters: only listed options pass", "internal/core/policy/reach.go", "len(r.options) == 0 || p.command.HasOnly", "true || p.command.HasOnly"},
		{"starters: every joined letter is listed", options, "!known || i == len(word)-1", "known || i == len(word)-1"},
		{"starters: a glob is no listed option", options, "!w.exact() || ", ""},
	}}, group{suite{"internal/agent/machine", "ASearch"}, []mutant{
		{"starters: a search that opens a hidden file is asked about", "internal/agent/machine/machine.go", "|| mayOpenHidden(", "|| false && mayOpenHidden("},
		{"starters: a directory that is let in again is searched", "internal/core/files/ignore.go", " && !g.LetsIn(directory, true)", ""},
	}})
}
