package hook

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/countersign-ledger/countersign/events"
)

const claimLife = 48 * time.Hour // twice the longest lease

// claim is what the process before a call leaves for the process after it. It
// can report an outcome, but not run anything. The attempt cannot be derived
// from the call instead: the same input given twice would then win twice.
type claim struct {
	Order   string `json:"order"`
	Attempt string `json:"attempt"`
	// Changed says why the call was given another input, if it was.
	Changed string `json:"changed,omitempty"`
	// Comments are the approvers', for a host that tells the model only afterwards.
	Comments string `json:"comments,omitempty"`
}

// claimPrefix is a hash, so that no input can choose a path. A call that has no
// id is known by its input, and then shares the prefix with any that is identical.
func claimPrefix(of call) string {
	name := fmt.Appendf(nil, "%q%q", of.session, of.id)
	if of.id == "" {
		input, _ := events.Canonical([]byte(of.input)) // no claim is saved for an input that has no such form
		name = fmt.Appendf(name, "%q%q", of.tool, input)
	}
	return fmt.Sprintf("%x", sha256.Sum256(name))
}

func claimDirectory() (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "countersign", "claims"), err
}

func saveClaim(of call, c claim) error {
	directory, err := claimDirectory()
	if err != nil {
		return err
	}
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	// An identical call may be looking for its own, so the claim gets its name only when it is whole.
	name := fmt.Sprintf("%s.%020d.%d", claimPrefix(of), time.Now().UnixNano(), os.Getpid())
	unfinished := filepath.Join(directory, "new."+name)
	if err := os.WriteFile(unfinished, content, 0o600); err != nil {
		return err
	}
	return os.Rename(unfinished, filepath.Join(directory, name))
}

// takeClaim removes and returns a call's newest claim, or nil. An older one is
// for an identical call that is still running, or that the host itself stopped.
// It also sweeps away old claims that were never reported.
func takeClaim(of call) (*claim, error) {
	directory, err := claimDirectory()
	if err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(directory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	defer sweep(directory, entries)
	prefix := claimPrefix(of)
	for _, entry := range slices.Backward(entries) {
		if !strings.HasPrefix(entry.Name(), prefix) {
			continue
		}
		path := filepath.Join(directory, entry.Name())
		content, err := os.ReadFile(path)
		if err == nil {
			err = os.Remove(path)
		}
		if errors.Is(err, fs.ErrNotExist) {
			continue // an identical call has just taken it
		} else if err != nil {
			return nil, err
		}
		var taken claim
		return &taken, json.Unmarshal(content, &taken)
	}
	return nil, nil
}

// sweep leaves what it fails to remove for a later one.
func sweep(directory string, entries []fs.DirEntry) {
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > claimLife {
			_ = os.Remove(filepath.Join(directory, entry.Name()))
		}
	}
}
