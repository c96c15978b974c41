package cli

import (
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

func changeCommand() *cobra.Command {
	return parent("change", "See and refuse what could get round a signed rule", changeListCommand(), changeShowCommand(), changeRefuseCommand())
}

func changeListCommand() *cobra.Command {
	return calling(&cobra.Command{Use: "list", Short: "List the changes that wait, and the latest that have ended", Args: takes()}, func(s *session, _ []string) error {
		return printed(s, func(list client.ChangeList) text {
			if len(list.Changes) == 0 {
				return line("There are no changes. While a rule is signed, a new passkey or a weaker policy makes one.")
			}
			rows := [][]string{{"NUMBER", "KIND", "STATUS", "BY", "PROPOSED", "SIGNED BY"}}
			for _, c := range list.Changes {
				rows = append(rows, []string{strconv.FormatInt(c.Number, 10), c.Kind, c.Status, c.By, moment(c.ProposedAt), strings.Join(c.SignedBy, ", ")})
			}
			return aligned(rows)
		})(s.api.Changes(s.ctx))
	})
}

func changeShowCommand() *cobra.Command {
	return onChange(&cobra.Command{Use: "show NUMBER", Short: "Show what a change would do"}, func(s *session, number int64) error {
		c, err := s.api.Change(s.ctx, number)
		if err != nil {
			return err
		}
		shown := waitingDetails(c)
		if c.Policy != "" {
			installed, _, err := s.api.Policy(s.ctx)
			if err != nil {
				return err
			}
			shown += "\n" + text(safetext.Lines(policyDiff("installed", string(installed), "proposed", c.Policy)))
		}
		for _, r := range c.Records {
			shown += "\n" + line("%s/%s", r.Kind, r.Name) + line("  was %s", r.Was) + line("  now %s", r.Is)
		}
		if c.MoreRecords > 0 {
			shown += line("… and %d more.", c.MoreRecords)
		}
		return s.print(c, shown)
	})
}

func changeRefuseCommand() *cobra.Command {
	var request client.ReasonRequest
	command := &cobra.Command{Use: "refuse NUMBER", Short: "Keep a change from taking effect by waiting"}
	command.Flags().StringVar(&request.Reason, "reason", "", "`TEXT` that the other operators see")
	return onChange(command, func(s *session, number int64) error {
		return printed(s, waitingDetails)(s.api.RefuseChange(s.ctx, number, request))
	})
}

func onChange(command *cobra.Command, run func(s *session, number int64) error) *cobra.Command {
	command.Args = takes("NUMBER")
	return calling(command, func(s *session, args []string) error {
		number, err := strconv.ParseInt(args[0], 10, 64)
		if err != nil {
			return usagef("%q is not a change's number; see `countersign change list`", args[0])
		}
		return run(s, number)
	})
}

func waitingDetails(c client.Change) text {
	var f fields
	f.add("Change", strconv.FormatInt(c.Number, 10))
	f.add("Status", c.Status)
	f.add("Fingerprint", c.Fingerprint)
	f.add("Signed by", strings.Join(c.SignedBy, ", "))
	f.add("Page", c.URL)
	return aligned(f) + "\n" + line("%s", c.Description) + line("%s", c.Detail)
}
