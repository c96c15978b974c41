package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// Save puts what fetch writes at path, for its owner's eyes only, once it is
// whole, verified and synced. Until then an earlier backup there stays as it
// was. No other kind of file is replaced.
func Save(ctx context.Context, path string, fetch func(context.Context, io.Writer) error) (Manifest, error) {
	if err := checkReplaceable(path); err != nil {
		return Manifest{}, err
	}
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return Manifest{}, fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fetch(ctx, file); err != nil {
		return Manifest{}, err
	}
	b, err := Verify(ctx, file, nil)
	if err != nil {
		return Manifest{}, fmt.Errorf("what the server sent does not verify, so %s was not written: %w", path, err)
	}
	return b.Manifest, install(file, path)
}

func install(file *os.File, path string) error {
	if err := errors.Join(file.Sync(), file.Close()); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	if err := os.Rename(file.Name(), path); err != nil {
		return err
	}
	if dir, err := os.Open(filepath.Dir(path)); err == nil {
		_ = errors.Join(dir.Sync(), dir.Close()) // not every system can sync a directory
	}
	return nil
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
