package broker

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Lock claims a data directory for this process, making it if need be, for its
// owner's eyes only. JetStream takes no lock, and two servers would ruin one
// store. The claim ends with the process, however that ends. Keep hold of
// unlock: the claim also ends if it is garbage collected.
func Lock(dir string) (unlock func() error, err error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("make the data directory: %w", err)
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	held, err := lock.TryLock()
	if err != nil {
		return nil, fmt.Errorf("lock the data directory: %w", err)
	}
	if !held {
		return nil, fmt.Errorf("%s is in use by another countersign process; stop that one, or choose another directory", dir)
	}
	return lock.Unlock, nil
}
