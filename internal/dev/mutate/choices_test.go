package mutate

func init() {
	groups = append(groups, group{suite{"internal/core/decide", "TestScripts"}, []mutant{
		{"choices: one approval may not be enough", "internal/core/decide/choices.go", "case !after.enough(current):", "case false:"},
		{"choices: a rule that is met asks nobody", "internal/core/decide/approvers.go", "counts(need, name) && lacking(need, approvals) > 0", "counts(need, name)"},
	}})
}
