package simulation

import (
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// restoreAndGoOn loses the end of a log that is at rest, and has agents and
// people go on as if they had not noticed. The receivers forget nothing.
func (w *world) restoreAndGoOn(opened uint64) {
	w.count("change: restore")
	for _, p := range w.processes {
		w.kill(p) // the broker keeps out any that runs on, which has tests of its own
	}
	lost := w.model
	w.restoreTo(opened + w.random.Uint64N(w.log.last()-opened))
	w.sleep(5 * time.Second)
	for _, name := range slices.Concat(agents, people) {
		w.issue(name)
	}
	w.install(w.staff.terms)
	w.setPaused(false)
	w.faults = w.chooseFaults()
	for _, s := range w.stories {
		if w.oneIn(3) && w.model.mayRepeat(s.wish) {
			w.spawn(nil, func() { s.repeat(lost) })
		}
	}
	if w.sleep(w.upTo(40 * time.Second)); w.oneIn(2) {
		w.reconcile()
	}
	w.beginStories()
	w.windDown()
}

// restoreTo cuts the log after a sequence, and marks it as a restore does.
func (w *world) restoreTo(sequence uint64) {
	w.log = w.log[:sequence:sequence]
	w.ordersLost += len(w.model.orders)
	w.model = w.model.restored(w.log)
	w.ordersLost -= len(w.model.orders)
	header := events.Header{Account: account, Sequence: sequence + 1, ID: w.newName("restore"), Time: w.now().Truncate(time.Millisecond)}
	for _, e := range w.log {
		if e.err == nil {
			header.Previous = events.Hash(e.Data)
		}
	}
	var batch events.Batch
	must(batch.Add(events.Restored{BackupAt: w.model.time}))
	w.keep(w.decode(must(batch.Seal(header, signingKey(len(w.end().Retired))))))
}

// repeat asks for the wish again. Now and then the admin imports what it bought before or after that.
func (s *story) repeat(lost *model) {
	s.sleep(s.upTo(10 * time.Second))
	var bought *order
	if s.order != nil && !s.tool.attaches && s.model.lostSends[s.order.ID] && s.receivers.bought[s.order.ID] && lost.byID[s.order.ID].wish == s.wish {
		bought = lost.byID[s.order.ID]
	}
	if bought != nil && s.oneIn(4) {
		s.importSent(bought.id)
	}
	if !s.propose() {
		return
	}
	if bought != nil && s.oneIn(4) {
		s.importSent(bought.id)
	}
	s.follow()
}

func (s *story) importSent(id string) {
	s.count("reached: a lost purchase is imported")
	s.importRow(decide.ImportRow{ID: id, Status: "sent"})
}

func (w *world) reconcile() {
	w.model.ask(reconciling{})
	_ = w.callFor(fact{"reconciled", "", yes}, func(s *decide.State) ([]events.Event, error) { return decide.ResumeReconciled(s, w.actor(admin)) })
}
