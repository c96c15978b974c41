package events

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The list has every event and object of format 2, and is never changed.
func TestFormat2IsFrozen(t *testing.T) {
	list, err := os.ReadFile("testdata/format-2.txt")
	require.NoError(t, err)
	frozen := shapes{}
	for line := range strings.Lines(string(list)) {
		name, fields, _ := strings.Cut(strings.TrimSpace(line), " ")
		frozen[name] = fields
	}
	assert.Equal(t, frozen, actualShapes(t), "released programs stop at any other event or field; CONTRIBUTING.md says how to begin format 3")
}
