package replay_test

import (
	"encoding/base64"
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/replay"
)

func manualBlock(t *testing.T, language string) []byte {
	manual, err := os.ReadFile("../docs/reference/format.md")
	require.NoError(t, err)
	block := regexp.MustCompile("(?s)```" + language + "\r?\n(.*?)```").FindSubmatch(manual)
	require.NotNil(t, block)
	return block[1]
}

func TestTheManualsExampleVerifies(t *testing.T) {
	report, err := verify(manualBlock(t, "jsonl"), replay.Options{PublicKey: public})
	require.NoError(t, err)
	values := string(manualBlock(t, "text"))
	assert.Contains(t, values, report.Head.String())
	assert.Contains(t, values, base64.StdEncoding.EncodeToString(report.PublicKey))
}
