package service

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// maxStreams bounds an account's event streams. One credential may take half.
	maxStreams = 512
	// maxCatchingUp bounds a credential's streams that are behind, since each is a consumer on the broker with a buffer of its own.
	maxCatchingUp = 2
	// maxRecentBytes bounds the commits that are kept for streams.
	maxRecentBytes = 8 << 20
)

var (
	errStreams    = refusal.New(refusal.TooMany, "The account has %d event streams open, which is the limit. Close one.", maxStreams)
	errOwnStreams = refusal.New(refusal.TooMany, "This token has %d event streams open, which is the limit. Close one.", maxStreams/2)
)

// Event is an event as its readers share it. Nobody may change it.
type Event struct {
	client.Event
	// Encoded is all of it, as JSON.
	Encoded []byte
}

// sharedCommit encodes each of a commit's events once, for however many streams.
type sharedCommit struct {
	sequence uint64
	events   []sharedEvent
	size     int
}

type sharedEvent struct {
	agents  []string // that may see it
	present func() (*Event, error)
}

func shareCommit(s *decide.State, sequence uint64, at time.Time, list []events.Event) *sharedCommit {
	commit := &sharedCommit{sequence: sequence, events: make([]sharedEvent, len(list)), size: sizeOf(nil)}
	for i, event := range list {
		commit.size += sizeOf(event)
		commit.events[i] = sharedEvent{decide.AgentsOf(s, event), sync.OnceValues(func() (*Event, error) {
			data, err := json.Marshal(event, json.Deterministic(true))
			if err != nil {
				return nil, err
			}
			e := &Event{Event: client.Event{ID: fmt.Sprintf("%d.%d", sequence, i), Time: at, Type: event.Type(), Data: events.JSON(data)}}
			e.Encoded, err = json.Marshal(e.Event)
			return e, err
		})}
	}
	return commit
}

// sizeOf is about the length of an event's encoding.
func sizeOf(event events.Event) int {
	const usual = 1024
	switch e := event.(type) {
	case events.Proposed:
		return usual + len(e.Intent) + len(e.Arguments) + len(e.Pinned)
	case events.MandateProposed:
		return usual + len(e.Terms.When) + len(strings.Join(slices.Concat(e.Terms.Command, e.Terms.File), "")) + len(e.Terms.Purpose) + 128*len(e.Terms.Covers)
	case events.RecordSet:
		return usual + len(e.Value)
	case events.RecordFetched:
		return usual + len(e.Value)
	case events.PolicySet:
		return usual + len(e.Source)
	case events.Settled:
		return usual + len(e.Receipt)
	}
	return usual
}

// recent is the latest commits, straight from the loop, while any stream is open.
type recent struct {
	mu      sync.Mutex
	streams int
	// held counts them by credential.
	held map[string]int
	// commits is all of those after a sequence.
	after   uint64
	commits []*sharedCommit
	size    int
	// landed is the log's latest commit, and added the latest that is here. A busy loop tells of a commit late.
	landed, added uint64
	// grown is closed at the next commit.
	grown chan struct{}
}

// open takes one of the account's streams.
func (r *recent) open(credential string) (done func(), err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.held[credential] == maxStreams/2:
		return nil, errOwnStreams
	case r.streams == maxStreams:
		return nil, errStreams
	case r.held == nil:
		r.held = map[string]int{}
	}
	r.streams++
	r.held[credential]++
	return sync.OnceFunc(func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.streams--
		if r.held[credential]--; r.held[credential] == 0 {
			delete(r.held, credential)
		}
	}), nil
}

// land is a relay, so it runs before any caller can learn of the commit.
func (r *recent) land(_ events.Chain, commit *events.Commit, _ int, _ []*projections.Order) {
	if commit != nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		r.landed = commit.Sequence
	}
}

// add runs in the loop.
func (r *recent) add(s *decide.State, sequence uint64, list []events.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.added = max(r.added, sequence); r.streams == 0 {
		r.after, r.commits, r.size = sequence, nil, 0
		return
	}
	commit := shareCommit(s, sequence, s.Now, list)
	r.commits, r.size = append(r.commits, commit), r.size+commit.size
	for r.size > maxRecentBytes {
		r.after, r.size = r.commits[0].sequence, r.size-r.commits[0].size
		r.commits[0], r.commits = nil, r.commits[1:]
	}
	if r.grown != nil {
		close(r.grown)
		r.grown = nil
	}
}

// from returns the first kept commit from a sequence on, or else what tells of
// the next. Any up to missing are not kept, and must be read from the log first.
// The log is known to have reached latest.
func (r *recent) from(sequence, latest uint64) (missing uint64, commit *sharedCommit, grown <-chan struct{}) {
	r.mu.Lock()
	defer r.mu.Unlock()
	i, _ := slices.BinarySearchFunc(r.commits, sequence, func(c *sharedCommit, wanted uint64) int { return cmp.Compare(c.sequence, wanted) })
	if i < len(r.commits) {
		return r.after, r.commits[i], nil
	}
	if sequence <= latest && r.added >= r.landed {
		return r.after, &sharedCommit{sequence: latest}, nil // the log ends in strays
	}
	if r.grown == nil {
		r.grown = make(chan struct{})
	}
	return r.after, nil, r.grown
}
