package safetext_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

func TestACutIsMarkedAndSplitsNoCharacter(t *testing.T) {
	assert.Equal(t, "抹茶アイス", safetext.Cut("抹茶アイス", 10))
	assert.Equal(t, "抹茶…", safetext.Cut("抹茶アイス", 6))
	assert.Equal(t, "👩‍🍳e\u0301…", safetext.Cut("👩‍🍳e\u0301clair", 4))
}

func TestWrappingLosesNothing(t *testing.T) {
	assert.Equal(t, []string{"six ", "tubs of ", "抹茶アイ", "ス"}, safetext.Wrap("six tubs of 抹茶アイス", 8))
	assert.Equal(t, []string{""}, safetext.Wrap("", 0))
}
