package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
)

// signingRuns says that one seed in so many has passkeys, since signatures are slow.
const signingRuns = 8

// passkey is an authenticator that a person holds, and the id of its credential.
type passkey struct {
	*passkeytest.Key
	credential string
}

// beginSigning gives everyone a passkey, and then has large orders need two signatures.
func (w *world) beginSigning() {
	for _, name := range people {
		w.enrol(name)
	}
	t := w.staff.terms
	t.signed = true
	w.install(t)
}

func (w *world) enrol(name string) {
	key, hash, actor := passkeytest.Named(w.newName("passkey")), w.newToken(name, "").Hash, w.actor(name)
	held := passkey{key, decide.Token{Hash: hash}.ID()}
	c := decide.Enrolment{Hash: hash, Subject: key.ID, RelyingParty: key.RelyingParty, PublicKey: key.Public("").PublicKey}
	w.staff.passkeys[name] = append(w.staff.passkeys[name], held)
	_ = w.callFor(fact{"live", held.credential, yes}, func(s *decide.State) ([]events.Event, error) { return decide.EnrolPasskey(s, actor, c) })
}

// passkeyOf is mostly one that works, and otherwise the newest, which may not count yet.
func (w *world) passkeyOf(name string) passkey {
	keys := w.staff.passkeys[name]
	working := slices.IndexFunc(keys, func(k passkey) bool { return w.model.signing.counts[k.credential] && w.model.live(k.credential) })
	if working < 0 || w.oneIn(4) {
		return keys[len(keys)-1]
	}
	return keys[working]
}

// sign has a person sign something, and tells the model. Now and then what they
// sign is something else, of which the model hears nothing.
func (w *world) sign(name, about, id, digest string, lasts time.Duration) (credential string, _ *decide.Signature) {
	key := w.passkeyOf(name)
	statement := events.Statement{About: about, Account: account, ID: id, Digest: digest, ExpiresAt: w.now().Add(lasts).Truncate(time.Second), Restored: w.model.signing.restored}
	if w.oneIn(12) {
		*pick(w, &statement.Account, &statement.ID, &statement.Digest) = "another"
	} else {
		w.model.ask(signature{id, key.credential, statement.ExpiresAt.Unix(), w.model.restores})
	}
	return key.credential, &decide.Signature{Subject: key.ID, Assertion: key.Sign(statement)}
}

func (s *story) signOrder() {
	name := pick(s.world, people...)
	credential, signed := s.sign(name, "order", s.order.ID, s.order.Digest, pick(s.world, 3*time.Second, time.Hour, time.Hour))
	actor, c := s.actor(name), decide.Approval{Order: s.order.ID, Digest: s.order.Digest, Signature: signed}
	_ = s.callFor(fact{"approval", c.Order + credential, yes}, func(state *decide.State) ([]events.Event, error) { return decide.Approve(state, actor, c) })
}

func (j *job) signMandate() {
	root, name := j.tree[0], pick(j.world, people...)
	credential, signed := j.sign(name, "mandate", root.id, root.digest, time.Minute)
	actor, c := j.actor(name), decide.MandateApproval{Mandate: root.id, Digest: root.digest, Signature: signed}
	j.model.ask(endorsing{root.id, credential})
	_ = j.callFor(fact{"approved", root.id + name, yes}, func(s *decide.State) ([]events.Event, error) { return decide.ApproveMandate(s, actor, c) })
}

// changeSigning is one of the ways in which an admin could try to get round the signed rule.
func (w *world) changeSigning() {
	switch name := pick(w, people...); w.random.IntN(4) {
	case 0:
		t := w.staff.terms
		t.signed = !t.signed || w.oneIn(2)
		w.install(t)
	case 1:
		w.setPrice(pick(w, products...))
	case 2:
		lost := decide.TokenChoice{ID: w.passkeyOf(name).credential}
		w.enrol(name)
		w.answerChanges()
		_ = w.callFor(fact{"live", lost.ID, no}, func(s *decide.State) ([]events.Event, error) { return decide.RevokeTokens(s, w.actor(admin), lost) })
	default:
		w.enrol(name)
	}
	w.answerChanges()
}

// answerChanges has people sign for, refuse or ignore each change that waits.
func (w *world) answerChanges() {
	w.sweepChanges()
	waiting := maps.Clone(w.model.signing.waiting)
	for _, number := range slices.Sorted(maps.Keys(waiting)) {
		if w.oneIn(5) {
			w.refuseChange(number)
		}
		for _, name := range people {
			if _, waits := w.model.signing.waiting[number]; waits && !w.oneIn(3) {
				w.signChange(name, number, waiting[number].Digest)
			}
		}
	}
}

func (w *world) signChange(name string, number int64, digest string) {
	id := strconv.FormatInt(number, 10)
	_, signed := w.sign(name, "change", id, digest, time.Minute)
	actor, c := w.actor(name), decide.ChangeSignature{Change: number, Digest: digest, Signature: signed}
	_ = w.callFor(fact{"signed for", id + name, yes}, func(s *decide.State) ([]events.Event, error) { return decide.SignChange(s, actor, c) })
}

func (w *world) refuseChange(number int64) {
	c := decide.ChangeObjection{Change: number}
	_ = w.callFor(fact{"refused", strconv.FormatInt(number, 10), yes}, func(s *decide.State) ([]events.Event, error) { return decide.RefuseAsTold(s, c) })
}

// sweepChanges does what the service does on a timer. Its yes says only that the account is there.
func (w *world) sweepChanges() {
	for more := true; more; {
		more = w.call(func(s *decide.State) (string, []events.Event, error) {
			list := decide.SweepChanges(s)
			return strconv.FormatBool(len(list) > 0), list, nil
		}, func(reply) fact { return fact{"live", string(w.actor(admin)), yes} }).said == yes
	}
}

// waitOutChanges leaves changes unsigned for three days, in which the servers
// are stopped, since ticking through them would take longer than all the rest.
func (w *world) waitOutChanges() {
	t := w.model.terms
	t.twoOver, t.signed = 2*t.twoOver, w.oneIn(2)
	w.offerPolicy(t)
	w.enrol(pick(w, people...))
	w.setPrice(pick(w, products...))
	w.sweepChanges()
	for _, number := range slices.Sorted(maps.Keys(w.model.signing.waiting)) {
		if w.oneIn(3) {
			w.refuseChange(number)
		}
	}
	for _, pause := range []time.Duration{timeToRefuse - time.Minute, time.Minute} {
		for _, p := range w.processes {
			p.dead = true
		}
		w.skipped += pause
		w.sleep(pause)
		for slot := range w.processes {
			w.boot(slot)
		}
		w.sleep(time.Second)
		w.sweepChanges()
	}
	for number, c := range w.model.signing.waiting {
		if w.model.waitedOut(c) {
			violation("stuck: change %d has waited its time, and nobody refused it", number)
		}
	}
	w.compile(w.model.terms)
	w.beginStories()
	w.windDown()
}
