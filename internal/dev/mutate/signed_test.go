package mutate

func init() {
	const rules = "internal/core/decide/"
	const keys, changes, weaken, fold = rules + "passkeys.go", rules + "changes.go", rules + "weaken.go", "internal/core/state/changes.go"
	const signatures, waits = "replay/check_signed.go", "replay/check_change.go"
	groups = append(groups, group{suite{"internal/core/decide", "Scripts/signed"}, []mutant{
		{"signed: an unsigned approval does not stand", rules + "approvers.go", `(a.Assertion != nil || signedRule(r.verdict.Needs) == "")`, "true"},
		{"signed: only one's own passkey", keys, "key.Name != person.Name || ", ""},
		{"signed: only a passkey that counts", keys, "case !s.PasskeyCounts(key.ID):", "case false:"},
		{"signed: the assertion is checked", keys, "c.Assertion); err != nil", "c.Assertion); false"},
		{"signed: a key is enrolled once", keys, " || bytes.Equal(other.Passkey.PublicKey, issued.Passkey.PublicKey)", ""},
		{"signed: a token takes its passkeys with it", rules + "tokens.go", "withPasskeys(s, choice.Among(s))", "choice.Among(s)"},
		{"signed: a mandate needs signatures", rules + "mandate_cover.go", "approvers = signedOnly(approvers, needs)", ""},
		{"signed: observing does not answer it", rules + "observe.go", `case signedRule(draft.Ruling.Needs) != "":`, "case false:"},
		{"signed: dropping it is a raise", rules + "raise.go", " && (gate.Signed || !old.Signed)", ""},
		{"signed: a weaker policy waits", changes, "len(weakens) == 0", "true"},
		{"signed: a denial is no stand-in", weaken, " && gate.Denies == old.Denies", ""},
		{"signed: a refusal stops the wait", changes, "case c.Refusal == nil:", "case true:"},
		{"signed: a change waits its time", changes, "s.Now.Before(c.Due) || ", ""},
		{"signed: a revoked key signs for nothing", changes, " && s.Credential(signature.Credential).Live()", ""},
		{"signed: a restore begins the wait again", fold, "case events.Restored, events.KeyRotated:", "case events.KeyRotated:"},
		{"signed: a lowered price gets nothing out", "internal/core/policy/rule.go", "!matched && !doubted", "!matched"},
		{"signed: a lowered price gets nothing into a mandate", "internal/core/policy/rule.go", "(r.eachTime || doubted)", "r.eachTime"},
		{"signed: a rule beside it has its say", "internal/core/policy/signed.go", "slices.ContainsFunc(signed, asks.mayMeet)", "false"},
		{"signed: a webhook that sends a secret waits", weaken, "case part.SendsSecret:", "case false:"},
		{"signed: later writes are not accepted", "internal/core/state/records_accepted.go", "keep(proposedPrefix)", ""},
	}}, group{suite{"replay", "Signed"}, []mutant{
		{"signed, verified: only signatures count", signatures, "if !wantsSignatures(needs) {", "if true {"},
		{"signed, verified: the assertion", signatures, "Check(statement, assertion); err != nil", "Check(statement, assertion); false"},
		{"signed, verified: the key counts", signatures, `case key.Counts == "":`, "case false:"},
		{"signed, verified: the expiry", signatures, "!e.ExpiresAt.Equal(e.Assertion.ExpiresAt)", "false"},
		{"signed, verified: the trusted keys", signatures, "s.trusted != nil && ", "false && "},
		{"signed, verified: a refusal", waits, "case c.refused:", "case false:"},
		{"signed, verified: the wait", waits, "a.now.Sub(c.since) < timeToRefuse", "false"},
		{"signed, verified: a weaker policy", waits, " || mayWeaken(a.rules, next)", ""},
		{"signed, verified: the policy that waited", waits, " && c.Source == e.Source", ""},
		{"signed, verified: not observed", "replay/check_observed.go", "wantsSignatures(v.Needs)", "false"},
	}}, group{suite{"events", "Assertion"}, []mutant{
		{"signed: the user is verified", "events/passkey.go", " || data[sha256.Size]&userVerified == 0", ""},
		{"signed: the page is the party's", "events/passkey.go", "!k.serves(client.Origin) || ", ""},
	}})
}
