package decide

import (
	"sync"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/policy"
)

// maxGlimpsedBytes bounds the records kept, which are all dropped when it is reached.
const maxGlimpsedBytes = 4 << 20

// Glimpse is the records that proposals have lately read, as they were then.
// Nothing is decided on its word. It is safe for concurrent use.
type Glimpse struct {
	mu      sync.RWMutex
	records map[[2]string]events.JSON // by kind and name
	bytes   int
}

func (g *Glimpse) record(kind, name string) (events.JSON, bool) {
	g.mu.RLock()
	defer g.mu.RUnlock()
	value := g.records[[2]string{kind, name}]
	return value, value != ""
}

func (g *Glimpse) learn(reads []recordRead) {
	const entryBytes = 100
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, read := range reads {
		if g.bytes += entryBytes + len(read.kind) + len(read.name) + len(read.value); g.records == nil || g.bytes > maxGlimpsedBytes {
			g.records, g.bytes = map[[2]string]events.JSON{}, 0
		}
		g.records[[2]string{read.kind, read.name}] = read.value
	}
}

// Foresee prepares and judges an intent before its turn, if that is quick, so
// that the loop need not. The result is used only if all that it rests on is
// then just the same.
func (i *Intent) Foresee(rules *policy.Policy, glimpse *Glimpse) {
	if brief := (&policy.Meter{Brief: true}); !rules.ReadsClock && brief.Allows(i.Arguments) {
		i.glimpse = glimpse
		if ahead := i.prepare(rules, glimpse.record, time.Time{}, brief); !brief.Stopped() {
			i.foreseen = ahead
		}
	}
}

// prepared is what today's policy and records make of an intent.
func (i Intent) prepared(s *State) (*preparation, error) {
	if i.foreseen != nil && i.foreseen.holds(s, s.meter()) {
		return i.foreseen, i.foreseen.err
	}
	today := s.judge(subject{intent: i.Intent}, i.Arguments, i.prepare)
	if i.glimpse != nil {
		i.glimpse.learn(today.records)
	}
	return today, today.err
}

func (i Intent) prepare(rules *policy.Policy, records policy.Records, now time.Time, meter *policy.Meter) *preparation {
	p := prepare(rules, i.Intent, records, now, meter)
	if p.err == nil {
		p.description = rules.Describe(p.Proposal, p.noting(records))
	}
	return p
}
