//go:build chaos

package chaos_test

import (
	"bytes"
	"encoding/base64"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/projections"
	"github.com/countersign-ledger/countersign/replay"
)

// settle waits, with the faults and the load over, until every order has closed
// but for drafts and those that only an operator can resolve.
func (l *load) settle(t *testing.T) {
	l.awaitFlow(t)
	await(t, "every order has settled", func() bool {
		for _, filter := range []client.OrderFilter{{Status: "APPROVED"}, {Status: "SENDING"}, {Status: "UNKNOWN", Tool: "keyed"}} {
			page, err := l.admins[0].Orders(t.Context(), filter)
			if err != nil || slices.ContainsFunc(page.Orders, func(o client.Order) bool { return !o.Revoked || o.Status == events.StatusSending }) {
				return false
			}
		}
		return true
	})
}

// judge stops the site, and holds the log at source to what the witnesses saw.
func (l *load) judge(t *testing.T, source server.Config) {
	l.scribes.check(t)
	for _, m := range slices.Concat(l.executors, l.servers) {
		assert.True(t, m.Running(), "%s ended by itself", m.Log)
		m.Kill()
	}
	var export bytes.Buffer
	_, err := server.Export(t.Context(), source, account, &export)
	require.NoError(t, err)
	key, err := base64.StdEncoding.DecodeString(l.publicKey)
	require.NoError(t, err)
	report, err := replay.Verify(replay.Lines(bytes.NewReader(export.Bytes())), replay.Options{PublicKey: key})
	require.NoError(t, err)
	assert.Zero(t, report.Strays)
	t.Logf("log: %d commits, %d orders and %d admissions verify", report.Commits, report.Orders, report.Admissions)

	rebuilt, err := replay.Rebuild(account, key, replay.Lines(bytes.NewReader(export.Bytes())))
	require.NoError(t, err)
	history := readHistory(t, export.Bytes())
	l.checkTold(t, rebuilt.Account, history)
	l.checkPurchases(t, rebuilt.Account, history)
	l.checkAdmitted(t, history)
	l.checkCeiling(t)
}

// admission is leave for one request.
type admission struct {
	from, until time.Time
	// spent is set once a request has used it, or its executor said that none did.
	spent bool
}

// orderHistory is what the log says happened to an order.
type orderHistory struct {
	approved, revoked bool
	admissions        []*admission
}

func readHistory(t *testing.T, export []byte) map[string]*orderHistory {
	history, chain := map[string]*orderHistory{}, events.Chain{Account: account}
	for message, err := range replay.Lines(bytes.NewReader(export)) {
		require.NoError(t, err)
		commit, err := chain.Read(message)
		require.NoError(t, err)
		for _, event := range commit.Events {
			switch e := event.(type) {
			case events.Proposed:
				history[e.Order] = &orderHistory{}
			case events.Approved:
				history[e.Order].approved = true
			case events.Revoked:
				history[e.Order].revoked = true
			case events.Admitted:
				history[e.Order].admissions = append(history[e.Order].admissions, &admission{from: commit.Time, until: e.LeaseEndsAt})
			case events.NothingSent:
				history[e.Order].admissions[e.Admission-1].spent = true
			}
		}
	}
	return history
}

// checkTold finds every answer that a caller got still true.
func (l *load) checkTold(t *testing.T, state *projections.Account, history map[string]*orderHistory) {
	for _, told := range l.told {
		order := state.Orders[told.ID]
		require.NotNil(t, order, "acknowledged order %s is lost", told.ID)
		assert.Equal(t, told.Digest, order.Digest)
		assert.True(t, told.Basis == "" || history[told.ID].approved, "the approval of %s is lost", told.ID)
		assert.True(t, !told.Revoked || history[told.ID].revoked, "the revocation of %s is lost", told.ID)
		if !told.Status.Open() {
			assert.Equal(t, told.Status, order.Status, told.ID)
			assert.Equal(t, told.Status == events.StatusConfirmed, l.receiver.has(told.ID), "%s was said to be %s", told.ID, told.Status)
		}
	}
	t.Logf("callers: %d acknowledged answers about orders", len(l.told))
}

func (l *load) checkPurchases(t *testing.T, state *projections.Account, history map[string]*orderHistory) {
	bought, repeats, unknown := map[string]bool{}, 0, 0
	for _, d := range l.receiver.all() {
		if !d.bought {
			repeats++
			continue
		}
		assert.False(t, bought[d.Purchase], "purchase %s was bought twice", d.Purchase)
		bought[d.Purchase] = true
		require.NotNil(t, state.Orders[d.order], "the receiver has %s, which the log lacks", d.order)
		assert.EqualValues(t, d.Cents, state.Orders[d.order].Amount)
	}
	for id := range history {
		if status := state.Orders[id].Status; status == events.StatusUnknown {
			unknown++
		} else {
			assert.Equal(t, status == events.StatusConfirmed, l.receiver.has(id), "%s is %s", id, status)
		}
	}
	t.Logf("receiver: %d purchases and %d recognised resends; %d orders wait for an operator as UNKNOWN", len(bought), repeats, unknown)
}

// checkAdmitted gives each request an earlier admission of its own.
func (l *load) checkAdmitted(t *testing.T, history map[string]*orderHistory) {
	late := 0
	for _, d := range l.receiver.all() {
		var used *admission
		for _, a := range history[d.order].admissions {
			if !a.spent && !a.from.After(d.at) {
				used = a
			}
		}
		require.NotNil(t, used, "a request for %s had no admission", d.order)
		if used.spent = true; d.at.After(used.until) {
			late++
		}
	}
	t.Logf("receiver: %d requests, each with its own admission; %d arrived after the lease", len(l.receiver.all()), late)
}

// checkCeiling holds the receiver's running total to the highest ceiling asked for by then.
func (l *load) checkCeiling(t *testing.T) {
	total, raises := 0, l.raises
	for _, d := range l.receiver.all() {
		for len(raises) > 1 && raises[1].at.Before(d.at) {
			raises = raises[1:]
		}
		if d.bought {
			total += d.Cents
		}
		require.LessOrEqual(t, total, raises[0].cents, "order %s passed the ceiling", d.order)
	}
	t.Logf("ceiling: %d of %d cents bought, and %d approvals refused at it", total, raises[0].cents, l.overBudget)
}
