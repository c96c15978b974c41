package state

import (
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

type workName struct{ Agent, Work string }

// Work returns the standing of an agent's work. Any name has one.
func (a *Account) Work(agent, work string) projections.Work {
	return a.work[workName{agent, work}]
}

func (a *Account) applyToWork(agent, work string, event events.Event) {
	put(&a.journal, a.work, workName{agent, work}, a.Work(agent, work).Next(event))
}
