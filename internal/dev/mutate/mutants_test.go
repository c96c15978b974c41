package mutate

import "fmt"

var groups = []group{
	{suite{"internal/core/decide", ""}, []mutant{
		skip("admission revoked", "notRevoked", false),
		skip("admission needs_operator", "safeToResend", false),
		skip("admission agent_revoked", "agentLive", false),
		skip("admission stale", "stillPrepares", false),
		skip("admission pin", "pinFree", false),
		skip("admission denied", "notDenied", false),
		skip("admission basis_unknown", "basisKnown", false),
		skip("admission automatic_withdrawn", "stillAutomatic", false),
		skip("admission approver_removed", "approversStand", false),
		skip("admission approval_expired", "approvalCurrent", false),
		skip("admission over_budget", "withinLimits", false),
		skip("admission paused", "notPaused", false),
		skip("draft revoked", "notRevoked", true),
		skip("draft stale", "stillPrepares", true),
		skip("draft pin", "pinFree", true),
		skip("draft denied", "notDenied", true),
		skip("draft over_budget", "withinLimits", true),
		{"holds at admission", "internal/core/decide/admit.go", "admissible(s, order); err != nil", "admissible(s, order); false"},
		{"holds at a claim", "internal/core/decide/claim.go", "return admissible(s, order)", "return nil"},
		{"holds and the ceiling at approval", "internal/core/decide/approval.go", "hold.Code != \"\"", "false"},
		{"a price prepared ahead", "internal/core/decide/prepare_ahead.go", " && i.preparedAhead.holds(s, s.meter())", ""},
		{"the ceiling", "internal/core/decide/money.go", "l.used > l.most", "false"},
		{"budgets", "internal/core/decide/money.go", "priced := p.Amount > 0 && !tally.CountOnly", "priced := false"},
		{"the automatic limit", "internal/core/decide/verdict.go", "amount > limit", "false && (amount > limit)"},
		{"release on supersession", "internal/core/decide/propose.go", "revoke(old, draft.Editor, reason)", "one(events.Revoked{Order: old.ID, By: draft.Editor, Reason: reason})"},
		{"no release in flight", "internal/core/decide/approval.go", "order.Status == events.StatusApproved", "order.Status.Reserves()"},
		{"the digest", "internal/core/decide/approval.go", "digest != order.Digest", "false && (digest != order.Digest)"},
		{"named operators", "internal/core/decide/access.go", "!slices.Contains(s.Policy.Limits.Operators, person.Name)", "false && (!slices.Contains(s.Policy.Limits.Operators, person.Name))"},
		{"live credentials", "internal/core/decide/access.go", "!credential.UsableAt(s.Now)", "false"},
		{"roles", "internal/core/decide/access.go", "slices.Contains(r.roles, role)", "true || (slices.Contains(r.roles, role))"},
		{"expired drafts", "internal/core/decide/approval.go", "case questionExpired(s, order):", "case false:"},
		{"the key in flight", "internal/core/decide/propose.go", "holder.Status.InFlight() || ", ""},
		{"the key once confirmed", "internal/core/decide/propose.go", " || holder.Status == events.StatusConfirmed:", ":"},
		{"the lease outlasts the send", "internal/core/decide/admit.go", "SendWindow + timing.Timeout + reportMargin", "SendWindow"},
		{"one admission at a time", "internal/core/decide/admit.go", "order.Status == events.StatusApproved ||", "order.Status == events.StatusApproved || order.Status == events.StatusSending ||"},
		{"no resend past its keys", "internal/core/decide/authority.go", "!r.Now.Add(timing.Timeout).Before(keysEnd)", "false && (!r.Now.Add(timing.Timeout).Before(keysEnd))"},
		{"keys last from the first send", "internal/core/decide/admit.go", "order.Attempts == 0", "true"},
		{"a failed resend proves nothing", "internal/core/decide/settle.go", " || order.Attempts > 1", ""},
		{"an error to a resend proves nothing", "internal/core/decide/answer_http.go", "case !first:", "case false:"},
		{"the operation of a receipt", "internal/core/decide/answer_receipt.go", "got.Operation != exchange.Order.ID", "false && (got.Operation != exchange.Order.ID)"},
		{"the proposal of a receipt", "internal/core/decide/answer_receipt.go", "!sameValue(got.Proposal, exchange.Arguments)", "false"},
		{"a late no after a resend", "internal/core/decide/settle.go", "!overtaken(order, admission, finding.Outcome)", "(true || !overtaken(order, admission, finding.Outcome))"},
		{"the bound of an earned rule at admission", "internal/core/decide/earned.go", "if len(r.verdict.Earnable) == 0 {", "if true {"},
		{"a spot check is not drawn again", "internal/core/decide/earned.go", "check != nil && check.Basis != events.BasisOperator", "false && check != nil && check.Basis != events.BasisOperator"},
		{"the claim token", "internal/core/decide/claim.go", "order.Claim.Hash == events.Hash([]byte(c.Token))", "true || (order.Claim.Hash == events.Hash([]byte(c.Token)))"},
		{"one claim wins", "internal/core/decide/claim.go", "case !wonBy(order, attempt):", "case false:"},
		{"a claim ends with its lease", "internal/core/decide/claim.go", "!s.Now.Before(order.Admission.LeaseEndsAt)", "false && (!s.Now.Before(order.Admission.LeaseEndsAt))"},
		{"the arguments of a claim", "internal/core/decide/claim.go", "!sameArguments(order, c)", "false && (!sameArguments(order, c))"},
		{"burning", "internal/core/decide/claim.go", "order.Active() && !order.Revoked", "false && (order.Active() && !order.Revoked)"},
		{"only the winner reports", "internal/core/decide/outcome.go", "!wonBy(order, c.Attempt)", "false && (!wonBy(order, c.Attempt))"},
	}},
	{suite{"events", "^Test"}, []mutant{
		{"signatures", "events/chain.go", "ed25519.Verify(key, m.Data, m.Signature)", "true"},
		{"the hash chain", "events/chain.go", "commit.Previous != c.Hash", "false && (commit.Previous != c.Hash)"},
		{"gaps", "events/chain.go", "m.Sequence != c.Sequence+1", "false && (m.Sequence != c.Sequence+1)"},
		{"the place of a commit", "events/chain.go", " || commit.Sequence != m.Sequence", ""},
	}},
	{suite{"internal/send/destination", "Repeated"}, []mutant{
		{"GetBody", "internal/send/destination/destination.go", "request.GetBody = nil", ""},
	}},
	{suite{"streams", "TestAppendConflicts"}, []mutant{
		{"the expected sequence", "streams/append.go", "jetstream.ExpectedLastSubjSeqHeader:", "\"Unchecked\":"},
	}},
	{suite{"internal/store/ledger", "BeforeTheAcknowledgement|NoAnswerRests|KnownHead"}, []mutant{
		{"answering after the acknowledgement", "internal/store/ledger/commit.go", "err = w.Log.Append(ctx, header.ID, message)", "go w.Log.Append(context.WithoutCancel(ctx), header.ID, message)"},
		{"answering with the failure", "internal/store/ledger/commit.go", "r.err = w.explain(failure, r)", ""},
		{"the known head", "internal/store/ledger/catchup.go", "w.chain.Sequence < w.Head.Sequence", "false && (w.chain.Sequence < w.Head.Sequence)"},
	}},
	{suite{"internal/server", "TestAnAdmissionAcknowledgedTooLate|TestALogDatedAhead"}, []mutant{
		skip("admission clock_behind", "clockAgrees", false),
		{"the send window", "internal/send/executor/sender.go", "s.host.Monotonic().After(p.startBy) || s.Ledger.Now().After(p.SendBy)", "false"},
	}},
}

// skip makes one check pass, for drafts or for all other orders. It still runs,
// since later checks read what it finds.
func skip(name, method string, drafts bool) mutant {
	const passing = `func(r *recheck) string { if detail := r.%s(); (r.order.Status == events.StatusDraft) != %t { return detail }; return "" }`
	return mutant{name, "internal/core/decide/hold.go", "(*recheck)." + method, fmt.Sprintf(passing, method, drafts)}
}
