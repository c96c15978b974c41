package service

import (
	"sync"

	"github.com/countersign-ledger/countersign/internal/concurrent"
	"github.com/countersign-ledger/countersign/internal/core/decide"
)

// waiters are the requests that wait on each order or mandate.
type waiters struct {
	mu   sync.Mutex
	byID map[string]map[chan struct{}]func(*decide.State)
}

// add takes a look, which may be nil. It runs in the loop just before each waking.
func (w *waiters) add(id string, look func(*decide.State)) (woken <-chan struct{}, stop func()) {
	signal := make(chan struct{}, 1)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byID == nil {
		w.byID = map[string]map[chan struct{}]func(*decide.State){}
	}
	if w.byID[id] == nil {
		w.byID[id] = map[chan struct{}]func(*decide.State){}
	}
	w.byID[id][signal] = look
	return signal, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(w.byID[id], signal); len(w.byID[id]) == 0 {
			delete(w.byID, id)
		}
	}
}

func (w *waiters) wake(s *decide.State, id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for signal, look := range w.byID[id] {
		if look != nil {
			look(s)
		}
		concurrent.Offer(signal, struct{}{})
	}
}
