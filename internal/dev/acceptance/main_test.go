package acceptance_test

import (
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"
	"testing"

	_ "github.com/countersign-ledger/countersign/internal/cli" // so that a change to the programs voids cached results
)

// programs is the directory that holds the built commands.
var programs string

func TestMain(m *testing.M) {
	code, err := buildAndRun(m)
	if err != nil {
		fmt.Fprintln(os.Stderr, "build the programs:", err)
	}
	os.Exit(code)
}

func buildAndRun(m *testing.M) (code int, err error) {
	if programs, err = os.MkdirTemp("", "countersign-programs-"); err != nil {
		return 1, err
	}
	defer os.RemoveAll(programs)
	build := exec.Command("go", "build", fmt.Sprint("-race=", raceDetector()), "-buildvcs=false", "-ldflags=-w", "-o", programs, "../../../cmd/...")
	if output, err := build.CombinedOutput(); err != nil {
		return 1, fmt.Errorf("%w\n%s", err, output)
	}
	return m.Run(), nil
}

// raceDetector reports whether the tests have it, so that the programs do too.
func raceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
