package mutate

func init() {
	const dir = "internal/transport/notify"
	groups = append(groups, group{suite{dir, "SlackPress|SlackButton|InSlack|CannotShowWhole"}, []mutant{
		{"channels: another workspace approves", dir + "/slack_answer.go", "b.Team.ID != s.team || ", ""},
		{"channels: a guest from another workspace approves", dir + "/slack_answer.go", " || b.User.Team != s.team", ""},
		{"channels: a press in Slack has no date", dir + "/slack_answer.go", "time.Unix(int64(seconds), 0)", "time.Time{}.Add(0 * time.Duration(seconds))"},
		{"channels: a repeated press acts again", dir + "/answer.go", "Message: p.name, At: p.at, ", "At: p.at.Add(time.Minute), "},
		{"channels: what Slack does not show has an Approve button", dir + "/slack_chat.go", "c.buttons(whole)", "c.buttons(true)"},
	}}, group{suite{dir, "OnceOverRestarts|HaveYetToApprove"}, []mutant{
		{"channels: a reminder is forgotten", dir + "/audience.go", `json:"reminded,omitzero"`, `json:"-"`},
		{"channels: escalated to one who cannot approve", "internal/core/decide/overdue.go", "!r.wouldHelp(name)", "r == nil"},
	}}, group{suite{dir, "ACard|ASecondPress"}, []mutant{
		{"channels: a button does more than its card said", dir + "/answer.go", "Effect: said.effect, ", ""},
		{"channels: a refused card stays as it was", dir + "/audience.go", "!stale[order.ID]", "len(stale) >= 0"},
	}}, group{suite{dir, "NeedsASignature"}, []mutant{
		{"channels: what needs a signature has an Approve button", dir + "/card.go", "= signature == nil,", "= true,"},
	}}, group{suite{dir, "Unencrypted|ATenantsMail"}, []mutant{
		{"channels: mail leaves unencrypted", dir + "/email_smtp.go", "case !local:", "case false:"},
		{"channels: a tenant's mail reaches this machine", dir + "/email_smtp.go", "m.Transport.DialContext(", "new(net.Dialer).DialContext("},
	}})
}
