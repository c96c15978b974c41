package table_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/internal/text/table"
)

func TestWhatASignCanMean(t *testing.T) {
	codes := strings.Fields("USD CAD AUD BRL CLP EUR GBP JPY CNY")
	for written, want := range map[string]string{
		"$": "USD CAD AUD CLP", "US$": "USD", "CA$": "CAD", "A$": "AUD", "R$": "BRL", "€": "EUR", "eur": "EUR", "£": "GBP", "¥": "JPY CNY", "₹": "",
	} {
		got := []string{}
		for _, code := range codes {
			if table.CanMean(written, code) {
				got = append(got, code)
			}
		}
		assert.Equal(t, strings.Fields(want), got, written)
	}
}
