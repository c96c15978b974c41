// Command dist builds the release archives, and a file of their checksums.
//
//	go run ./internal/dev/dist FOLDER OS/ARCH...
package main

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	if len(os.Args) < 3 {
		fmt.Fprintln(os.Stderr, "usage: dist FOLDER OS/ARCH...")
		os.Exit(2)
	}
	if err := release(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func release(folder string, platforms []string) error {
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return err
	}
	for _, platform := range platforms {
		goos, goarch, _ := strings.Cut(platform, "/")
		if err := pack(folder, goos, goarch); err != nil {
			return fmt.Errorf("%s: %w", platform, err)
		}
	}
	return writeChecksums(folder)
}

func pack(folder, goos, goarch string) error {
	staging, err := os.MkdirTemp("", "countersign-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	name := "countersign-" + goos + "-" + goarch
	if err := stage(filepath.Join(staging, name), goos, goarch); err != nil {
		return err
	}
	write, suffix := writeTar, ".tar.gz"
	if goos == "windows" {
		write, suffix = writeZip, ".zip"
	}
	file, err := os.Create(filepath.Join(folder, name+suffix))
	if err != nil {
		return err
	}
	fmt.Println(file.Name())
	return errors.Join(write(file, os.DirFS(staging)), file.Close())
}

func stage(dir, goos, goarch string) error {
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-trimpath", "-o", dir+string(filepath.Separator), "./cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
	build.Stderr = os.Stderr
	if err := build.Run(); err != nil {
		return err
	}
	for _, name := range []string{"LICENSE", "README.md"} {
		text, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(dir, name), text, 0o644); err != nil {
			return err
		}
	}
	return os.CopyFS(filepath.Join(dir, "docs"), os.DirFS("docs"))
}

func writeTar(w io.Writer, files fs.FS) error {
	compressed := gzip.NewWriter(w)
	archive := tar.NewWriter(compressed)
	return errors.Join(archive.AddFS(files), archive.Close(), compressed.Close())
}

func writeZip(w io.Writer, files fs.FS) error {
	archive := zip.NewWriter(w)
	return errors.Join(archive.AddFS(files), archive.Close())
}

// writeChecksums covers all that the folder holds, in the form that sha256sum -c reads.
func writeChecksums(folder string) error {
	paths, err := filepath.Glob(filepath.Join(folder, "countersign*"))
	if err != nil {
		return err
	}
	var sums []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(path))
	}
	return os.WriteFile(filepath.Join(folder, "SHA256SUMS"), sums, 0o644)
}
