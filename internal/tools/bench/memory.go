package bench

import (
	"context"
	"fmt"
	"os"
	"runtime/metrics"
	"time"

	"github.com/countersign-ledger/countersign/internal/concurrent"
)

const sampleEvery = 100 * time.Millisecond

// watchMemory returns a function that ends the watch, and gives the most bytes that it saw.
func watchMemory() func() int64 {
	most := memory()
	stop := concurrent.Spawn(context.Background(), func(ctx context.Context) {
		for concurrent.Sleep(ctx, sampleEvery) {
			most = max(most, memory())
		}
	})
	return func() int64 {
		stop()
		return max(most, memory())
	}
}

// memory is this process's resident bytes on Linux, and elsewhere what Go holds of the system's.
func memory() int64 {
	if bytes, err := resident(os.Getpid()); err == nil {
		return bytes
	}
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64() - samples[1].Value.Uint64())
}

func resident(pid int) (int64, error) {
	statm, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	if err != nil {
		return 0, err
	}
	var size, pages int64
	_, err = fmt.Sscan(string(statm), &size, &pages)
	return pages * int64(os.Getpagesize()), err
}

func megabytes(bytes int64) float64 { return float64(bytes) / 1e6 }
