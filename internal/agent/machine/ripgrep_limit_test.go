package machine

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/core/files"
	"github.com/countersign-ledger/countersign/internal/core/shell"
)

func TestASearchThatCannotBeFollowedCouldOpenAnything(t *testing.T) {
	directory, later := t.TempDir(), time.Now().Add(time.Hour)
	t.Setenv("RIPGREP_CONFIG_PATH", "")
	roots := (&files.Place{Disk: files.Links{}}).Argument(directory)
	assert.False(t, mayOpenHidden(shell.Search{Roots: roots}, later))
	assert.True(t, mayOpenHidden(shell.Search{Roots: roots}, time.Time{}))

	require.NoError(t, os.WriteFile(filepath.Join(directory, ".ignore"), make([]byte, maxSettingsBytes+1), 0o600))
	assert.True(t, mayOpenHidden(shell.Search{Roots: roots}, later))
}
