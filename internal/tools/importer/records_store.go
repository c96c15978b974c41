package importer

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	writersAtOnce  = 32 // enough to share commits, and far below the server's queue
	recordsPerPage = 500
)

func storedRecords(ctx context.Context, api *client.Client, kind string) (map[string]client.Record, error) {
	stored := map[string]client.Record{}
	var page client.RecordPage
	for more := true; more; more = page.Next != "" {
		cursor := page.Next
		err := patiently(ctx, func() (err error) {
			page, err = api.Records(ctx, kind, cursor, recordsPerPage)
			return err
		}, func(err error) bool { return errors.Is(err, client.ErrTooMany) })
		if err != nil {
			return nil, err
		}
		for _, record := range page.Records {
			stored[record.Name] = record
		}
	}
	return stored, nil
}

// Apply writes the new and changed records, and counts them in Written even if it fails.
func (p *RecordPlan) Apply(ctx context.Context, api *client.Client) error {
	var written atomic.Int64
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(writersAtOnce)
	for _, record := range p.writes {
		if ctx.Err() != nil {
			break
		}
		writers.Go(func() error {
			err := patiently(ctx, func() error { return putPreviewed(ctx, api, p.Kind, record) }, MayPass)
			if err == nil {
				written.Add(1)
			}
			return err
		})
	}
	err := writers.Wait()
	p.Written = int(written.Load())
	return err
}

// putPreviewed replaces only the value that the preview showed. A try whose
// reply was lost has changed that value too, and is known by what it left.
func putPreviewed(ctx context.Context, api *client.Client, kind string, record client.Record) error {
	_, err := api.PutRecord(ctx, kind, record)
	if !errors.Is(err, client.ErrPreconditionFailed) {
		return err
	}
	now, err := api.Record(ctx, kind, record.Name)
	if err != nil || now.Value == record.Value {
		return err
	}
	return &client.Problem{Code: string(refusal.Changed), Detail: fmt.Sprintf("Someone changed %s after the preview.", record.Name)}
}
