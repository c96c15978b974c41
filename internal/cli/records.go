package cli

import (
	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

func recordsCommand() *cobra.Command {
	return parent("records", "Keep the trusted records that price and check proposals",
		recordsPutCommand(), recordsGetCommand(), recordsListCommand(), recordsDeleteCommand(), recordsImportCommand())
}

func recordsPutCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "put KIND NAME VALUE", Short: "Make or replace a record",
		Long:    "Make or replace a record. VALUE is a JSON object, @FILE, or - for standard input.",
		Example: `  countersign records put products SKU-VANILLA '{"on_hand":1}' --merge`,
		Args:    takes("KIND", "NAME", "VALUE"),
	}
	merge := command.Flags().Bool("merge", false, "change only the fields given; null removes one")
	return calling(command, func(s *session, args []string) error {
		value, err := s.readJSON("VALUE", args[2], refusal.InvalidRequest)
		if err != nil {
			return err
		}
		write := s.api.PutRecord
		if *merge {
			write = s.api.PatchRecord
		}
		return s.printRecord(write(s.ctx, args[0], client.Record{Name: args[1], Value: value}))
	})
}

func recordsGetCommand() *cobra.Command {
	return calling(&cobra.Command{Use: "get KIND NAME", Short: "Print a record", Args: takes("KIND", "NAME")}, func(s *session, args []string) error {
		return s.printRecord(s.api.Record(s.ctx, args[0], args[1]))
	})
}

func (s *session) printRecord(record client.Record, err error) error {
	if err != nil {
		return err
	}
	return s.print(record.Value, line("%s", record.Value))
}

func recordsListCommand() *cobra.Command {
	var limit int
	var cursor string
	command := &cobra.Command{Use: "list KIND", Short: "List the records of a kind, by name", Args: takes("KIND")}
	search := command.Flags().String("search", "", "only those with each of these `WORDS` in their name or value")
	pageFlags(command, &limit, &cursor)
	return calling(command, func(s *session, args []string) error {
		page, err := s.api.SearchRecords(s.ctx, args[0], *search, cursor, limit)
		for err == nil && len(page.Records) == 0 && page.Next != "" {
			page, err = s.api.SearchRecords(s.ctx, args[0], *search, page.Next, limit)
		}
		return printed(s, func(page client.RecordPage) text { return recordList(args[0], *search, page) })(page, err)
	})
}

func recordList(kind, search string, page client.RecordPage) text {
	if len(page.Records) == 0 && search != "" {
		return line("No record of the kind %s has %q.", kind, search)
	}
	if len(page.Records) == 0 {
		return line("No records of the kind %s.", kind)
	}
	rows := [][]string{{"NAME", "VALUE"}}
	for _, record := range page.Records {
		rows = append(rows, []string{record.Name, string(record.Value)})
	}
	return aligned(rows) + nextPage(page.Next)
}

func recordsDeleteCommand() *cobra.Command {
	return calling(&cobra.Command{Use: "delete KIND NAME", Short: "Delete a record", Args: takes("KIND", "NAME")}, func(s *session, args []string) error {
		kind, name := args[0], args[1]
		if err := s.api.DeleteRecord(s.ctx, kind, name, ""); err != nil {
			return err
		}
		return s.print(map[string]string{"kind": kind, "name": name}, line("Deleted %s from %s.", name, kind))
	})
}
