package metrics

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/countersign-ledger/countersign/internal/service"
)

// A count is reused for restFactor times as long as it took, up to longestRest,
// so that scrapes take a small part of the loop however often they come.
const (
	restFactor  = 10
	longestRest = 30 * time.Second
)

type account struct {
	service.Account
	seconds, events, bytes prometheus.Histogram
	conflicts, failures    prometheus.Counter

	mu       sync.Mutex
	figures  service.Figures
	failure  error
	goodTill time.Time
}

func newAccount(parts service.Account) *account {
	labels := prometheus.Labels{"account": parts.Name}
	histogram := func(name, help string, buckets []float64) prometheus.Histogram {
		return prometheus.NewHistogram(prometheus.HistogramOpts{Name: prefix + name, Help: help, ConstLabels: labels, Buckets: buckets})
	}
	counter := func(name, help string) prometheus.Counter {
		return prometheus.NewCounter(prometheus.CounterOpts{Name: prefix + name, Help: help, ConstLabels: labels})
	}
	a := &account{
		Account:   parts,
		seconds:   histogram("commit_duration_seconds", "How long the broker took to acknowledge a commit.", prometheus.ExponentialBuckets(0.00025, 2, 15)),
		events:    histogram("commit_events", "Events in a commit.", prometheus.ExponentialBuckets(1, 4, 7)),
		bytes:     histogram("commit_size_bytes", "The size of a commit.", prometheus.ExponentialBuckets(256, 4, 7)),
		conflicts: counter("commit_conflicts_total", "Commits decided again because another writer came first."),
		failures:  counter("commit_failures_total", "Commits that the broker refused or did not answer."),
	}
	parts.Observe(a.observe)
	return a
}

func (a *account) observe(commit service.Appended) {
	switch {
	case commit.Landed:
		a.seconds.Observe(commit.Took.Seconds())
		a.events.Observe(float64(commit.Events))
		a.bytes.Observe(float64(commit.Bytes))
	case commit.Conflict:
		a.conflicts.Inc()
	default:
		a.failures.Inc()
	}
}

func (a *account) collect(ctx context.Context) *sheet {
	s := &sheet{account: a.Name, samples: []prometheus.Metric{a.seconds, a.events, a.bytes, a.conflicts, a.failures}}
	progress := a.Progress()
	s.set(queueDepth, float64(progress.Queued))
	s.set(logSequence, float64(progress.Sequence))
	s.set(viewLag, float64(progress.ViewLag))
	figures, err := a.count(ctx)
	s.flag(readable, err == nil)
	s.flag(stopped, a.Progress().Stopped)
	if err == nil {
		s.setFigures(figures)
	}
	return s
}

func (a *account) count(ctx context.Context) (service.Figures, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if began := time.Now(); began.After(a.goodTill) {
		// Others will get this count, so one scraper's leaving must not spoil it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer cancel()
		a.figures, a.failure = a.Figures(ctx)
		a.goodTill = time.Now().Add(min(restFactor*time.Since(began), longestRest))
	}
	return a.figures, a.failure
}
