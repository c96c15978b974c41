package inbox_test

import (
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"
)

// BenchmarkWaiting opens the inbox over HTTP with 10,000 drafts waiting.
func BenchmarkWaiting(b *testing.B) {
	s := openShop(b)
	var proposing errgroup.Group
	proposing.SetLimit(64)
	for i := range 10_000 {
		proposing.Go(func() error {
			_, err := s.agent.Propose(b.Context(), vanilla(strconv.Itoa(i), 1+i%20))
			return err
		})
	}
	require.NoError(b, proposing.Wait())
	lucy := s.signIn("lucy")
	open := func(path string) {
		page := lucy.get(path).is(http.StatusOK).body
		require.Equal(b, 25, strings.Count(page, "<article"))
		require.Contains(b, page, "10000 orders")
	}
	for _, number := range []string{"1", "400"} {
		b.Run("page="+number, func(b *testing.B) {
			for b.Loop() {
				open("/?page=" + number)
			}
		})
	}
	b.Run("first after a restart", func(b *testing.B) {
		var slowest time.Duration
		for b.Loop() {
			b.StopTimer()
			s.Restart()
			lucy.http.CloseIdleConnections()
			b.StartTimer()
			began := time.Now()
			open("/")
			slowest = max(slowest, time.Since(began))
		}
		b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
	})
}
