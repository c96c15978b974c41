package ledger

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

// processors bounds the judging that callers do outside the loop, so that the
// loop and the broker always find a processor free.
type processors struct {
	free chan struct{}
	// senders lets each sender wait for one processor at a time, so that all take turns.
	senders sync.Map // Sender.ID → chan struct{}
}

func newProcessors() *processors {
	return &processors{free: make(chan struct{}, max(1, runtime.NumCPU()/2))}
}

// run does a piece of a request's work when its turn comes.
func (p *processors) run(r *request, piece func()) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic while judging: %v\n%s", fault, debug.Stack())
		}
	}()
	if r.ctx.Err() != nil {
		return errAbandoned
	}
	if !r.Urgent {
		own, _ := p.senders.LoadOrStore(r.sender.ID, make(chan struct{}, 1))
		for _, slots := range [...]chan struct{}{own.(chan struct{}), p.free} {
			if !concurrent.Send(r.ctx, slots, struct{}{}) {
				return errAbandoned
			}
			defer func() { <-slots }()
		}
	}
	piece()
	return nil
}
