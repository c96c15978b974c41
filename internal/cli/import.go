package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/table"
)

const (
	importWriters  = 32               // enough to share commits, and far below the server's queue
	importPatience = 30 * time.Second // how long a server may stay out of reach
	recordsPerPage = 500
)

type importOptions struct {
	table.Options
	kind                             string
	names, text, number              []string
	skipNameless, merge, yes, dryRun bool
}

func recordsImportCommand() *cobra.Command {
	var options importOptions
	command := &cobra.Command{
		Use: "import FILE --kind KIND --name COLUMN", Short: "Make or replace records from a CSV or JSON file",
		Long: `Make or replace a record for each row of a CSV, TSV, JSON or JSON Lines file, or of
standard input for -. The whole file is checked and previewed first, and you are asked,
unless you give --yes. Records that the file lacks stay. Repeating the command is safe.`,
		Example: `  countersign records import prices.csv --kind products --name sku`,
		Args:    takes("FILE"), PreRunE: needs("kind"),
	}
	flags := command.Flags()
	flags.StringVar(&options.kind, "kind", "", "the records' `KIND`")
	flags.StringArrayVar(&options.names, "name", nil, "the `COLUMN` that names each record; give it twice to join two with a slash")
	flags.BoolVar(&options.skipNameless, "skip-nameless", false, "pass over rows that have no name, and count them")
	flags.StringArrayVar(&options.number, "number", nil, "read this `COLUMN` as numbers; give it once for each")
	flags.StringArrayVar(&options.text, "text", nil, "keep this `COLUMN` as text; give it once for each")
	flags.BoolVar(&options.merge, "merge", false, "keep the fields for which the file has no value")
	flags.BoolVar(&options.yes, "yes", false, "do not ask")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show what would change, and write nothing")
	tableFlags(command, &options.Options)
	return calling(command, func(s *session, args []string) error { return s.importRecords(args[0], options) })
}

// tableFlags adds the flags that package table names in its errors.
func tableFlags(command *cobra.Command, options *table.Options) {
	flags := command.Flags()
	flags.StringVar(&options.Decimal, "decimal", "", "the decimal `MARK`: point or comma (default: found for each column)")
	flags.StringVar(&options.Delimiter, "delimiter", "", "the `MARK` between cells: comma, semicolon, tab or pipe (default: found)")
	flags.StringVar(&options.Encoding, "encoding", "", "the file's encoding, by a `NAME` such as windows-1252 (default: UTF-8)")
}

func (s *session) importRecords(path string, options importOptions) error {
	if err := options.Check(); err != nil {
		return usageError{err}
	}
	plan, err := s.planImport(path, options)
	if err != nil {
		return err
	}
	if options.dryRun || len(plan.writes) == 0 {
		return s.print(plan, plan.details()+line("Nothing was written."))
	}
	if err := s.agreeToImport(options.yes, plan, plan.details(), line("Write these to %s?", plan.Kind), "The records stay as they are."); err != nil {
		return err
	}
	if plan.Written, err = s.putRecords(plan.Kind, plan.writes); err != nil {
		code, detail := explain(err)
		return refusal.New(code, "%s At least %d of %d records were written. Repeat the command to write the rest.", detail, plan.Written, len(plan.writes))
	}
	return s.print(plan, line("Wrote %d to %s.", plan.Written, plan.Kind))
}

// agreeToImport shows a preview, and returns an error unless someone says yes.
func (s *session) agreeToImport(yes bool, plan any, preview, question text, afterNo string) (err error) {
	switch {
	case !yes && !onTerminal():
		return cmp.Or(s.print(plan, preview), usagef("nothing was written, since there is no terminal to ask on; if the preview is right, add --yes"))
	case !yes:
		if !s.confirm(preview, question) {
			return refusal.New(codeNotApproved, "%s", afterNo)
		}
	case !s.asJSON:
		_, err = io.WriteString(s.stdout, string(preview))
	}
	return err
}

func (s *session) storedRecords(kind string) (map[string]client.Record, error) {
	stored := map[string]client.Record{}
	var page client.RecordPage
	for more := true; more; more = page.Next != "" {
		cursor := page.Next
		err := patiently(s.ctx, func() (err error) {
			page, err = s.api.Records(s.ctx, kind, cursor, recordsPerPage)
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

func (s *session) putRecords(kind string, records []client.Record) (int, error) {
	var written atomic.Int64
	writers, ctx := errgroup.WithContext(s.ctx)
	writers.SetLimit(importWriters)
	for _, record := range records {
		if ctx.Err() != nil {
			break
		}
		writers.Go(func() error {
			err := patiently(ctx, func() error { return s.putPreviewed(ctx, kind, record) }, mayPass)
			if err == nil {
				written.Add(1)
			}
			return err
		})
	}
	err := writers.Wait()
	return int(written.Load()), err
}

// putPreviewed replaces only the value that the preview showed. A try whose
// reply was lost has changed that value too, and is known by what it left.
func (s *session) putPreviewed(ctx context.Context, kind string, record client.Record) error {
	_, err := s.api.PutRecord(ctx, kind, record)
	if !errors.Is(err, client.ErrPreconditionFailed) {
		return err
	}
	now, err := s.api.Record(ctx, kind, record.Name)
	if err != nil || now.Value == record.Value {
		return err
	}
	return &client.Problem{Code: string(refusal.Changed), Detail: fmt.Sprintf("Someone changed %s after the preview.", record.Name)}
}

// patiently repeats a request while its failure passes. A rate limit is waited
// out for as long as it takes, since the server is there and at work.
func patiently(ctx context.Context, try func() error, passes func(error) bool) error {
	deadline := time.Now().Add(importPatience)
	for delay := 100 * time.Millisecond; ; delay = min(2*delay, time.Second) {
		err := try()
		if errors.Is(err, client.ErrTooMany) {
			deadline = time.Now().Add(importPatience)
		}
		if err == nil || !passes(err) || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		rest(ctx, delay)
	}
}
