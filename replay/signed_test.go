package replay_test

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/dev/passkeytest"
	"github.com/countersign-ledger/countersign/replay"
)

const signedPolicy = `ceiling: 25.00
operators: [lucy, omar]
observe: {until: 2030-01-02T00:00:00Z}
notify: [{slack: "${HOOK}"}]
tools: {pay: {cost: {price: args.amount}}, buy: {cost: {price_minor: 'record("products", "vanilla").price_cents'}}}
rules:
  - {name: large, effect: ask, over: 2.00, approvers: 2, signed: true}
  - {name: never, effect: deny, over: 20.00}
`

// signing is a log in which lucy and omar each had a passkey before a rule was signed.
func signing(t *testing.T) *writer {
	w := newWriter(t)
	set := w.policy(signedPolicy)
	set.Raised = []string{"starts observing"}
	w.commit(passkey("lucy-key", "lucy"), passkey("omar-key", "omar"), set)
	return w
}

func passkey(id, name string) events.TokenIssued {
	key, issued := passkeytest.Named(id), token(id, events.Operator)
	issued.Name, issued.By, issued.Passkey, issued.Identity = name, name, new(key.Public(name)), events.Identity{Provider: events.PasskeyProvider, Subject: key.ID}
	return issued
}

func (w *writer) assertion(key, about, id, digest string) *events.Assertion {
	return new(passkeytest.Named(key).Sign(events.Statement{About: about, Account: "shop", ID: id, Digest: digest, ExpiresAt: w.now.Add(time.Hour)}))
}

func (w *writer) signedBy(p events.Proposed, by, key string) events.Approved {
	approval := w.approval(p, by)
	approval.Credential, approval.Assertion = key, w.assertion(key, "order", p.Order, p.Digest)
	return approval
}

// secondIs has lucy sign a large order, and reserves it with another approval.
func (w *writer) secondIs(second func(events.Proposed) events.Approved) {
	p := w.propose("pay", `{"amount":9}`)
	w.commit(p, w.signedBy(p, "lucy", "lucy-key"), second(p), reserved(p))
}

func (w *writer) omarsAltered(alter func(*events.Approved)) {
	w.secondIs(func(p events.Proposed) events.Approved {
		approval := w.signedBy(p, "omar", "omar-key")
		alter(&approval)
		return approval
	})
}

func (w *writer) newKey() events.ChangeProposed {
	issued := passkey("new-key", "omar")
	change := events.ChangeProposed{Change: 1, Kind: events.ChangeOfPasskey, Digest: events.PasskeyDigest("omar", *issued.Passkey), By: "omar", Passkey: issued.ID}
	w.commit(issued, change)
	return change
}

func (w *writer) signsFor(c events.ChangeProposed, by string) events.Event {
	return events.ChangeSigned{Change: c.Change, By: by, Credential: by + "-key", Assertion: *w.assertion(by+"-key", "change", strconv.FormatInt(c.Change, 10), c.Digest)}
}

func (w *writer) edited(old, replacement string) events.PolicySet {
	require.Contains(w.t, signedPolicy, old)
	return w.policy(strings.Replace(signedPolicy, old, replacement, 1))
}

func proposing(set events.PolicySet) events.ChangeProposed {
	return events.ChangeProposed{Change: 1, Kind: events.ChangeOfPolicy, Digest: events.Hash([]byte(set.Source)), By: set.By, Source: set.Source}
}

var accepted = events.ChangeAccepted{Change: 1}

func TestSignedApprovalsAndChangesAreChecked(t *testing.T) {
	const unsigned, weakens, tooSoon = "counting only those that are signed", "it may weaken a signed rule", "it has waited only since"
	withNewKey := func(w *writer) {
		w.secondIs(func(p events.Proposed) events.Approved { return w.signedBy(p, "omar", "new-key") })
	}
	for name, c := range map[string]struct {
		fault string
		write func(*writer)
	}{
		"two signatures":    {"", func(w *writer) { w.omarsAltered(func(*events.Approved) {}) }},
		"one is not signed": {unsigned, func(w *writer) { w.omarsAltered(func(a *events.Approved) { a.Assertion = nil }) }},
		"a token signs":     {"its credential is no passkey", func(w *writer) { w.omarsAltered(func(a *events.Approved) { a.Credential = "omar" }) }},
		"a longer approval": {"does not expire when its signature says", func(w *writer) { w.omarsAltered(func(a *events.Approved) { a.ExpiresAt = a.ExpiresAt.Add(time.Hour) }) }},
		"another's signature": {"not the passkey's", func(w *writer) {
			w.omarsAltered(func(a *events.Approved) { a.Assertion = w.assertion("lucy-key", "order", a.Order, a.Digest) })
		}},
		"another order's": {"made for another order", func(w *writer) {
			w.omarsAltered(func(a *events.Approved) { a.Assertion = w.assertion("omar-key", "order", "other", a.Digest) })
		}},
		"one from before a restore": {"made for another change", func(w *writer) {
			change := w.newKey()
			w.commit(events.Restored{}, w.signsFor(change, "lucy"))
		}},
		"one that has expired": {"not within the day", func(w *writer) {
			signed := w.signsFor(w.newKey(), "lucy")
			w.now = w.now.Add(time.Hour)
			w.commit(signed)
		}},
		"observing": {"a rule wants signatures", func(w *writer) { w.observed(w.propose("pay", `{"amount":9}`), "ask", 0) }},
		"a lowered price": {unsigned, func(w *writer) {
			p := w.propose("buy", `{}`)
			p.Amount = 1
			p.Digest, _ = p.Effect.Digest()
			w.commit(product(`{"price_cents":1}`))
			w.approved(w.named(p), "lucy")
		}},
		"a record's accepted value is written": {"not a kind of record", func(w *writer) {
			w.commit(events.RecordDeleted{Kind: "/accepted/products", Name: "vanilla", By: "root"})
		}},

		"one key under two names": {"enrolled before", func(w *writer) {
			twice := passkey("lucy-key", "omar")
			twice.ID, twice.Identity.Subject = "other", "other"
			w.commit(twice)
		}},
		"a key enrolled by another": {"not enrolled by", func(w *writer) {
			issued := passkey("new-key", "omar")
			issued.Passkey.EnrolledWith = "lucy"
			w.commit(issued)
		}},
		"a new key at once": {"does not count", func(w *writer) { w.newKey(); withNewKey(w) }},
		"a new key that both signed for": {"", func(w *writer) {
			change := w.newKey()
			w.commit(w.signsFor(change, "lucy"), events.ChangeRefused{Change: 1}, w.signsFor(change, "omar"), accepted)
			withNewKey(w)
		}},
		"a new key that one signed for twice": {tooSoon, func(w *writer) {
			change := w.newKey()
			w.commit(w.signsFor(change, "lucy"), w.signsFor(change, "lucy"), accepted)
		}},
		"a signature by a key since revoked": {tooSoon, func(w *writer) {
			change := w.newKey()
			w.commit(w.signsFor(change, "lucy"), w.signsFor(change, "omar"), events.TokenRevoked{ID: "lucy-key", By: "root"}, accepted)
		}},
		"a new key that waited": {"", func(w *writer) { w.newKey(); w.now = w.now.Add(72 * time.Hour); w.commit(accepted); withNewKey(w) }},
		"a moment too soon":     {tooSoon, func(w *writer) { w.newKey(); w.now = w.now.Add(72*time.Hour - time.Second); w.commit(accepted) }},
		"across a restore":      {tooSoon, func(w *writer) { w.newKey(); w.now = w.now.Add(72 * time.Hour); w.commit(events.Restored{}, accepted) }},
		"after a refusal": {"it was refused", func(w *writer) {
			w.newKey()
			w.now = w.now.Add(72 * time.Hour)
			w.commit(events.ChangeRefused{Change: 1}, accepted)
		}},
		"another digest": {"its digest is not that", func(w *writer) {
			change := proposing(w.edited("2.00", "3.00"))
			change.Digest = events.Hash([]byte(signedPolicy))
			w.commit(change)
		}},

		"a stricter policy": {"", func(w *writer) { w.commit(w.edited("over: 2.00, approvers: 2", "over: 1.00, approvers: 3")) }},
		"signed dropped":    {"declares 0", func(w *writer) { w.commit(w.edited(", signed: true", "")) }},
		"a declared raise":  {weakens, func(w *writer) { set := w.edited("25.00", "26.00"); set.Raised = []string{"ceiling"}; w.commit(set) }},
		"another cost":      {weakens, func(w *writer) { w.commit(w.edited("price: args.amount", "price: 1")) }},
		"another tool":      {weakens, func(w *writer) { w.commit(w.edited("{pay:", "{wire: {}, pay:")) }},
		"no channel":        {weakens, func(w *writer) { w.commit(w.edited(`[{slack: "${HOOK}"}]`, "[]")) }},
		"a webhook that sends a secret": {weakens, func(w *writer) {
			w.commit(w.edited(`}"}]`, `}"}, {webhook: "https://a.example/${BANK}", secret: "${HOOK}"}]`))
		}},
		"a denial in its place": {weakens, func(w *writer) { w.commit(w.edited("ask, over: 2.00, approvers: 2, signed: true", "deny, over: 2.00")) }},
		"limits that hide it":   {"not those that its source states", func(w *writer) { set := w.edited("25.00", "24.00"); set.Limits.Signed = nil; w.commit(set) }},
		"a policy that waited": {"", func(w *writer) {
			set := w.edited("{pay:", "{wire: {}, pay:")
			w.commit(proposing(set))
			w.now = w.now.Add(72 * time.Hour)
			w.commit(accepted, set)
		}},
		"a policy that is accepted and kept back": {"is not followed by its policy", func(w *writer) {
			w.commit(proposing(w.edited("{pay:", "{wire: {}, pay:")))
			w.now = w.now.Add(72 * time.Hour)
			w.commit(accepted)
		}},
		"another than waited": {weakens, func(w *writer) {
			w.commit(proposing(events.PolicySet{Source: signedPolicy + "\n", By: "root"}))
			w.now = w.now.Add(72 * time.Hour)
			w.commit(accepted, w.edited("{pay:", "{wire: {}, pay:"))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			w := signing(t)
			if c.write(w); c.fault != "" {
				assert.Contains(t, faultIn(t, w.export, replay.Options{}).Reason, c.fault)
				return
			}
			_, err := verify(w.export, replay.Options{})
			assert.NoError(t, err)
		})
	}
}

func TestOnlyTrustedPasskeysMayHaveSigned(t *testing.T) {
	trusting := func(names ...string) (options replay.Options) {
		for i := 0; i < len(names); i += 2 {
			options.Passkeys = append(options.Passkeys, replay.TrustedPasskey{Name: names[i], Fingerprint: passkeytest.Named(names[i+1]).Public("").Fingerprint()})
		}
		return options
	}
	both := trusting("lucy", "lucy-key", "omar", "omar-key")
	w := signing(t)
	w.omarsAltered(func(*events.Approved) {})
	w.newKey()
	report, err := verify(w.export, both)
	require.NoError(t, err, "a key that never counted is no fault")
	assert.Equal(t, []any{2, "enrolment", 1, ""}, []any{report.SignedApprovals, report.Passkeys[0].Counts, report.Passkeys[0].Signatures, report.Passkeys[2].Counts})
	assert.Contains(t, faultIn(t, w.export, trusting("omar", "lucy-key", "lucy", "omar-key")).Reason, "not among the trusted")

	w.now = w.now.Add(72 * time.Hour)
	w.commit(accepted)
	assert.Contains(t, faultIn(t, w.export, both).Reason, "not among the trusted")
}
