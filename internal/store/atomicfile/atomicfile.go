// Package atomicfile replaces a file at once and durably: after a crash, the
// path has all of the old content or all of the new. Only its owner may read it.
package atomicfile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Write puts data at path.
func Write(path string, data []byte) error {
	return Fill(path, func(file *os.File) error {
		_, err := file.Write(data)
		return err
	})
}

// Fill puts at path what fill writes to a new file. If fill fails, its error is
// returned as it is, and path is left alone.
func Fill(path string, fill func(*os.File) error) error {
	file, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+"-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	defer os.Remove(file.Name())
	defer file.Close()
	if err := fill(file); err != nil {
		return err
	}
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
