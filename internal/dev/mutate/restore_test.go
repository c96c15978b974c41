package mutate

func init() {
	const rules, verifier = "internal/core/decide/restored.go", "replay/check_restore.go"
	groups = append(groups, group{suite{"internal/core/decide", "TestScripts"}, []mutant{
		skip("restore: the hold", "approvedSinceRestore", false),
		{"restore: an approval since", "internal/core/decide/approvers.go", " && anySinceRestore(r.State, approvals)", ""},
		{"restore: only people approve", rules, "draft.Restored = s.Restores.Unreconciled ||", "draft.Restored ="},
		{"restore: a revision asks too", rules, "{ return MayHaveBeenSent(s, old) }", "{ return false }"},
		{"restore: an admin reconciles", rules, "{events.Admin}", "{events.Admin, events.Operator}"},
		{"restore: the lookup", "internal/core/decide/admit.go", "mustLookUpFirst(s, order) && !lookedUp", "false"},
		{"restore: not found is a 404", "internal/core/decide/answer.go", " && answer.Status == statusNotFound", ""},
		{"restore: an unwarned button", "internal/core/decide/inbox_shown.go", "MayHaveBeenSent(s, order) && !c.WarnedOfRestore", "false"},
		{"restore: an old message", "internal/core/decide/approval.go", "writtenBeforeRestore(s, c.WrittenAt)", "false"},
		{"restore: no release on expiry", "internal/core/decide/sweep.go", " && !approvedOnlyInBackup(s, order)", ""},
		{"restore: a mistyped id", "internal/core/decide/import_takeover.go", " || !e.asksTheSame(holder)", ""},
	}}, group{suite{"replay", "Restore"}, []mutant{
		{"restore: the verifier wants an approval since", "replay/check_approval.go", ", a.checkRenewed(current...)", ""},
		{"restore: the verifier counts restores", verifier, "e.Restores != a.restores.count", "false"},
		{"restore: the verifier wants a person", verifier, "e.Basis == events.BasisAutomatic && order.Restored", "false"},
		{"restore: the verifier follows revisions", verifier, "a.restores.mustAsk = e.Replacement", ""},
		{"restore: the verifier wants a lookup", verifier, "&& !e.LookedUp", "&& false"},
	}}, group{suite{"internal/server", "RevokedAgain|NoHeadFile|NoSignIn"}, []mutant{
		{"restore: tokens are revoked again", rules, "s.Restores.Count > 0 && s.Credential(id).Live()", "false && s.Credential(id).Live()"},
		{"restore: a missing head", "internal/server/restore.go", "whole || err != nil", "whole || true"},
		{"restore: sign-ins end", "internal/core/decide/ticket.go", " || t.IssuedAt.Before(s.Restores.Last)", ""},
	}}, group{suite{"internal/store/backup", "Restore"}, []mutant{
		{"restore: a new subject", "streams/restored.go", "+rand.Text()", "+rand.Text()[:0]"},
		{"restore: the last send", "internal/store/backup/restore.go", "if to.Shared {", "if false {"},
	}})
}
