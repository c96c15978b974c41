package mutate

func init() {
	const turn, judgement, meter = "internal/core/decide/turn.go", "internal/core/decide/rejudge.go", "internal/core/policy/meter.go"
	const commit, limiter = "internal/store/ledger/draft.go", "internal/transport/httpapi/limiter.go"
	groups = append(groups, group{suite{"internal/core/decide", "Judging|Remembered|YieldsInTheLoop|InMemory|ArchiveAhead"}, []mutant{
		{"stopping: a deferred result is checked again", turn, "(t.showing || done.holds(s, patient))", "true"},
		{"stopping: a stopped result is dropped", turn, "meter); !meter.Stopped() {", "meter); true {"},
		{"stopping: the last round", turn, "t.rounds >= maxRounds", "false"},
		{"stopping: the clock is read again", judgement, "len(j.clock) == 0 || j.at.Equal(s.Now)", "true"},
		{"stopping: large arguments", meter, "m.Brief && m.used > briefCost", "false"},
		{"stopping: expressions in the loop are bounded in all", meter, " || m.Bounded && m.cost > boundedCost", ""},
		{"stopping: a test of the time is compared", "internal/core/policy/clock.go", "outcomeOf(m.run(test, &now)) != was || m.cost-between != between-began", "was == \"\" && between == began"},
		{"stopping: the size of open orders", "internal/core/decide/propose.go", "size <= 0 || held < leastKiB", "true || held < leastKiB"},
		{"stopping: the size of closed orders", "internal/core/state/archive.go", " || size > maxUntrimmedBytes", ""},
		{"stopping: a count ahead starts again", "internal/core/state/precount.go", "!p.begun || p.revivals != a.orders.revivals", "!p.begun"},
	}}, group{suite{"internal/store/ledger", "EndsEarly|TakeTurns|GoesFirst|IsCounted"}, []mutant{
		{"stopping: nothing is granted before a budget is counted", commit, "!r.Urgent && w.counting()", "false"},
		{"stopping: a commit yields", commit, "w.urgentWaits() || ", ""},
		{"stopping: senders take turns", "internal/store/ledger/loop.go", "l.writer.takeTurns(batch)", ""},
		{"stopping: its reads go first", "internal/store/ledger/ledger.go", "sender.Priority == Stopping", "false"},
	}}, group{suite{"internal/server", "Costly|BeforeItIsBuilt|TheyBecome|RetriesOnly|Streams|StillStop"}, []mutant{
		{"stopping: a deferred command is void", commit, "if r.turn.Deferred() {", "if false {"},
		{"stopping: a quota of its own", limiter, "who.Decides && stops(r)", "false"},
		{"stopping: a body's weight", limiter, "p.takeBytes(weight - len(body))", "nil"},
		{"stopping: the records that a hold rests on", "internal/send/executor/scheduler.go", "r.records = decide.RecordsRead(s, order)", ""},
		{"stopping: an agent's own events", "internal/service/events.go", "c.credential.Role != events.Agent || slices.Contains", "true || slices.Contains"},
	}})
}
