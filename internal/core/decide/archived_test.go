package decide_test

import (
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/projections"
)

// memoryArchive is an archive in memory.
type memoryArchive struct {
	byKey map[[16]byte][]byte
	// stored is every value in turn, and nil once its name has a later one.
	stored [][]byte
	byName map[[16]byte]int
}

func (s *memoryArchive) Put(keys [][16]byte, value []byte) {
	if old, found := s.byName[keys[0]]; found {
		s.stored[old] = nil
	}
	s.byName[keys[0]], s.stored = len(s.stored), append(s.stored, value)
	for _, key := range keys {
		s.byKey[key] = value
	}
}

func (s *memoryArchive) Get(key [16]byte) []byte { return s.byKey[key] }

func (s *memoryArchive) From(place uint64) iter.Seq2[uint64, []byte] {
	return func(yield func(uint64, []byte) bool) {
		for i, value := range s.stored[place:] {
			if value != nil && !yield(place+uint64(i)+1, value) {
				return
			}
		}
	}
}

// archived follows the log as the most forgetful server would: after each
// commit it archives every closed order and restarts from a snapshot.
type archived struct {
	*state.Account
	memoryArchive *memoryArchive
	proposals     []events.Proposed
}

func (s *archived) fold(w *world, commit events.Commit) {
	if s.Account == nil {
		s.memoryArchive = &memoryArchive{byKey: map[[16]byte][]byte{}, byName: map[[16]byte]int{}}
		s.restore(w, nil)
	}
	w.must(s.Fold(commit))
	s.Trim(int(commit.Sequence % 2))
	snapshot, err := s.Snapshot()()
	w.must(err)
	s.restore(w, snapshot)
	for _, event := range commit.Events {
		if proposed, ok := event.(events.Proposed); ok {
			s.proposals = append(s.proposals, proposed)
		}
	}
}

func (s *archived) restore(w *world, snapshot []byte) {
	var err error
	s.Account, err = state.Restore(accountName, snapshot, s.memoryArchive)
	w.must(err)
}

// answers is all that the rules can ask of an account about some proposals.
func answers(a *state.Account, proposals []events.Proposed, now time.Time) []any {
	all := []any{a.Policy.Source, a.Totals, a.Paused, a.HadCost, a.Credentials(), len(a.Alarms()), maps.Collect(a.Records("products", ""))}
	for _, p := range proposals {
		all = append(all, a.OpenCount(p.Agent), a.Work(p.Agent, p.Work), a.Trust(p.Agent, p.Tool))
		for _, tally := range a.Tallies() {
			subject, _ := tally.SubjectOf(&p)
			all = append(all, tally.Totals(subject, now))
		}
		found := []*projections.Order{
			a.Order(p.Order), a.Repeated(state.IntentKeyOf(&p)), a.KeyHolder(&p), a.LastOverruled(state.IntentKeyOf(&p)), a.Latest(state.IntentKeyOf(&p)), a.LastSpotCheck(state.IntentKeyOf(&p)),
			a.LastConfirmed(&p), a.LastAdmitted(p.Pin), a.ConfirmedAt(p.Pin),
		}
		for _, o := range slices.Concat(found, a.Uncertain(state.IntentKeyOf(&p)), a.OpenAbout(&p), a.OpenIn(p.Agent, p.Work)) {
			if all = append(all, o != nil); o != nil {
				all = append(all, o.ID, o.Status, o.Digest, o.Cost, o.ClosedAt, o.DecidedBy, o.SupersededBy, o.Claim, o.Admission.Attempt, o.Attempts, o.FlaggedBy, o.Earned, o.Heard)
			}
		}
	}
	return all
}
