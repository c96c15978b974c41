package mutate

func init() {
	const invite, remove, ticket, signOn = "internal/core/decide/invitations.go", "internal/core/decide/removal.go", "internal/core/decide/ticket.go", "internal/transport/signon/signon.go"
	const pages = "internal/transport/inbox"
	groups = append(groups, group{suite{"internal/core/decide", "TestAnInvitation"}, []mutant{
		{"people: an invitation is used once", invite, "	issued.Replaces = invitation.ID\n", ""},
		{"people: a restore ends invitations", invite, " || c.CreatedAt.Before(s.Restores.Last)", ""},
		{"people: an invitation ends with its maker's access", invite, "admin.RevokedAt.After(c.CreatedAt)", "false"},
		{"people: the verifier lets no invitation act", "replay/check_credential.go", `c.Identity.Provider == events.InvitationProvider`, "false"},
	}}, group{suite{pages, "TestAnInvitationEnds|TestRevokingAPerson|TestNoSlip|PressedTwiceByOne|SecondDevice"}, []mutant{
		{"people: an invitation's link is sealed", "internal/service/invitations.go", "err == nil && !hmac.Equal(", "false && !hmac.Equal("},
		{"people: an admin remains", remove, "if listed[admin.ID] {", "if false {"},
		{"people: revoking a name leaves it nothing", remove, "case c.Name == r.AllOf:", "case false:"},
		{"people: only its own browser repeats a link", ticket, "s.TicketSpentBy(t.Nonce, browser)", "s.TicketSpent(t.Nonce)"},
		{"people: a device link renews no session", "internal/service/links.go", "s.ExpiresAt.Sub(s.tenant.Ledger.Now())", "sessionLife"},
	}}, group{suite{pages, "TestSignOnTakesOnly|TestAnotherProviders"}, []mutant{
		{"people: sign-on checks the state", signOn, `!same(a.State, answer.Get("state"))`, "false"},
		{"people: sign-on checks the nonce", signOn, "!same(a.Nonce, token.Nonce)", "false"},
		{"people: an identity names its issuer", "internal/service/signon.go", "s.SignOnIssuer + issuerEnd + subject", "issuerEnd + subject"},
	}})
}
