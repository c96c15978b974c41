package events

import (
	"bytes"
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/internal/text/quickjson"
)

const maxCommitBytes = 768 << 10 // leaves room for headers under the broker's 1 MiB default

// Message is one entry of a log, as stored. It may be a commit or a stray.
type Message struct {
	// Sequence is the message's place in its stream, from 1.
	Sequence  uint64
	Data      []byte
	Signature []byte
	// Listed is what an export says that the message is. A [Chain] holds it to that.
	Listed Listing
}

// Listing is an export's word on a message. A message from a broker has none.
type Listing uint8

// The listings.
const (
	Unlisted Listing = iota
	ListedAsCommit
	ListedAsStray
)

// Header places a commit in a log.
type Header struct {
	Account  string    `json:"account"`
	Sequence uint64    `json:"sequence"`
	ID       string    `json:"id"`
	Time     time.Time `json:"time"`
	// Previous is the [Hash] of the commit before, and is empty in the first.
	Previous string `json:"previous"`
}

// Commit is events that happened together or not at all.
type Commit struct {
	Header
	// Format says which rules the commit was written under.
	Format int
	Events []Event
}

type versionedHeader struct {
	Format int `json:"format"`
	Header
}

// Batch gathers the events of one commit. The zero Batch is empty.
type Batch struct {
	encoded []byte
}

// Add takes all of the events, or none if the commit would grow too large.
func (b *Batch) Add(events ...Event) (fits bool, err error) {
	longer := b.encoded
	for i := 0; i < len(events) && err == nil; i++ {
		if len(longer) > 0 {
			longer = append(longer, ',')
		}
		longer, err = appendEvent(longer, events[i])
	}
	if fits = err == nil && len(longer) <= maxCommitBytes; fits {
		b.encoded = longer
	}
	return fits, err
}

// Reset empties the batch, and keeps its memory for the next.
func (b *Batch) Reset() { b.encoded = b.encoded[:0] }

// Seal signs the batch as the commit that header describes, in [Format]. The
// batch must begin with the log's [Chain.Move].
func (b *Batch) Seal(header Header, key ed25519.PrivateKey) (Message, error) {
	data, err := quickjson.Append(make([]byte, 0, 256), versionedHeader{Format: Format, Header: header})
	if err != nil {
		return Message{}, fmt.Errorf("encode commit: %w", err)
	}
	data = bytes.Join([][]byte{data[:len(data)-1], []byte(`,"events":[`), b.encoded, []byte("]}")}, nil)
	return Message{Sequence: header.Sequence, Data: data, Signature: ed25519.Sign(key, data)}, nil
}

// decodeCommit returns the header even when the events cannot be read, so
// that the caller can tell a misplaced commit from an unreadable one.
func decodeCommit(data []byte) (Commit, error) {
	var stored struct {
		versionedHeader
		Events []envelope `json:"events"`
	}
	err := json.Unmarshal(data, &stored)
	if err != nil {
		_ = json.Unmarshal(data, &stored.versionedHeader) // best effort; err is what is reported
	}
	commit := Commit{Header: stored.Header, Format: stored.Format}
	switch {
	case stored.Format > Format:
		return commit, fmt.Errorf("%w: it has format %d, and this release reads up to format %d", errNewerFormat, stored.Format, Format)
	case err != nil:
		return commit, err
	case stored.Format < 1:
		return commit, errors.New("it names no format")
	}
	commit.Events = make([]Event, len(stored.Events))
	for i, e := range stored.Events {
		commit.Events[i] = e.event
		if stored.Format == 1 && err == nil {
			err = checkFormat1(e.event)
		}
	}
	return commit, err
}
