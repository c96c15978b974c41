package events

import "strconv"

// Identity is who a person is to an outside provider, such as a chat, which
// vouches for them in place of a secret. The zero Identity is none.
type Identity struct {
	Provider string `json:"provider"`
	Subject  string `json:"subject"`
}

// String is "PROVIDER:SUBJECT", or empty for none.
func (i Identity) String() string {
	if i == (Identity{}) {
		return ""
	}
	return i.Provider + ":" + i.Subject
}

// InvitationProvider marks a credential that nobody can present, and that the invited person's own replaces.
const InvitationProvider = "invitation"

// TelegramProvider is the one provider that format 1 and the API also give a field of its own.
const TelegramProvider = "telegram"

// TelegramIdentity is the identity that such a field stands for. 0 stands for none.
func TelegramIdentity(user int64) Identity {
	if user == 0 {
		return Identity{}
	}
	return Identity{Provider: TelegramProvider, Subject: strconv.FormatInt(user, 10)}
}

// TelegramUser is the inverse of [TelegramIdentity], and 0 for any other identity.
func (i Identity) TelegramUser() int64 {
	if user, _ := strconv.ParseInt(i.Subject, 10, 64); TelegramIdentity(user) == i {
		return user
	}
	return 0
}

// OutsideIdentity is the credential's identity, in whichever format it was written.
func (e TokenIssued) OutsideIdentity() Identity {
	if e.Telegram != 0 {
		return TelegramIdentity(e.Telegram)
	}
	return e.Identity
}
