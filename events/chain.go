package events

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"strings"
	"time"
)

// ErrStray marks a message that is not a commit of this log: it has no valid
// signature, or belongs to another account or place. A stray has no effect,
// and the log goes on after it.
var ErrStray = errors.New("stray message")

// Chain is a reader's place in one account's log. It is a plain value, which
// may be stored and read on from. To start at the beginning, set Account, and
// PublicKey to the first key or Trusted to any key of the log, if they are known.
// Otherwise the first commit is trusted to name them.
type Chain struct {
	Account string `json:"account"`
	// PublicKey signs the next commit.
	PublicKey ed25519.PublicKey `json:"public_key"`
	// Trusted is a key that the log may come to only later. A reader who sets it
	// must ask [Chain.CheckTrusted] before believing what it has read.
	Trusted ed25519.PublicKey `json:"-"`
	// Retired is the keys before PublicKey, oldest first, and Wrapped is that of the last [KeyRotated].
	Retired []RetiredKey `json:"retired,omitzero"`
	Wrapped []byte       `json:"wrapped,omitzero"`
	// Sequence is that of the last message read, strays included.
	Sequence uint64 `json:"sequence"`
	// Hash, Time and Format are those of the last commit.
	Hash   string    `json:"hash"`
	Time   time.Time `json:"time"`
	Format int       `json:"format"`
}

// Read checks the log's next message and returns its commit. After a stray it
// moves on and returns an error that wraps [ErrStray]. Any other error means
// that the log cannot be trusted from here, and leaves the chain as it was.
func (c *Chain) Read(m Message) (Commit, error) {
	if err := c.expect(m); err != nil {
		return Commit{}, err
	}
	next := *c
	next.Account = c.accountFor(m)
	key, err := next.keyFor(m)
	if err != nil {
		return Commit{}, err
	}
	commit, err := ReadCommit(next.Account, key, m)
	if err == nil && c.Hash == "" && !key.Equal(openingKey(commit)) {
		err = fmt.Errorf("commit %d is the first, but does not open the account with its key", m.Sequence)
	}
	first := c.Hash == ""
	if err := c.Follow(m, commit, err); err != nil {
		return Commit{}, err
	}
	if first {
		c.Account, c.PublicKey = next.Account, key
	}
	return commit, nil
}

// Follow is [Chain.Read] for a message after the first commit, given what
// [ReadCommit] made of it with the chain's account and key. That is the slow
// part, and many messages may go through it at once. Those that follow a
// [KeyRotated] must go through it with the new key.
func (c *Chain) Follow(m Message, commit Commit, read error) error {
	if err := c.expect(m); err != nil {
		return err
	}
	switch stray := errors.Is(read, ErrStray); {
	case stray && m.Listed == ListedAsCommit:
		_, why, _ := strings.Cut(read.Error(), ": ") // not wrapped, since this must not pass for a stray
		return fmt.Errorf("commit %d was altered, or is not this log's: %s", m.Sequence, why)
	case stray:
		c.Sequence = m.Sequence
		return read
	case read != nil:
		return read
	case m.Listed == ListedAsStray:
		return fmt.Errorf("message %d is listed as a stray, but is a signed commit in its place", m.Sequence)
	case commit.Previous != c.Hash:
		return fmt.Errorf("commit %d does not follow the commit before it, so the log was damaged or altered", m.Sequence)
	case commit.Time.Before(c.Time):
		return fmt.Errorf("commit %d is dated before the commit that it follows", m.Sequence)
	}
	err := c.checkMove(commit)
	if err == nil {
		err = c.rotate(commit)
	}
	if err != nil {
		return fmt.Errorf("commit %d %w", m.Sequence, err)
	}
	c.Advance(m, commit.Time)
	c.Format = commit.Format
	return nil
}

func (c *Chain) expect(m Message) error {
	if m.Sequence != c.Sequence+1 {
		return fmt.Errorf("message %d comes after message %d, so the log has a gap or is out of order", m.Sequence, c.Sequence)
	}
	return nil
}

// accountFor lets the first commit name the account, where the reader has not.
func (c *Chain) accountFor(m Message) string {
	if c.Account != "" || m.Listed == ListedAsStray {
		return c.Account
	}
	commit, _ := decodeCommit(m.Data) // what cannot be read is reported by ReadCommit
	return commit.Account
}

// Advance moves past a commit without checking it, as its own writer may unless it replaces the key.
func (c *Chain) Advance(m Message, at time.Time) {
	c.Sequence, c.Hash, c.Time, c.Format = m.Sequence, Hash(m.Data), at, Format
}

// keyFor returns the key that must have signed m. An account that another key
// opened is an error: read as strays, its whole history would look like none.
func (c *Chain) keyFor(m Message) (ed25519.PublicKey, error) {
	known := c.KeyAt(m.Sequence)
	if c.Hash != "" {
		return known, nil
	}
	commit, err := decodeCommit(m.Data)
	inPlace, named := commit.Account == c.Account && commit.Sequence == m.Sequence, openingKey(commit)
	if errors.Is(err, errNewerFormat) && inPlace && len(known) == 0 {
		return nil, unreadable(m, err)
	}
	if !inPlace || !signedBy(named, m) {
		return known, nil
	}
	if len(c.PublicKey) > 0 && !c.PublicKey.Equal(named) {
		return nil, c.ofAnotherKey()
	}
	return named, nil
}

// ReadCommit checks one message by itself: its signature, account and place.
// Only a [Chain] shows that it also follows the commit before.
func ReadCommit(account string, key ed25519.PublicKey, m Message) (Commit, error) {
	if !signedBy(key, m) {
		return Commit{}, fmt.Errorf("%w at sequence %d: it is not signed with the account's key", ErrStray, m.Sequence)
	}
	commit, err := decodeCommit(m.Data)
	switch {
	case (err == nil || commit.Account != "") && (commit.Account != account || commit.Sequence != m.Sequence):
		return Commit{}, fmt.Errorf("%w at sequence %d: it is a copy of commit %d of account %q", ErrStray, m.Sequence, commit.Sequence, commit.Account)
	case err != nil:
		return Commit{}, unreadable(m, err)
	}
	return commit, nil
}

func unreadable(m Message, err error) error {
	return fmt.Errorf("commit %d cannot be read; upgrade to the release that wrote it: %w", m.Sequence, err)
}

func openingKey(commit Commit) ed25519.PublicKey {
	if len(commit.Events) == 0 {
		return nil
	}
	opened, _ := commit.Events[0].(Opened)
	return opened.PublicKey
}

func signedBy(key ed25519.PublicKey, m Message) bool {
	return len(key) == ed25519.PublicKeySize && ed25519.Verify(key, m.Data, m.Signature)
}
