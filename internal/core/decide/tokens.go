package decide

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

// Token is a credential to be issued. The rules never see the secret itself.
type Token struct {
	Hash string
	Name string
	Role events.Role
	// Telegram is the user's numeric id, for a chat identity.
	Telegram int64
}

// ID is the credential's public name.
func (t Token) ID() string { return t.Hash[:16] }

const maxTelegramID = 1<<52 - 1 // the Bot API's own bound

var roles = []events.Role{events.Agent, events.Operator, events.Auditor, events.Feed, events.Admin}

// IssueToken makes a credential.
func IssueToken(s *State, actor Actor, token Token) ([]events.Event, error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil {
		return nil, err
	}
	issued, err := issue(s, token, admin.Name)
	return one(issued), err
}

// Recover makes a credential with no actor. Only the holder of the signing
// key can commit it, which is its authority.
func Recover(s *State, token Token) ([]events.Event, error) {
	if s.Policy.Version == 0 {
		return nil, refusal.New(refusal.NotFound, "Account %q has not been opened. Start `countersign serve` once.", s.Name)
	}
	issued, err := issue(s, token, "")
	return one(issued), err
}

func issue(s *State, token Token, by string) (events.TokenIssued, error) {
	issued := events.TokenIssued{ID: token.ID(), Hash: token.Hash, Name: token.Name, Role: token.Role, Telegram: token.Telegram, By: by}
	switch {
	case !slices.Contains(roles, token.Role):
		return issued, refusal.New(refusal.InvalidRequest, "%.40q is not a role. Choose agent, operator, auditor, feed or admin.", token.Role)
	case token.Telegram < 0 || token.Telegram > maxTelegramID || token.Telegram != 0 && token.Role != events.Operator:
		return issued, refusal.New(refusal.InvalidRequest, "A chat identity is one person's numeric Telegram id, with the role operator. A group's id, which is negative, will not do.")
	case s.TelegramCredential(token.Telegram).Live():
		return issued, refusal.New(refusal.NotEligible, "That Telegram id is already %s. Revoke that credential first.", s.TelegramCredential(token.Telegram).Name)
	case s.Credential(issued.ID).ID != "":
		return issued, refusal.New(refusal.NotEligible, "Credential %s already exists. Make another.", issued.ID)
	}
	return issued, checkName("name", token.Name)
}

// TokenChoice picks one credential by id, or all of one name.
type TokenChoice struct {
	ID, Name string
}

// Among lists the credentials that are picked.
func (c TokenChoice) Among(s *State) []projections.Credential {
	return slices.DeleteFunc(s.Credentials(), func(credential projections.Credential) bool {
		return credential.ID != c.ID && credential.Name != c.Name
	})
}

// RevokeTokens ends credentials. Approvals given with them stop counting.
func RevokeTokens(s *State, actor Actor, choice TokenChoice) ([]events.Event, error) {
	admin, err := Authorize(s, actor, ToManage)
	if err != nil {
		return nil, err
	}
	chosen := choice.Among(s)
	if len(chosen) == 0 {
		return nil, refusal.New(refusal.NotFound, "No token has the id or name %.128q. See `countersign token list`.", choice.ID+choice.Name)
	}
	// The admin's own goes last, since each revocation needs it live.
	if own := slices.Index(chosen, admin); own >= 0 {
		chosen = append(slices.Delete(chosen, own, own+1), admin)
	}
	var list []events.Event
	for _, credential := range chosen {
		if credential.Live() {
			list = append(list, events.TokenRevoked{ID: credential.ID, By: admin.Name})
		}
	}
	return list, nil
}
