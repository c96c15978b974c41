package mutate

func init() {
	const conceal, private = "internal/core/shell/conceal.go", "internal/core/policy/private_choice.go"
	groups = append(groups, group{suite{"internal/core/policy", "OnlyTheCallersWord|SeenWhole|ConcealedUnder|LoggedWhole"}, []mutant{
		{"contents: a rule passes no directory", "internal/core/policy/reach.go", "r.noDirectory && !p.noDirectory", "false"},
		{"contents: each argument speaks for itself", "internal/core/policy/call.go", "examined.Argument == argument && ", ""},
		{"contents: a concealed line is not allowed", conceal, "commands[0].unsettle(redirects)", ""},
		{"contents: a body under another policy", private, "t.mustConceal(i, name, value) || ", ""},
		{"contents: a logged echo is judged as it was", private, "isText && i.restored", "isText && false"},
	}}, group{suite{"internal/core/shell", "Conceal"}, []mutant{
		{"contents: a substitution in a body is judged", conceal, `leftOut + c.substitutions(word, " ")`, "leftOut"},
		{"contents: doubt outlives the body", conceal, "concealed += unread", ""},
	}})
}
