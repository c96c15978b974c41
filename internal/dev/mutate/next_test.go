package mutate

func init() {
	const attach, heard, atOnce = "internal/core/decide/attach.go", "internal/core/decide/heard.go", "internal/core/decide/propose_and_claim.go"
	groups = append(groups, group{suite{"internal/core/decide", "TestScripts/(a_retry_joins|a_proposal_can|the_service_says|a_spot_check_cannot)"}, []mutant{
		{"next: an unheard outcome is joined", attach, "return Unheard(s, order)", "return false"},
		{"next: a heard outcome is not", heard, " && !order.Heard && ", " && "},
		{"next: joining ends", heard, "s.Now.Before(ended.Add(s.Rules.QuestionTTL))", "!ended.IsZero()"},
		{"next: a routine claim is not joined", attach, "!Routine(order) || wonBy", "true || wonBy"},
		{"next: a report that says not yet", "internal/core/decide/outcome.go", "settled.Unheard = c.Unheard", "settled.Unheard = false"},
		{"next: only an outcome is heard", heard, "case order.Status.Open() && ", "case false && "},
		{"next: holds at a proposal's claim", atOnce, " && claimable(s, order) == nil", ""},
		{"next: leases at a proposal's claim", atOnce, " && workMayClaim(s, order, claim) == nil", ""},
		{"next: one proposal's claim wins", atOnce, "claim.Attempt)); ok {", "claim.Attempt)); ok && false {"},
		{"next: another call is not followed", "internal/core/decide/next.go", "state.SameIntent(order, next)", "state.SameIntent(next, next)"},
		{"next: a withdrawn spot check", "internal/core/state/trust.go", "if e.Withdrawn {", "if false {"},
	}}, group{suite{"replay", "WhatAnAgentSays"}, []mutant{
		{"next: the verifier on who withdraws", "replay/check_who.go", "e.By != order.Agent || e.Burned", "e.Burned"},
		{"next: the verifier on what is heard", "replay/check_status.go", "!order.Heard && (!status.Open() || ", "!order.Heard && (true || "},
	}}, group{suite{"internal/agent/mcpgateway", "MadeAgainAtOnce|IsWithdrawn|StaysUnheard"}, []mutant{
		{"next: only what was written is heard", "internal/agent/mcpgateway/heard.go", "if !s.toClient(response) {", "if !s.toClient(response) && false {"},
		{"next: the gateway says that it was heard", "internal/agent/mcpgateway/session.go", `case r.unheard != "" && reaches:`, `case false && reaches:`},
		{"next: a cancelled call is withdrawn", "client/leave.go", "if !errors.Is(ctx.Err(), context.Canceled) ||", "if true ||"},
	}})
}
