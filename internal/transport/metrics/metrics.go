// Package metrics writes the accounts' figures in Prometheus's text format.
// Labels hold only the names of accounts and budgets and words of our own, so
// no agent can add a series.
package metrics

import (
	"bytes"
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/common/expfmt"

	"github.com/countersign-ledger/countersign/internal/service"
)

// patience is how long a scrape may count, well within Prometheus's own ten seconds.
const patience = 4 * time.Second

// Exposition is an answer to a scrape.
type Exposition []byte

// Metrics measures the accounts of one process. It is safe for concurrent use.
type Metrics struct {
	service  *service.Service
	accounts sync.Map // name → *account
}

// New measures nothing until an account is added.
func New(s *service.Service) *Metrics { return &Metrics{service: s} }

// Add starts measuring a running account.
func (m *Metrics) Add(parts service.Account) { m.accounts.Store(parts.Name, newAccount(parts)) }

// Of gives one account's figures.
func (m *Metrics) Of(ctx context.Context, name string) (Exposition, error) {
	return expose(m.collect(ctx, name))
}

// All gives the figures of every account, and of the process.
func (m *Metrics) All(ctx context.Context) (Exposition, error) {
	var counting sync.WaitGroup
	var counted sync.Map
	m.accounts.Range(func(name, _ any) bool {
		counting.Go(func() { counted.Store(name, m.collect(ctx, name.(string))) })
		return true
	})
	listed, _ := m.service.Listed(ctx) // a failure shows in the default account's own figures
	counting.Wait()
	for _, name := range listed {
		counted.LoadOrStore(name, notRunning(name))
	}
	all := []prometheus.Collector{collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{})}
	counted.Range(func(_, samples any) bool {
		all = append(all, samples.(*sheet))
		return true
	})
	return expose(all...)
}

func (m *Metrics) collect(ctx context.Context, name string) *sheet {
	if found, running := m.accounts.Load(name); running {
		return found.(*account).collect(ctx)
	}
	return notRunning(name)
}

func expose(all ...prometheus.Collector) (Exposition, error) {
	registry := prometheus.NewRegistry()
	registry.MustRegister(all...) // it is new, and a sheet describes nothing that could clash
	families, err := registry.Gather()
	if err != nil {
		return nil, err
	}
	var text bytes.Buffer
	for _, family := range families {
		if _, err := expfmt.MetricFamilyToText(&text, family); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}
