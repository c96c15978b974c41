package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

func policyHistoryCommand() *cobra.Command {
	var limit int
	var cursor string
	command := &cobra.Command{Use: "history", Short: "List the policy's versions, newest first", Args: takes()}
	pageFlags(command, &limit, &cursor)
	return calling(command, func(s *session, _ []string) error {
		return printed(s, policyHistory)(s.api.PolicyHistory(s.ctx, cursor, limit))
	})
}

func policyHistory(history client.PolicyHistory) text {
	rows := [][]string{{"VERSION", "INSTALLED", "BY", "NOTE"}}
	for _, install := range history.Versions {
		var notes []string
		if install.Version == history.Installed {
			notes = append(notes, "in force")
		}
		if install.Raise {
			notes = append(notes, "a raise")
		}
		rows = append(rows, []string{strconv.Itoa(install.Version), moment(install.InstalledAt), install.InstalledBy, cmp.Or(strings.Join(notes, ", "), "-")})
	}
	return aligned(rows) + nextPage(history.Next)
}

func policyDiffCommand() *cobra.Command {
	return calling(&cobra.Command{
		Use: "diff [VERSION] [OTHER]", Short: "Show what a version of the policy changed",
		Long: "Show what a version of the policy changed: by default, the one in force. Given two\nversions, show what leads from the first to the second.",
		Args: takes("[VERSION]", "[OTHER]"),
	}, func(s *session, args []string) error {
		last := args[max(0, len(args)-1):]
		to, err := s.pastPolicy(last, 0)
		if err != nil {
			return err
		}
		var from client.PastPolicy
		switch {
		case len(args) == 2:
			from, err = s.pastPolicy(args, 0)
		case to.Version > 1:
			from, err = s.api.PolicyAt(s.ctx, to.Version-1)
		default:
			err = errFirstPolicy
		}
		if err != nil {
			return err
		}
		changed := policyDiff(versionName(from), from.Source, versionName(to), to.Source)
		return s.print(map[string]any{"from": from.Version, "to": to.Version, "diff": changed}, cmp.Or(text(safetext.Lines(changed)), line("No line differs.")))
	})
}

func policyRollbackCommand() *cobra.Command {
	var options applyOptions
	command := &cobra.Command{
		Use: "rollback [VERSION]", Short: "Install an earlier version of the policy again",
		Long: `Install an earlier version's file as a new version: by default, the one before the
version in force. It shows what changes, asks, and is refused just as policy apply is.`,
		Args: takes("[VERSION]"),
	}
	options.addFlags(command)
	return calling(command, func(s *session, args []string) error {
		past, err := s.pastPolicy(args, 1)
		if err != nil {
			return err
		}
		return s.installPolicy(versionName(past), []byte(past.Source), options)
	})
}

var errFirstPolicy = refusal.New(refusal.NotFound, "Version 1 is the account's first policy, so there is none before it.")

// pastPolicy reads the version that the first argument names or, with none, one so many back from that in force.
func (s *session) pastPolicy(args []string, back int) (client.PastPolicy, error) {
	if len(args) > 0 {
		version, err := strconv.Atoi(args[0])
		if err != nil {
			return client.PastPolicy{}, usagef("%q is not a version; give a number that `countersign policy history` lists", args[0])
		}
		return s.api.PolicyAt(s.ctx, version)
	}
	history, err := s.api.PolicyHistory(s.ctx, "", 1)
	if err != nil {
		return client.PastPolicy{}, err
	}
	if history.Installed <= back {
		return client.PastPolicy{}, errFirstPolicy
	}
	return s.api.PolicyAt(s.ctx, history.Installed-back)
}

// policyFile reads the installed file, or the version that the first argument names.
func (s *session) policyFile(args []string) (source []byte, etag string, err error) {
	if len(args) == 0 {
		return s.api.Policy(s.ctx)
	}
	past, err := s.pastPolicy(args, 0)
	return []byte(past.Source), past.ETag, err
}

func versionName(past client.PastPolicy) string { return fmt.Sprint("version ", past.Version) }
