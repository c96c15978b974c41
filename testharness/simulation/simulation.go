// Package simulation runs the real rules, commit loop and executor, in up to
// three processes, over a simulated log, clocks and receivers, and has a naive
// model of the rules judge what receivers saw and callers were told.
//
// Everything that waits is a coroutine of one scheduler, and all chance comes
// from one seed, so a seed always gives the same run. The simulation stands in
// for the broker, the HTTP client and the API, and so tests none of those. It
// stands in for the store of private values too, and uses no snapshots.
package simulation

import (
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"hash"
	"io"
	"math/rand/v2"
	"time"
)

const (
	// storiesPerRun keeps a history short enough to read when it fails.
	storiesPerRun = 200
	// calmFor outlasts every story, lease and question, and the longest backoff.
	calmFor = 6 * time.Minute
)

// epoch is just before midnight, so that daily budgets turn over in every run.
var epoch = time.Date(2030, 1, 1, 23, 59, 30, 0, time.UTC)

// publicKey is the log's first.
var publicKey = signingKey(0).Public().(ed25519.PublicKey)

// Result describes one run.
type Result struct {
	Orders int
	// Reached counts each fault, hold, refusal and outcome, as "group: name".
	Reached map[string]int
	// Trace is a hash of every message, request and answer, with its time.
	Trace [sha256.Size]byte
}

// world is one account, and everything around it.
type world struct {
	scheduler
	random    *rand.Rand
	faults    faults
	log       store
	model     *model
	receivers receivers
	staff     staff
	vault     vault
	processes []*process
	stories   []*story
	names     int
	// signs is set in a run whose people have passkeys.
	signs bool
	// ordersLost counts those that a restore took out of the model.
	ordersLost int

	reached map[string]int
	hash    hash.Hash
	trace   io.Writer
}

// Run simulates one account through about 200 orders, and writes what happens
// to trace, which may be nil. The error is the first violation, with the seed.
func Run(seed uint64, trace io.Writer) (result Result, err error) {
	w := newWorld(seed, trace)
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("seed %d, at %s: %v", seed, w.elapsed, fault)
		}
		w.stopAll()
		result = Result{Orders: len(w.model.orders) + w.ordersLost, Reached: w.reached, Trace: [sha256.Size]byte(w.hash.Sum(nil))}
	}()
	w.spawn(nil, w.direct)
	w.run()
	return result, nil
}

func newWorld(seed uint64, trace io.Writer) *world {
	w := &world{random: rand.New(rand.NewPCG(seed, 0)), reached: map[string]int{}, hash: sha256.New(), receivers: newReceivers(), vault: vault{}}
	if w.trace = w.hash; trace != nil {
		w.trace = io.MultiWriter(w.hash, trace)
	}
	w.model = newModel(w.receivers.bought)
	w.mayStep, w.signs = w.disturb, seed%signingRuns == 1
	return w
}

// direct is the plot of every run.
func (w *world) direct() {
	w.processes = make([]*process, 1+w.random.IntN(3))
	for slot := range w.processes {
		w.boot(slot)
	}
	w.sleep(time.Second)
	if w.openAccount(); w.signs {
		w.beginSigning()
	}
	opened := w.log.last()
	w.faults = w.chooseFaults()
	for begun := 0; begun < storiesPerRun; {
		begun += w.beginStories()
		if w.changeSomething(); w.oneIn(40) {
			w.rotateKey()
		}
		w.sleep(w.upTo(8 * time.Second))
	}
	if w.windDown(); w.signs && w.oneIn(2) {
		w.waitOutChanges()
	}
	if w.oneIn(3) {
		w.restoreAndGoOn(opened)
	}
	w.finished = true
}

// windDown lets the stories end, and judges where they have left things.
func (w *world) windDown() {
	w.sleep(w.upTo(30 * time.Second))
	w.calm()
	w.sleep(calmFor)
	w.finalChecks()
}

// violation ends the run.
func violation(format string, args ...any) { panic(fmt.Sprintf(format, args...)) }

func must[T any](value T, err error) T {
	if err != nil {
		violation("unexpected error: %v", err)
	}
	return value
}

func (w *world) note(format string, args ...any) {
	fmt.Fprintf(w.trace, "%s "+format+"\n", append([]any{w.elapsed}, args...)...)
}

func (w *world) count(what string) { w.reached[what]++ }

func (w *world) oneIn(n int) bool { return w.random.IntN(n) == 0 }

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.random.Int64N(int64(d))) }

func pick[T any](w *world, from ...T) T { return from[w.random.IntN(len(from))] }

func (w *world) newName(prefix string) string {
	w.names++
	return fmt.Sprintf("%s-%d", prefix, w.names)
}
