package mutate

func init() {
	const format, who, lease, receipt = "events/format.go", "replay/check_who.go", "replay/check_lease.go", "replay/check_receipt.go"
	groups = append(groups, group{suite{"events", "Move"}, []mutant{
		{"format: no way back", format, "case commit.Format < from:", "case false:"},
		{"format: the move is logged", format, "len(rest) == 0 || rest[0] != Event(FormatMoved{From: from, To: commit.Format})", "len(rest) == 0"},
		{"format: one move", format, "event.(FormatMoved); moves", "event.(FormatMoved); moves && false"},
		{"format: later events", format, "if !known {", "if !known && false {"},
	}}, group{suite{"internal/core/decide", "TestScripts"}, []mutant{
		{"agreement: a rule and a taken pin", "internal/core/decide/verdict.go", ", pinTaken(s, draft))", ")"},
		{"agreement: the generation that proposes", "internal/core/decide/propose.go", "intent.Work, intent.Generation)\n\treturn", "intent.Work, 0)\n\treturn"},
		{"agreement: the generation that claims", "internal/core/decide/claim.go", "callerIn(order.Work, c.CallerWork, c.Generation)", "callerIn(order.Work, c.CallerWork, 0)"},
		{"agreement: an admin's own token goes last", "internal/core/decide/tokens.go", "own >= 0", "false"},
		{"agreement: a burn is wrong", "internal/core/state/trust.go", "e.Burned && AgentsOwn(order)", "e.Burned && false"},
		{"agreement: an alarm is told once", "internal/core/decide/settle.go", "s.Raised(report)", "false"},
	}}, group{suite{"internal/core/state", "Alarm"}, []mutant{
		{"alarms: repeats are counted", "internal/core/state/alarms.go", "alarm.repeats); i >= 0", "alarm.repeats); false"},
		{"alarms: a flood drops its own", "internal/core/state/alarms.go", "i := oldestOfTheCommonest(kept)", "i := 0"},
	}}, group{suite{"replay", "Format"}, []mutant{
		{"format: later fields", format, "isSet(reflect.ValueOf(event), field.index) {", "false {"},
		{"verifier: a pin in format 1", "replay/check_money.go", "a.format == 1 && order.Basis", "false && order.Basis"},
		{"verifier: a pin in format 2", "replay/check_money.go", "a.checkPin(order), ", ""},
		{"verifier: a pin at admission", "replay/check_admission.go", "a.checkPin(order), ", ""},
		{"verifier: a burn in format 1", "replay/check_earned.go", "r = record.inFormat1", "r = record.judgements"},
		{"verifier: a burn in format 2", "replay/check_earned.go", "e.Burned && own", "false && own"},
		{"verifier: who acts on the account", "replay/audit.go", "cmp.Or(a.checkWho(event), ", "cmp.Or("},
		{"verifier: who cancels", who, "e.By == e.Agent && ", ""},
		{"verifier: who revokes", who, `case e.By == "" || work.Cancelled && work.CancelledBy == e.By:`, `case true || work.Cancelled:`},
		{"verifier: a cause to revoke", who, `e.By == "" && !order.Status.Unsent() &&`, `false &&`},
		{"verifier: a replacement is owed", who, "revoked && a.format > 1", "revoked && false"},
		{"verifier: a lease's holder", lease, "case held && (", "case false && ("},
		{"verifier: the generation", lease, "case caller.Generation != own.Generation:", "case false:"},
		{"verifier: a lease's end", lease, "case own.Generation > 0 &&", "case false &&"},
		{"verifier: a receipt is kept", receipt, "case a.format == 1 && (", "case ("},
		{"verifier: an answer's status", receipt, "err != nil || class != 2 &&", "err != nil || false &&"},
		{"verifier: the pinned record", "replay/check_proposal.go", "case p.Pinned != record:", "case false && p.Pinned != record:"},
	}})
}
