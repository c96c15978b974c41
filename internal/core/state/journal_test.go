package state

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/events"
)

// anyEvent draws from so few names that events collide, and many make no sense.
var anyEvent = rapid.Custom(func(t *rapid.T) events.Event {
	names := rapid.SampledFrom([]string{"a", "b", "c"})
	id, name, n := names.Draw(t, "id"), names.Draw(t, "name"), rapid.IntRange(0, 3).Draw(t, "n")
	amount, value := events.Amount(n), events.JSON(`"`+name+`"`)
	proposed := events.Proposed{Order: id, Agent: name, Intent: value, Key: value, Effect: events.Effect{Amount: amount}}
	return rapid.SampledFrom([]events.Event{
		proposed, proposed, proposed,
		events.Approved{Order: id, By: name, Policy: n}, events.Reserved{Order: id, Amount: amount},
		events.Released{Order: id, Amount: amount}, events.Spent{Order: id, Amount: amount},
		events.Declined{Order: id}, events.Expired{Order: id}, events.Revoked{Order: id, By: name},
		events.Superseded{Order: id, Replacement: name}, events.Admitted{Order: id, Admission: n},
		events.NothingSent{Order: id}, events.Uncertain{Order: id}, events.Contradicted{Order: id},
		events.Settled{Order: id, Outcome: events.Outcome{Status: events.StatusConfirmed}},
		events.PolicySet{Version: n}, events.Paused{}, events.Resumed{},
		events.RecordSet{Name: id, Value: value}, events.RecordDeleted{Name: id},
		events.TokenIssued{ID: id, Hash: name}, events.TokenRevoked{ID: id},
		events.WorkLeased{Work: id, Generation: int64(n)}, events.WorkCancelled{Work: id, By: name},
	}).Draw(t, "event")
})

// history is an account beside the commits that should still stand in it.
type history struct {
	account *Account
	commits []events.Commit
	marks   []Mark // before each commit that is not kept yet
}

func (h *history) apply(t *rapid.T) {
	commit := events.Commit{Events: rapid.SliceOfN(anyEvent, 1, 3).Draw(t, "events")}
	commit.Time = time.Unix(int64(len(h.commits)), 0)
	mark := h.account.Mark()
	if h.account.Apply(commit.Time, commit.Events...) != nil {
		h.account.Undo(mark)
		return
	}
	h.commits, h.marks = append(h.commits, commit), append(h.marks, mark)
}

func (h *history) undo(t *rapid.T) {
	if len(h.marks) == 0 {
		t.Skip("nothing to undo")
	}
	to := rapid.IntRange(0, len(h.marks)-1).Draw(t, "mark")
	h.account.Undo(h.marks[to])
	h.commits, h.marks = h.commits[:len(h.commits)-len(h.marks)+to], h.marks[:to]
}

func (h *history) keep(*rapid.T) {
	h.account.Keep()
	h.marks = nil
}

func (h *history) check(t *rapid.T) {
	want := NewAccount("shop")
	for _, commit := range h.commits {
		require.NoError(t, want.Fold(commit))
	}
	got := *h.account
	got.journal, want.journal = journal{}, journal{}
	require.Equal(t, *want, got)
}

func TestApplyUndoAndKeepLeaveWhatFoldingWould(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := &history{account: NewAccount("shop")}
		t.Repeat(map[string]func(*rapid.T){"apply": h.apply, "apply more": h.apply, "undo": h.undo, "keep": h.keep, "": h.check})
	})
}
