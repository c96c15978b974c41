package audit_test

import (
	"crypto/ed25519"
	"fmt"
	"io"
	"runtime"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/tools/audit"
)

// purchases is a signed log of confirmed orders, a hundred to a commit.
func purchases(orders int) (log []events.Message) {
	public, private, _ := ed25519.GenerateKey(nil)
	header, batch := events.Header{Account: "default", Time: time.Now()}, events.Batch{}
	must(batch.Add(events.Opened{PublicKey: public}))
	for i := range orders {
		id, arguments := fmt.Sprintf("%032x", i), events.JSON(`{"currency":"USD","quantity":6,"sku":"SKU-VANILLA","unit_cost_cents":250}`)
		target := events.Target{Destination: "supplier", Protocol: events.ProtocolReceipt, URL: "https://supplier.example/{order}"}
		must(batch.Add(events.Proposed{
			Order: id, Agent: "buyer", Work: fmt.Sprint("run-", i), Intent: arguments, Description: "Order 6 × SKU-VANILLA",
			Effect: events.Effect{Tool: "order_stock", Arguments: arguments, Amount: 1500, Currency: "USD", Target: target},
		}, events.Approved{Order: id, By: "lucy"}, events.Admitted{Order: id},
			events.Settled{Order: id, Outcome: events.Outcome{Status: events.StatusConfirmed}}, events.Spent{Order: id, Amount: 1500}))
		if i%100 == 99 {
			header.Sequence++
			log = append(log, must(batch.Seal(header, private)))
			header.Previous, batch = events.Hash(log[len(log)-1].Data), events.Batch{}
		}
	}
	return log
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkOrdersAsCSV(b *testing.B) {
	const orders = 100_000
	messages := purchases(orders)
	log := audit.Log{Messages: func(yield func(events.Message, error) bool) {
		for _, message := range messages {
			if !yield(message, nil) {
				return
			}
		}
	}}
	for b.Loop() {
		before := heapInUse()
		book := must(log.Book(audit.Period{}))
		b.ReportMetric((heapInUse()-before)/orders, "held-B/order")
		require.Len(b, book.Orders, orders)
		require.NoError(b, audit.WriteCSV(io.Discard, book.Orders))
	}
}
