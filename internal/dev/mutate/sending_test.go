package mutate

func init() {
	groups = append(groups,
		group{suite{"internal/core/decide", ""}, []mutant{
			{"sending: a sign of failure", "internal/core/decide/answer_http.go", `sign != "" {`, `false {`},
			{"sending: a status that rejected_when names", "internal/core/decide/answer_http.go", "!exchange.Rules.RulesOnStatus(exchange.Order.Target.Destination, answer.Status)", "true"},
			{"sending: a final answer", "internal/core/decide/stalled.go", "if !r.order.Final {", "if true {"},
			{"sending: a stored flaw", "internal/core/decide/flaw.go", "flaw != nil && ", "false && "},
			{"sending: a new flaw", "internal/core/decide/account.go", "c.Policy.InstallableAt(s.Now), ", ""},
			{"sending: a higher automatic limit", "internal/core/decide/raise.go", "if exceeds(", "if false && exceeds("},
			{"sending: fewer approvers", "internal/core/decide/raise.go", "gate.Approvers >= old.Approvers && ", ""},
			{"sending: a narrower rule", "internal/core/decide/raise.go", "covers(gate, old) && ", ""},
		}},
		group{suite{"replay", "Eased|Final"}, []mutant{
			{"sending: verify a raise", "replay/check_policy.go", "a.format > 1", "false"},
			{"sending: verify a final answer", "replay/check_admission.go", "case order.Final:", "case false:"},
		}},
		group{suite{"internal/send/reach", ""}, []mutant{
			{"sending: the dialled address", "internal/send/reach/reach.go", "transport.DialContext = h.dial", "_ = h.dial"},
			{"sending: an unlisted proxy", "internal/send/reach/reach.go", "return errProxy", "return nil"},
			{"sending: a listed port", "internal/send/reach/reach.go", "(one.port == 0 || one.port == port) && ", ""},
		}},
		group{suite{"internal/server", "ATenantSendsNothing|OnlyThePolicysOperators"}, []mutant{
			{"sending: a tenant's reach", "internal/send/destination/destination.go", "tenantsReach.Confine(s.pooled, account)", ""},
			{"sending: an unlisted operator", "internal/core/decide/access.go", "Decides(s, reader)", "ToDecide.Allows(reader.Role)"},
		}},
	)
}
