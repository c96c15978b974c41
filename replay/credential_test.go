package replay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/replay"
)

// another is a second credential of a name, which lasts a minute.
func (w *writer) another(name string, role events.Role, replaces string) events.TokenIssued {
	e := token(name+"2", role)
	e.Name, e.Replaces, e.ExpiresAt, e.By = name, replaces, w.now.Add(time.Minute), "root"
	return e
}

func TestACredentialThatHasEndedDoesNothingNew(t *testing.T) {
	chat := events.Identity{Provider: "slack", Subject: "U1"}
	issued := func(change func(*writer, *events.TokenIssued)) func(*writer) {
		return func(w *writer) {
			e := w.another("lucy", events.Operator, "")
			change(w, &e)
			w.commit(e)
		}
	}
	for fault, write := range map[string]func(*writer){
		"not a live credential of the agent": func(w *writer) { w.commit(w.another("buyer", events.Agent, "buyer"), w.tubs(6)) },
		"had expired or been replaced": func(w *writer) {
			p := w.tubs(6)
			w.commit(p, w.another("lucy", events.Operator, ""))
			w.now = w.now.Add(time.Minute)
			approval := w.approval(p, "lucy")
			approval.Credential = "lucy2"
			w.commit(approval, reserved(p))
		},
		`"root" has no live credential`: func(w *writer) {
			w.commit(w.another("root", events.Admin, "root"))
			w.now = w.now.Add(time.Minute)
			w.commit(product(vanilla))
		},
		"that may sign in": func(w *writer) {
			w.commit(w.another("lucy", events.Operator, "lucy"), events.TicketSpent{Nonce: "n", Credential: "lucy"})
		},
		"expired as it is made": issued(func(w *writer, e *events.TokenIssued) { e.ExpiresAt = w.now }),
		"same name and role":    issued(func(_ *writer, e *events.TokenIssued) { e.Replaces = "omar" }),
		"only format 1 has":     issued(func(_ *writer, e *events.TokenIssued) { e.Telegram = 7 }),
		"lacks a provider":      issued(func(_ *writer, e *events.TokenIssued) { e.Identity.Subject = "U1" }),
		"already belongs to": issued(func(w *writer, e *events.TokenIssued) {
			first := w.another("omar", events.Operator, "")
			first.Identity, e.Identity = chat, chat
			w.commit(first)
		}),
	} {
		w := newWriter(t)
		write(w)
		_, err := verify(w.export, replay.Options{PublicKey: public})
		assert.ErrorContains(t, err, fault)
	}
}

func TestWhatACredentialDidStandsAfterItHasEnded(t *testing.T) {
	w := newWriter(t)
	p := w.approved(w.tubs(6), "lucy")
	w.commit(w.another("buyer", events.Agent, "buyer"), w.another("lucy", events.Operator, "lucy"))
	w.now = w.now.Add(2 * time.Minute)
	w.commit(w.admission(p, 1))
	_, err := verify(w.export, replay.Options{PublicKey: public})
	require.NoError(t, err)
}
