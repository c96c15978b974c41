package notify

const approveLabel, declineLabel = "Approve", "Decline"

// The kinds of button, beside those in approveButtons.
const declineButton, approveMandateButton, declineMandateButton = "D", "M", "N"

// warnings is what a message said beside its Approve button.
type warnings struct{ agentRevoked, restored, beyond bool }

var approveButtons = map[warnings]string{
	{}: "A", {agentRevoked: true}: "W", {restored: true}: "R", {agentRevoked: true, restored: true}: "B",
	{beyond: true}: "a", {agentRevoked: true, beyond: true}: "w", {restored: true, beyond: true}: "r", {true, true, true}: "b",
}

func warningsOf(kind string) (shown warnings, approves bool) {
	for shown, button := range approveButtons {
		if button == kind {
			return shown, true
		}
	}
	return warnings{}, false
}

// choice is a button, before it is fitted to a chat.
type choice struct{ label, kind string }

// buttons has Approve only for a message that shows the whole proposal.
func (c card) buttons(whole bool) (buttons []choice) {
	if c.digest == "" {
		return nil
	}
	approve, decline := approveButtons[warnings{c.warned, c.restored, c.beyond}], declineButton
	if c.subject == aMandate {
		approve, decline = approveMandateButton, declineMandateButton
	}
	if whole && c.approves {
		buttons = append(buttons, choice{approveLabel, approve})
	}
	if c.declines {
		buttons = append(buttons, choice{declineLabel, decline})
	}
	return buttons
}

// names says what a question's buttons are bound to.
func (c card) names() string {
	if c.digest == "" {
		return ""
	}
	return c.subject + " " + c.id + "\nDigest " + c.digest
}

func (c card) whyNotWhole() string {
	if c.private {
		return "It has private arguments, which are not shown here."
	}
	return "It is too long to show here."
}
