//go:build chaos

package chaos_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/anishathalye/porcupine"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

const (
	scribeCount = 3
	scribePause = 200 * time.Millisecond
	// marksARecord bounds the unknown outcomes that Porcupine must order at once.
	marksARecord = 48
)

// marks is a record's fields, a bit for each.
type marks uint64

// markModel is a record to which each write adds a field of its own, and is
// answered with the whole. An operation with no output has an unknown outcome,
// and one that adds nothing is a read.
var markModel = porcupine.Model{
	Init: func() any { return marks(0) },
	Step: func(state, input, output any) (bool, any) {
		next := state.(marks) | input.(marks)
		return output == nil || output == next, next
	},
}

// scribes patch records concurrently, and keep each record's history.
type scribes struct {
	t       *testing.T
	clients []*client.Client
	began   time.Time
	next    atomic.Int64

	mu        sync.Mutex
	histories [][]porcupine.Operation
}

func newScribes(t *testing.T, s *site) *scribes {
	most := int(stormLength()/scribePause) * scribeCount
	w := &scribes{t: t, clients: s.admins, began: time.Now(), histories: make([][]porcupine.Operation, most/marksARecord+1)}
	for record := range w.histories {
		_, err := s.admins[0].PutRecord(t.Context(), "marks", client.Record{Name: fmt.Sprint(record), Value: "{}"})
		require.NoError(t, err)
	}
	return w
}

func (w *scribes) now() int64 { return int64(time.Since(w.began)) }

func (w *scribes) write(ctx context.Context) {
	number := int(w.next.Add(1) - 1)
	record, field := number/marksARecord, number%marksARecord
	if record >= len(w.histories) {
		return
	}
	operation := porcupine.Operation{Input: marks(1) << field, Call: w.now(), Return: math.MaxInt64}
	answer, err := ask(ctx, w.clients, func(ctx context.Context, c *client.Client) (client.Record, error) {
		return c.PatchRecord(ctx, "marks", client.Record{Name: fmt.Sprint(record), Value: events.JSON(fmt.Sprintf(`{"%d":true}`, field))})
	})
	if changedNothing(err) {
		return // so the check fails if its field ever shows
	}
	if err == nil {
		operation.Output, operation.Return = w.marksOf(answer), w.now()
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.histories[record] = append(w.histories[record], operation)
}

func changedNothing(err error) bool {
	if network, ok := errors.AsType[*net.OpError](err); ok && network.Op == "dial" {
		return true
	}
	return errors.As(err, new(*client.Problem)) && !errors.Is(err, client.ErrCommitUnknown)
}

func (w *scribes) marksOf(record client.Record) (all marks) {
	var fields map[int]bool
	assert.NoError(w.t, json.Unmarshal([]byte(record.Value), &fields))
	for field := range fields {
		all |= 1 << field
	}
	return all
}

// check ends each history with a read, which must show every acknowledged write.
func (w *scribes) check(t *testing.T) {
	var answered, unknown int
	for record, history := range w.histories {
		for _, operation := range history {
			if operation.Output == nil {
				unknown++
			} else {
				answered++
			}
		}
		read := porcupine.Operation{Input: marks(0), Call: w.now()}
		final, err := anyOf(w.clients).Record(t.Context(), "marks", fmt.Sprint(record))
		require.NoError(t, err)
		read.Output, read.Return = w.marksOf(final), w.now()
		history = append(history, read)
		assert.Equal(t, porcupine.Ok, porcupine.CheckOperationsTimeout(markModel, history, patience), "record %d: %v", record, history)
	}
	assert.Positive(t, answered)
	t.Logf("Porcupine: %d acknowledged writes and %d of unknown outcome", answered, unknown)
}

func TestTheModelTellsALostWriteFromAnUnknownOne(t *testing.T) {
	acknowledged := porcupine.Operation{Input: marks(1), Output: marks(1), Call: 1, Return: 2}
	unknown := porcupine.Operation{Input: marks(1), Call: 1, Return: math.MaxInt64}
	without := porcupine.Operation{Input: marks(2), Output: marks(2), Call: 3, Return: 4}
	with := porcupine.Operation{Input: marks(2), Output: marks(3), Call: 3, Return: 4}
	passes := func(history ...porcupine.Operation) bool { return porcupine.CheckOperations(markModel, history) }
	assert.True(t, passes(acknowledged, with))
	assert.True(t, passes(unknown, with))
	assert.True(t, passes(unknown, without))
	assert.False(t, passes(acknowledged, without), "a lost write")
	assert.False(t, passes(with), "a refused write that landed")
}
