package mutate

func init() {
	const in = "internal/core/decide/"
	groups = append(groups, group{suite{"internal/core/decide", "TestScripts"}, []mutant{
		{"shown: an approval may do more than was shown", in + "inbox_shown.go", `choice.Effect != "" && choice.Effect != shown`, "false"},
		{"shown: a late resolution overturns an earlier one", in + "evidence.go", `sameStatus(order, c.Shown, "resolve")`, "nil"},
		{"shown: a late adjustment overturns an earlier one", in + "evidence.go", `c.Shown != "" && c.Shown != order.Currency.Format(order.Cost)`, "false"},
		{"shown: a late edit undoes an approval", in + "revise.go", `sameStatus(old, c.Shown, "edit")`, "nil"},
		{"shown: an edit revokes another order unasked", in + "revise.go", `other.Order != c.Revokes`, "false"},
	}})
}
