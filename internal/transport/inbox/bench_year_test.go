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
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var yearOrders = flag.Int("orders", 100_000, "how many orders BenchmarkYear makes")

// BenchmarkYear opens every page over HTTP after a year of orders, and downloads them all.
func BenchmarkYear(b *testing.B) {
	y := liveYear(b, *yearOrders)
	y.measure(b, y.signIn("lucy"))
}

func (y *year) measure(b *testing.B, lucy visitor) {
	draft := y.propose(payment("wire", int(time.Now().UnixNano()%1e9), 20_000))
	firstDay := y.oldest.CreatedAt.AddDate(0, 0, 1).Format(time.DateOnly)
	paths := append(everyPage(draft.ID), "/orders/"+y.oldest.ID, "/orders/"+draft.ID+"/mandate", "/mandates", "/mandates/"+y.mandate.ID,
		"/budget?period=all", "/budget?find=cus_49", "/standing")
	for query := range strings.FieldsSeq(`q=nothing+matches q=ticket+parcel+torn+nowhere q=soren+kierkegard q=parcel agent=intern agent=desk-1&tool=refund tool=wire
		tool=refund&q=nothing work=first status=declined status=confirmed&q=nothing label=customer:rare label=customer:cus_7 flagged=true
		flagged=true&status=confirmed&tool=refund mandate=` + y.mandate.ID + " until=" + firstDay + " settled=true&until=" + firstDay + " settled=true&since=2999-01-01") {
		paths = append(paths, "/history?"+query)
	}
	lucy.get("/history").is(http.StatusOK) // waits for the views
	short := strings.NewReplacer(draft.ID, "DRAFT", y.oldest.ID, "OLDEST", y.mandate.ID, "ID", firstDay, "FIRST", "/", "_")
	for _, path := range paths {
		b.Run(short.Replace(path), func(b *testing.B) {
			var slowest time.Duration
			for b.Loop() {
				began := time.Now()
				lucy.get(path).is(http.StatusOK)
				slowest = max(slowest, time.Since(began))
			}
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ms")
		})
	}
	b.Run("download", func(b *testing.B) {
		for b.Loop() {
			y.measureDownload(b, lucy)
		}
	})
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
