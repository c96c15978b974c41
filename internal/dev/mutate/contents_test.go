package mutate

func init() {
	const conceal, private = "internal/core/shell/conceal.go", "internal/core/policy/private_choice.go"
	const guard = "internal/core/policy/private_guard.go"
	groups = append(groups, group{suite{"internal/core/policy", "OnlyTheCallersWord|SeenWhole|ConcealedUnder|LoggedWhole|GetsRound|AsText|Credential"}, []mutant{
		{"contents: a rule passes no directory", "internal/core/policy/reach.go", "r.noDirectory && !p.noDirectory", "false"},
		{"contents: each argument speaks for itself", "internal/core/policy/call.go", "examined.Argument == argument && ", ""},
		{"contents: a concealed line is not allowed", conceal, "commands[0].unsettle(redirects)", ""},
		{"contents: a body under another policy", private, "hasText || t.hides(name)", "false && hasText || t.hides(name)"},
		{"contents: a logged echo is judged as it was", private, " || i.restored", ""},
		{"contents: a when sees the text of echo", private, "t.testsLine || ", ""},
		{"contents: concealed text gets round no rule", private, "concealed = p.guarded(i, name, line, concealed, how)", ""},
		{"contents: a credential gets round no rule", guard, " || g.weakens(most, least)", ""},
		{"contents: a denied name in a credential is seen", "internal/core/shell/conceal_credential.go", "!piece.home && c.keepsName(piece.Text)", "false"},
		{"contents: a credential is logged only if rules allow the line", guard, "least == line && g.allowed()", "least == line"},
		{"contents: a when may not allow the line", guard, "r.when == nil", "true"},
	}}, group{suite{"internal/core/shell", "Conceal"}, []mutant{
		{"contents: a substitution in a body is judged", "internal/core/shell/conceal_body.go", `leftOut + c.substitutions(word, " ")`, "leftOut"},
		{"contents: doubt outlives the body", conceal, "concealed += unread", ""},
		{"contents: a body that closes in two ways is in doubt", conceal, "doubted || slices", "slices"},
	}}, group{suite{"internal/agent/machine", "TheGlobFor|Configuration"}, []mutant{
		{"contents: a path in rg's configuration is seen", "internal/agent/machine/ripgrep.go", " || shell.NamesFiles(configuration)", ""},
		{"contents: a glob does not excuse --follow", "internal/core/shell/ripgrep.go", "widening.MatchString(configuration) ||", "!s.SkipsHidden && widening.MatchString(configuration) ||"},
	}})
}
