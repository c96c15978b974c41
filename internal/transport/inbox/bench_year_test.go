//go:build unix

package inbox_test

import (
	"encoding/csv"
	"errors"
	"flag"
	"io"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/countersign-ledger/countersign/client"
)

var yearOrders = flag.Int("orders", 100_000, "how many orders BenchmarkYear makes")

// BenchmarkYear opens every page over HTTP after a year of orders, and downloads them all.
func BenchmarkYear(b *testing.B) {
	liveYear(b, *yearOrders).measure(b)
}

func (y *year) measure(b *testing.B) {
	_, err := y.Admin.PutPolicy(b.Context(), []byte(yearPolicy+"# again\n"), client.PolicyOptions{})
	require.NoError(b, err)
	lucy, admin := y.signIn("lucy"), y.signIn("admin")
	adminPaths := []string{"/policy/rollback?version=1", "/people/invite", "/people/token", "/people/revoke?name=desk-1", "/start"}
	draft := y.propose(payment("wire", 1_000_002, 20_000))
	firstDay := y.oldest.CreatedAt.AddDate(0, 0, 1).Format(time.DateOnly)
	paths := append(everyPage(draft.ID), "/orders/"+y.oldest.ID, "/orders/"+draft.ID+"/mandate", "/mandates", "/mandates/"+y.mandate.ID,
		"/budget?period=all", "/budget?find=cus_49", "/standing", "/frame", "/next", "/review/results", "/policy/history", "/policy/changes?version=2")
	for query := range strings.FieldsSeq(`q=nothing+matches q=ticket+parcel+torn+nowhere q=soren+kierkegard q=parcel agent=intern agent=desk-1&tool=refund tool=wire
		tool=refund&q=nothing work=first status=declined status=confirmed&q=nothing label=customer:rare label=customer:cus_7 flagged=true
		flagged=true&status=confirmed&tool=refund mandate=` + y.mandate.ID + " until=" + firstDay + " settled=true&until=" + firstDay + " settled=true&since=2999-01-01") {
		paths = append(paths, "/history?"+query)
	}
	lucy.get("/history").is(http.StatusOK) // waits for the views
	short := strings.NewReplacer(draft.ID, "DRAFT", y.oldest.ID, "OLDEST", y.mandate.ID, "ID", firstDay, "FIRST", "/", "_")
	for _, path := range append(paths, adminPaths...) {
		reader := lucy
		if slices.Contains(adminPaths, path) {
			reader = admin
		}
		b.Run(short.Replace(path), func(b *testing.B) {
			var slowest time.Duration
			defer reportProcessorTime(b)()
			for b.Loop() {
				began := time.Now()
				require.Less(b, reader.get(path).status, http.StatusBadRequest)
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
		})
	}
	b.Run("download", func(b *testing.B) {
		defer reportProcessorTime(b)()
		for b.Loop() {
			y.measureDownload(b, lucy)
		}
	})
}

// reportProcessorTime counts the server's and the client's, which other work on the machine hardly changes.
func reportProcessorTime(b *testing.B) (done func()) {
	used := func() float64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e6
	}
	before := used()
	return func() { b.ReportMetric((used()-before)/float64(b.N), "cpu-ms") }
}

// measureDownload reports by how much the live heap, the server's included, grows meanwhile.
func (y *year) measureDownload(b *testing.B, lucy visitor) {
	live := func() float64 {
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		return float64(memory.HeapAlloc) / 1e6
	}
	before, most, total := live(), 0.0, "0"
	request, err := http.NewRequestWithContext(b.Context(), http.MethodGet, y.URL()+*lucy.home+"/history.csv", nil)
	require.NoError(b, err)
	response, err := lucy.http.Do(request)
	require.NoError(b, err)
	defer func() { _ = response.Body.Close() }()
	file := csv.NewReader(response.Body)
	header, err := file.Read()
	require.NoError(b, err)
	for rows := 0; ; rows++ {
		row, err := file.Read()
		if errors.Is(err, io.EOF) {
			b.ReportMetric(float64(rows), "rows")
			break
		}
		require.NoError(b, err)
		if total = sum(b, []string{total, row[slices.Index(header, "spent")]}); rows%20_000 == 0 {
			most = max(most, live()-before)
		}
	}
	require.Equal(b, y.budget().Spent, total)
	b.ReportMetric(most, "more-MB-live")
	b.ReportMetric(float64(file.InputOffset())/1e6, "MB")
}
