package cli

import (
	"cmp"
	"io"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

type applyOptions struct{ raise, yes, dryRun bool }

// policyChange is what installing a file would do.
type policyChange struct {
	client.PolicyPreview
	Diff string `json:"diff"`
}

func policyApplyCommand() *cobra.Command {
	var options applyOptions
	command := &cobra.Command{
		Use: "apply FILE", Short: "Show what a policy file changes, and install it",
		Long: `Show the lines that a policy file changes, the limits that it raises, and the open
orders that it would hold or let go. Then install it, after asking if there is a
terminal. FILE may be - for standard input.`,
		Args: takes("FILE"),
	}
	options.addFlags(command)
	return calling(command, func(s *session, args []string) error { return s.applyPolicy(args[0], options) })
}

func (options *applyOptions) addFlags(command *cobra.Command) {
	flags := command.Flags()
	flags.BoolVar(&options.raise, "raise", false, "let the policy raise a limit, ask fewer people, or observe more")
	flags.BoolVar(&options.yes, "yes", false, "do not ask")
	flags.BoolVar(&options.dryRun, "dry-run", false, "show what would change, and install nothing")
}

func (s *session) applyPolicy(path string, options applyOptions) error {
	file, err := s.readFile(path)
	if err != nil {
		return err
	}
	return s.installPolicy(path, file, options)
}

// installPolicy calls a file by path, which need not be on disk.
func (s *session) installPolicy(path string, file []byte, options applyOptions) error {
	change, err := s.previewPolicy(path, file)
	if err != nil {
		return err
	}
	if options.dryRun {
		return s.print(change, changeDetails(change))
	}
	if err := s.agreeTo(change, options); err != nil {
		return err
	}
	version, err := s.api.PutPolicy(s.ctx, file, client.PolicyOptions{Raise: options.raise, IfMatch: change.ETag})
	if err != nil {
		return err
	}
	if version.Pending != nil {
		return s.print(version, line("The policy is not installed yet, and version %d stays.", version.Version)+"\n"+waitingDetails(*version.Pending))
	}
	defer s.remarkIfObserving()
	return s.print(version, line("The policy is installed, as version %d.", version.Version))
}

func (s *session) previewPolicy(path string, file []byte) (change policyChange, err error) {
	if change.PolicyPreview, err = s.api.PreviewPolicy(s.ctx, file); err != nil {
		return change, err
	}
	installed, etag, err := s.api.Policy(s.ctx)
	if err != nil {
		return change, err
	}
	if etag != change.ETag {
		return change, refusal.New(refusal.Changed, "Someone installed another policy just now, and yours is not installed. Repeat the command to compare with theirs.")
	}
	// The server judges the file. Parsing it here only decodes it and finds warnings.
	source := string(file)
	if parsed, err := policy.Parse(file); err == nil {
		source = parsed.Source
		s.warn(path, parsed.Warnings)
	}
	change.Diff = policyDiff("installed", string(installed), safetext.Text(path), source)
	return change, nil
}

// evenLines keeps a change of line endings from showing as a change of every line.
func evenLines(source string) []byte {
	return []byte(strings.TrimSuffix(strings.ReplaceAll(source, "\r\n", "\n"), "\n") + "\n")
}

func policyDiff(oldName, old, newName, next string) string {
	return string(diff.Diff(oldName, evenLines(old), newName, evenLines(next)))
}

// agreeTo shows a change, and returns an error unless it is to be installed.
func (s *session) agreeTo(change policyChange, options applyOptions) error {
	barred := len(change.Raised) > 0 && !options.raise
	switch {
	case onTerminal() && !options.yes && !barred && change.Diff != "":
		if !s.confirm(changeDetails(change), line("Install this policy?")) {
			return refusal.New(codeNotApproved, "The installed policy stays as it is.")
		}
	case !s.asJSON:
		if _, err := io.WriteString(s.stdout, string(changeDetails(change))+"\n"); err != nil {
			return err
		}
	}
	if barred {
		return refusal.New(refusal.LimitRaised, "The policy is not installed, because it %s. If you mean that, add --raise.", strings.Join(change.Raised, " and "))
	}
	return nil
}

func changeDetails(change policyChange) text {
	shown := cmp.Or(text(safetext.Lines(change.Diff)), line("No line differs from the installed policy."))
	if len(change.Raised) > 0 {
		shown += "\n" + line("Limits raised, which takes --raise. This policy:")
	}
	for _, limit := range change.Raised {
		shown += line("  %s", limit)
	}
	for _, warning := range change.Signing {
		shown += "\n" + line("%s", warning)
	}
	return shown + "\n" + holdChanges(change.PolicyPreview)
}

func holdChanges(preview client.PolicyPreview) text {
	if preview.Changed == 0 {
		return line("No open order would be held or let go.")
	}
	rows := [][]string{{"ID", "STATUS", "AMOUNT", "WOULD BE", "DESCRIPTION"}}
	var holds text
	for _, order := range preview.Orders {
		rows = append(rows, []string{shortID(order.ID), string(order.Status), order.Amount, holdChange(order), order.Description})
		if order.Hold != "" {
			holds += line("%s: %s", shortID(order.ID), order.HoldDetail)
		}
	}
	shown := line("Open orders that would be held or let go: %d", preview.Changed) + aligned(rows)
	if more := preview.Changed - len(preview.Orders); more > 0 {
		shown += line("… and %d more.", more)
	}
	if holds != "" {
		shown += "\n" + holds
	}
	return shown
}

func holdChange(order client.HoldChange) string {
	switch {
	case order.Hold == "":
		return "let go (was " + order.Was + ")"
	case order.Was == "":
		return "held: " + order.Hold
	}
	return "held: " + order.Hold + " (was " + order.Was + ")"
}
