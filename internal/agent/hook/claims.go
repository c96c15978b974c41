package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
)

const claimLife = 48 * time.Hour // twice the longest lease

// claim is what the process before a call leaves for the process after it. It
// can report an outcome, but not run anything. The attempt cannot be derived
// from the call instead: the same input given twice would then win twice.
type claim struct {
	Order   string `json:"order"`
	Attempt string `json:"attempt"`
}

// claimPath is named by a hash, so that no input can choose a path.
func claimPath(of call) (string, error) {
	cache, err := os.UserCacheDir()
	name := sha256.Sum256(fmt.Appendf(nil, "%q%q", of.session, of.id))
	return filepath.Join(cache, "countersign", "claims", fmt.Sprintf("%x", name)), err
}

func saveClaim(of call, c claim) error {
	path, err := claimPath(of)
	if err != nil {
		return err
	}
	content, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o600)
}

func loadClaim(of call) (c claim, err error) {
	path, err := claimPath(of)
	if err != nil {
		return c, err
	}
	content, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(content, &c)
	}
	return c, err
}

// forgetClaim also sweeps away old claims that were never reported. What it
// fails to remove, a later sweep takes.
func forgetClaim(of call) error {
	path, err := claimPath(of)
	if err != nil {
		return err
	}
	_ = os.Remove(path)
	directory := filepath.Dir(path)
	entries, _ := os.ReadDir(directory)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > claimLife {
			_ = os.Remove(filepath.Join(directory, entry.Name()))
		}
	}
	return nil
}
