package mutate

func init() {
	const rules, fold, verifier = "internal/core/decide/tokens.go", "projections/access.go", "replay/check_credential.go"
	groups = append(groups, group{suite{"internal/core/decide", "TestScripts"}, []mutant{
		{"credentials: they expire", fold, "at.Before(c.ExpiresAt)", "!at.After(c.ExpiresAt)"},
		{"credentials: a replaced one ends", fold, ` && c.ReplacedBy == ""`, ""},
		{"credentials: an ended one can be revoked", rules, "if credential.Live() {", "if credential.UsableAt(s.Now) {"},
		{"credentials: a replacement keeps its lifetime", rules, "token.TTL == 0 && !old", "false && !old"},
		{"credentials: an identity is one person's", rules, `holder.ID != "" && holder.ID != token.Replaces`, `false && holder.ID != ""`},
	}}, group{suite{"replay", "Credential"}, []mutant{
		{"credentials: the verifier knows of expiry", verifier, "&& !expired", "&& (!expired || true)"},
		{"credentials: the verifier knows of replacement", verifier, ` && c.ReplacedBy == ""`, ""},
	}}, group{suite{"internal/server", "TokenThatEnds|ReplacedAfterTheBackup"}, []mutant{
		{"credentials: an expiry ends streams", "internal/service/expiry.go", "\t\tend()\n", ""},
		{"credentials: a replacement ends streams", "internal/service/service.go", "t.forget(e.Replaces)", ""},
		{"credentials: a restore brings back no replaced one", "internal/server/revoked.go", "RevokeReplaced(s, replaced)", "RevokeReplaced(s, nil)"},
	}})
}
