package inbox_test

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/client"
)

// BenchmarkWaiting opens the inbox over HTTP with 10,000 drafts waiting, and then with all of them approved and paused.
func BenchmarkWaiting(b *testing.B) {
	s := openShop(b)
	source := strings.NewReplacer("100.00", "1000000", "60.00", "1000000", "key: args.sku", "labels: {flavour: args.sku}").Replace(fmt.Sprintf(shopPolicy, s.supplier.URL()))
	_, err := s.Admin.PutPolicy(b.Context(), []byte(source), client.PolicyOptions{Raise: true})
	require.NoError(b, err)
	orders := make([]client.Order, 10_000)
	var proposing errgroup.Group
	proposing.SetLimit(64)
	for i := range orders {
		proposing.Go(func() (err error) {
			orders[i], err = s.agent.Propose(b.Context(), vanilla(strconv.Itoa(i), 1+i%20))
			return err
		})
	}
	require.NoError(b, proposing.Wait())
	lucy := s.signIn("lucy")
	open := func(path string) {
		page := lucy.get(path).is(http.StatusOK).body
		require.Equal(b, 25, strings.Count(page, "<article"))
		require.Contains(b, page, "10,000 orders")
	}
	for _, query := range []string{"page=1", "page=400", "agent=buyer&label=flavour:SKU-VANILLA"} {
		b.Run(query, func(b *testing.B) {
			for b.Loop() {
				open("/?" + query)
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
	b.Run("paused", func(b *testing.B) {
		_, err := s.lucy.Pause(b.Context())
		require.NoError(b, err)
		for _, order := range orders {
			proposing.Go(func() error {
				_, err := s.lucy.Approve(b.Context(), order.ID, client.ApproveRequest{Digest: order.Digest})
				return err
			})
		}
		require.NoError(b, proposing.Wait())
		for b.Loop() {
			open("/?show=stuck")
		}
	})
}
