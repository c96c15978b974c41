package mutate

func init() {
	const conceal, private = "internal/core/shell/conceal.go", "internal/core/policy/private_choice.go"
	groups = append(groups, group{suite{"internal/core/policy", "OnlyTheCallersWord|SeenWhole|ConcealedUnder|LoggedWhole|GetsRound|AsText"}, []mutant{
		{"contents: a rule passes no directory", "internal/core/policy/reach.go", "r.noDirectory && !p.noDirectory", "false"},
		{"contents: each argument speaks for itself", "internal/core/policy/call.go", "examined.Argument == argument && ", ""},
		{"contents: a concealed line is not allowed", conceal, "commands[0].unsettle(redirects)", ""},
		{"contents: a body under another policy", private, "hasText || t.hides(name)", "false && hasText || t.hides(name)"},
		{"contents: a logged echo is judged as it was", private, " || i.restored", ""},
		{"contents: a when sees the text of echo", private, "t.testsLine || ", ""},
		{"contents: concealed text gets round no rule", "internal/core/policy/private.go", "p.guarded(i, name, line)", "line"},
	}}, group{suite{"internal/core/shell", "Conceal"}, []mutant{
		{"contents: a substitution in a body is judged", "internal/core/shell/conceal_body.go", `leftOut + c.substitutions(word, " ")`, "leftOut"},
		{"contents: doubt outlives the body", conceal, "concealed += unread", ""},
	}})
}
