package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/countersign-ledger/countersign/internal/store/atomicfile"
)

// Save puts what fetch writes at path, for its owner's eyes only, once it is
// whole, verified and synced. Until then an earlier backup there stays as it
// was. No other kind of file is replaced.
func Save(ctx context.Context, path string, fetch func(context.Context, io.Writer) error) (Manifest, error) {
	if err := checkReplaceable(path); err != nil {
		return Manifest{}, err
	}
	var saved Manifest
	err := atomicfile.Fill(path, func(file *os.File) error {
		if err := fetch(ctx, file); err != nil {
			return err
		}
		b, err := Verify(ctx, file, nil)
		if err != nil {
			return fmt.Errorf("what the server sent does not verify, so %s was not written: %w", path, err)
		}
		saved = b.Manifest
		return nil
	})
	return saved, err
}

func checkReplaceable(path string) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular() || info.Size() > 0 && !beginsAsBackup(path):
		return fmt.Errorf("%s exists, and is not an earlier backup; choose another name", path)
	}
	return nil
}

func beginsAsBackup(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(opening))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == opening
}
