package decide_test

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
)

// A person signs with the passkey "NAME-key", unless key= names another.
var signedVerbs = map[string]verb{
	"passkey":       enrolPasskey,      // KEY [by=] [public=another key's name]
	"passkey-in":    signInWithPasskey, // KEY
	"sign":          signOrder,         // ORDER, and the options of signature
	"sign-mandate":  signMandate,       // MANDATE, likewise
	"sign-change":   signChange,        // NUMBER, likewise
	"refuse-change": refuseChange,      // NUMBER [by=, or told]
	"sweep-changes": sweepChanges,      // the events that follow, until there are none
	"change":        changeIs,          // NUMBER: its status, and what it weakens or which records it has
	"invite-admin":  inviteAdmin,       // NAME
}

func inviteAdmin(w *world, s step) (string, error) {
	token := decide.Token{Hash: events.Hash([]byte(w.line)), Name: s.word(0), Role: events.Admin}
	return w.commit(decide.Invite(w.state, s.by("root"), decide.Invitation{Token: token}))
}

func enrolPasskey(w *world, s step) (string, error) {
	public := passkeytest.Named(s.text("public", s.word(0))).Public("")
	if _, err := w.commit(decide.EnrolPasskey(w.state, s.by("lucy"), decide.Enrolment{
		Hash: tokenOf(s.word(0), "", "").Hash, Subject: passkeytest.Named(s.word(0)).ID, RelyingParty: public.RelyingParty, PublicKey: public.PublicKey,
	})); err != nil {
		return "", err
	}
	return lastEvents(w, s)
}

func signInWithPasskey(w *world, s step) (string, error) {
	return w.commit(decide.UsePasskey(w.state, decide.Ticket{Actor: actor(s.word(0)), Nonce: w.line, IssuedAt: w.state.Now, ExpiresAt: w.state.Now.Add(decide.SigningTime)}))
}

// signature takes [by=] [key=], and [for=an order] [account=] [later=] [lost=yes] to sign something else than is asked.
func (s step) signature(toSign func(decide.Actor) (events.Statement, error)) (decide.Actor, *decide.Signature) {
	by := s.by("lucy")
	key := passkeytest.Named(s.text("key", s.w.state.Credential(string(by)).Name+"-key"))
	statement, _ := toSign(by) // the command is refused likewise
	if other := s.text("for", ""); other != "" {
		statement.ID = s.w.order(other).ID
	}
	if s.text("lost", "") == "yes" {
		statement.Restored = events.Statement{}.Restored
	}
	statement.Account, statement.ExpiresAt = s.text("account", statement.Account), statement.ExpiresAt.Add(s.duration("later"))
	return by, &decide.Signature{Subject: key.ID, Assertion: key.Sign(statement)}
}

func signOrder(w *world, s step) (string, error) {
	order := w.order(s.word(0))
	by, signature := s.signature(func(by decide.Actor) (events.Statement, error) {
		return decide.ToSignOrder(w.state, by, order.ID, order.Digest)
	})
	return w.commitTo(s.word(0))(decide.Approve(w.state, by, decide.Approval{Order: order.ID, Digest: order.Digest, Signature: signature}))
}

func signMandate(w *world, s step) (string, error) {
	m := w.mandate(s.word(0))
	by, signature := s.signature(func(by decide.Actor) (events.Statement, error) {
		return decide.ToSignMandate(w.state, by, m.ID, m.Digest)
	})
	_, err := w.commit(decide.ApproveMandate(w.state, by, decide.MandateApproval{Mandate: m.ID, Digest: m.Digest, Signature: signature}))
	return w.mandateNews(s.word(0)), err
}

func (s step) change() int64 {
	number, err := strconv.ParseInt(s.word(0), 10, 64)
	s.w.must(err)
	return number
}

func signChange(w *world, s step) (string, error) {
	digest := w.state.Change(s.change()).Digest
	by, signature := s.signature(func(by decide.Actor) (events.Statement, error) {
		return decide.ToSignChange(w.state, by, s.change(), digest)
	})
	_, err := w.commit(decide.SignChange(w.state, by, decide.ChangeSignature{Change: s.change(), Digest: digest, Signature: signature}))
	status, _ := decide.StandingOfChange(w.state, w.state.Change(s.change()))
	return status, err
}

func refuseChange(w *world, s step) (string, error) {
	objection := decide.ChangeObjection{Change: s.change()}
	if by := s.text("by", "lucy"); by != "told" {
		return w.commit(decide.RefuseChange(w.state, actor(by), objection))
	}
	return w.commit(decide.RefuseAsTold(w.state, objection))
}

func sweepChanges(w *world, s step) (string, error) {
	var all []events.Event
	for list := decide.SweepChanges(w.state); len(list) > 0; list = decide.SweepChanges(w.state) {
		w.mustCommit(list, nil)
		all = append(all, list...)
	}
	w.committed = all
	return lastEvents(w, s)
}

func changeIs(w *world, s step) (string, error) {
	c, err := decide.FindChange(w.state, s.change())
	status, _ := decide.StandingOfChange(w.state, c)
	var records []string
	if c.Kind == events.ChangeOfRecords && c.Waits() {
		for r := range w.state.RecordChanges {
			records = append(records, r.Name+" "+string(r.Was)+" to "+string(r.Is))
		}
	}
	return strings.TrimSuffix(status+": "+cmp.Or(strings.Join(c.Weakens, ", "), strings.Join(records, ", ")), ": "), err
}
