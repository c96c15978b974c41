package simulation

func init() {
	const rules = "internal/core/decide/"
	bugs = append(bugs, []bug{
		{name: "signed: a new passkey counts at once", file: rules + "passkeys.go", right: "case !s.PasskeyCounts(key.ID):", wrong: "case false:", violation: "no authority: .* does not count"},
		{name: "signed: a refused change takes effect", file: rules + "changes.go", right: "case c.Refusal == nil:", wrong: "case true:", violation: "no authority: change"},
		{name: "signed: a mandate needs no signatures", file: rules + "mandate_cover.go", right: "approvers = signedOnly(approvers, needs)", wrong: "", violation: "no authority|wrong hold"},
	}...)
}
