package mutate

func init() {
	const alarms, inbox = "internal/core/decide/alarms.go", "internal/transport/inbox/"
	groups = append(groups, group{suite{"internal/core/decide", "TestScripts/an_alarm"}, []mutant{
		{"queue: another stalled order is a new alarm", alarms, "!slices.ContainsFunc(alarm.Orders, unseen)", "unseen != nil"},
	}}, group{suite{"internal/transport/inbox", "Tick|ABatch|AMandatesStale"}, []mutant{
		{"queue: a mandate is approved beside the approvals that were shown", "internal/core/decide/mandate_decisions.go", "a.By != name && !slices", "false && !slices"},
		{"queue: a tick is one sign-in's", inbox + "ticks.go", "[]byte(v.session.FormToken)", "nil"},
		{"queue: a tick stands for what approving would do", inbox + "ticks.go", "order.Status, completes,", "order.Status, completes || true,"},
		{"queue: results are read from the order", inbox + "results.go", "own != t.earlier || ", ""},
	}})
}
