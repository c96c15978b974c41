package notify

import "strings"

const approveLabel, declineLabel = "Approve", "Decline"

// The kinds of button, beside those in approveButtons.
const declineButton, approveMandateButton, declineMandateButton = "D", "M", "N"

// shown is what a message said beside its Approve button.
type shown struct {
	// effect is that of the choice to approve.
	effect                         string
	agentRevoked, restored, beyond bool
}

// approveButtons has a letter for each effect and each set of warnings, whose bits give its place.
var approveButtons = map[string]string{"authorizes": "AWRBawrb", "held": "HIJKhijk", "counts": "CEFGcefg"}

func shownBy(kind string) (_ shown, approves bool) {
	for effect, letters := range approveButtons {
		if at := strings.Index(letters, kind); at >= 0 && len(kind) == 1 {
			return shown{effect, at&1 != 0, at&2 != 0, at&4 != 0}, true
		}
	}
	return shown{}, false
}

// button is empty for an effect that no button offers.
func (s shown) button() string {
	for _, letter := range approveButtons[s.effect] {
		if said, _ := shownBy(string(letter)); said == s {
			return string(letter)
		}
	}
	return ""
}

// choice is a button, before it is fitted to a chat.
type choice struct{ label, kind string }

// buttons has Approve only for a message that shows the whole proposal.
func (c card) buttons(whole bool) (buttons []choice) {
	if c.digest == "" {
		return nil
	}
	approve, decline := shown{c.effect, c.warned, c.restored, c.beyond}.button(), declineButton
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
