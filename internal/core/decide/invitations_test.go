package decide_test

import (
	"bytes"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/replay"
)

// invited is a world in which root has invited ana as an admin, a minute ago.
func invited(t *testing.T) (*world, func(secret string) ([]events.Event, error)) {
	w := newWorld(t)
	w.mustCommit(decide.Invite(w.state, actor("root"), decide.Invitation{Token: tokenOf("link", "ana", events.Admin)}))
	w.state.Now = w.state.Now.Add(time.Minute)
	return w, func(secret string) ([]events.Event, error) {
		return decide.Accept(w.state, decide.Acceptance{Invitation: string(actor("link")), Hash: tokenOf(secret, "", "").Hash})
	}
}

func TestAnInvitationIsAcceptedOnce(t *testing.T) {
	w, accept := invited(t)
	w.mustCommit(accept("ana's"))
	w.audit()
	_, err := decide.Authorize(w.state, actor("ana's"), decide.ToManage)
	require.NoError(t, err)
	_, err = accept("eve's")
	require.ErrorIs(t, err, decide.ErrInvitationVoid)
}

func TestAnInvitationOutlivesNeitherARestoreNorItsMakersToken(t *testing.T) {
	w, accept := invited(t)
	w.mustCommit(decide.DoubtEnd(w.state), nil)
	_, err := accept("ana's")
	require.ErrorIs(t, err, decide.ErrInvitationVoid)

	w, accept = invited(t)
	w.mustCommit(decide.IssueToken(w.state, actor("root"), tokenOf("fresh", "root", events.Admin)))
	w.mustCommit(decide.RevokeTokens(w.state, actor("fresh"), decide.TokenChoice{ID: string(actor("root"))}))
	_, err = accept("ana's")
	require.ErrorIs(t, err, decide.ErrInvitationVoid)
}

func TestAnInvitationActsInNoLogThatVerifies(t *testing.T) {
	w, _ := invited(t)
	honest := w.export
	w.mustCommit([]events.Event{events.TokenRevoked{ID: string(actor("lucy")), By: "ana"}}, nil)
	_, err := replay.Verify(replay.Lines(bytes.NewReader(w.export)), replay.Options{})
	w.export = honest
	require.ErrorContains(t, err, `"ana" has no live credential`)
}

func TestAnInvitationKeepsNobodyAnAdminForTheirWaitingPolicy(t *testing.T) {
	w := newWorld(t)
	install := func(by, rules string) {
		next, err := policy.Parse([]byte("operators: [lucy]\nceiling: 1\ntools: {wire: {}}\n" + rules))
		require.NoError(t, err)
		w.state.Offer(next)
		w.mustCommit(decide.SetPolicy(w.state, actor(by), decide.PolicyChange{Policy: next, Raise: true}))
	}
	install("root", "rules: [{name: all, effect: ask, signed: true}]")
	w.mustCommit(decide.IssueToken(w.state, actor("root"), tokenOf("max", "max", events.Admin)))
	install("max", "")
	w.state.Now = w.state.Now.Add(time.Hour)
	w.mustCommit(decide.Invite(w.state, actor("max"), decide.Invitation{Token: tokenOf("link", "max", events.Admin), Again: true}))
	w.mustCommit(decide.RevokeTokens(w.state, actor("root"), decide.TokenChoice{ID: string(actor("max"))}))
	w.state.Now = w.state.Now.Add(events.ChangeWait - time.Hour)
	require.IsType(t, events.ChangeDropped{}, decide.SweepChanges(w.state)[0])
}
