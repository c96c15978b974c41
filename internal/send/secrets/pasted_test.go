package secrets_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/internal/send/secrets"
)

func TestALinePastedFromADocumentIsReadOrNamed(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "default.env"), []byte("KEY=old\n\u00a0KEY\u00a0=\u00a0new\nCURLY=“abc”\n"), 0o600))
	store := secrets.New(dir, "default")
	value, err := store.Expand("${KEY}")
	require.NoError(t, err)
	assert.Equal(t, "new", value)
	_, err = store.Expand("${CURLY}")
	assert.ErrorContains(t, err, "line 3 of secrets/default.env; use straight quotes")
}
