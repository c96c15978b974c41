package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/safetext"
)

const defaultPolicyFile = "policy.yaml"

func policyCommand() *cobra.Command {
	return parent("policy", "Write, check, try and install the policy", policyInitCommand(), policyCheckCommand(),
		policyTestCommand(), policySuggestCommand(), policyApplyCommand(), policyShowCommand(),
		policyHistoryCommand(), policyDiffCommand(), policyRollbackCommand(), policySchemaCommand())
}

func policyInitCommand() *cobra.Command {
	command := &cobra.Command{
		Use: "init [FILE]", Short: "Write a commented starter policy",
		Long: "Write a commented starter policy to FILE, " + defaultPolicyFile + " by default, or - for\nstandard output. It never overwrites a file.",
		Args: takes("[FILE]"),
	}
	operator := command.Flags().String("operator", defaultAdmin, "the `NAME` on the token of the person who approves")
	uses := strings.Join(policy.StarterUses(), ", ")
	use := command.Flags().String("for", "", "write the starter for this `USE`: "+uses)
	observe := new(duration)
	command.Flags().Var(observe, "observe", "ask nobody and stop nothing for this long, as in 1d, to see what the agent does")
	command.RunE = func(cmd *cobra.Command, args []string) error {
		path, starter := append(args, defaultPolicyFile)[0], policy.Starter(*operator)
		if cmd.Flags().Changed("for") {
			var found bool
			if starter, found = policy.StarterFor(strings.ToLower(*use), *operator); !found {
				return usagef("there is no starter for %q; give --for one of: %s", *use, uses)
			}
			here, err := os.Getwd()
			if err != nil {
				return err
			}
			starter = policy.InProject(starter, here)
		}
		if _, err := policy.Parse(starter); err != nil {
			_, detail := explain(err)
			return usagef("--operator %q does not fit the policy: %s", *operator, detail)
		}
		if cmd.Flags().Changed("observe") {
			if *observe <= 0 || time.Duration(*observe) > policy.MaxObserving {
				return usagef("--observe takes a time of up to 30d, as in 1d")
			}
			starter = policy.Observing(starter, time.Now().Add(time.Duration(*observe)))
		}
		if path != "-" {
			if err := writeNew(path, starter); err != nil {
				return err
			}
			starter = []byte(line("Wrote %s. Edit it, then run `countersign policy check %[1]s`.", path))
		}
		_, err := cmd.OutOrStdout().Write(starter)
		return err
	}
	return command
}

// writeNew makes a whole file where there was none, or leaves things as they were.
func writeNew(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists already, and is left as it is; name another file, or - for standard output", path)
	}
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = os.Remove(path)
	}
	return err
}

// checkedPolicy is what policy check finds in one file.
type checkedPolicy struct {
	File     string   `json:"file"`
	Error    string   `json:"error,omitempty"`
	Summary  string   `json:"summary,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func policyCheckCommand() *cobra.Command {
	return alone(&cobra.Command{
		Use: "check FILE...", Short: "Check policy files, with no server",
		Long: "Check policy files, with no server. A fault exits 1; a warning does not.",
		Args: func(cmd *cobra.Command, args []string) error { return takes("FILE")(cmd, args[:min(len(args), 1)]) },
	}, func(s *session, paths []string) error {
		failed := 0
		for _, path := range paths {
			checked, shown := s.checkPolicy(path)
			if checked.Error != "" {
				failed++
			}
			if err := s.print(checked, shown); err != nil {
				return err
			}
		}
		if failed > 0 {
			return refusal.New(refusal.InvalidPolicy, "%d of %d failed the check.", failed, len(paths))
		}
		return nil
	})
}

func (s *session) checkPolicy(path string) (checkedPolicy, text) {
	parsed, err := s.readPolicy(path)
	if err != nil {
		_, detail := explain(err)
		s.alert(line("%s: %s", path, detail))
		return checkedPolicy{File: path, Error: detail}, ""
	}
	s.warn(path, parsed.Warnings)
	return checkedPolicy{File: path, Summary: parsed.Summary(), Warnings: parsed.Warnings}, line("%s: valid. %s", path, parsed.Summary())
}

func (s *session) warn(path string, warnings []string) {
	for _, warning := range warnings {
		s.alert(line("%s: warning: %s", path, warning))
	}
}

func (s *session) readPolicy(path string) (*policy.Policy, error) {
	file, err := s.readFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := policy.Parse(file)
	if err != nil {
		return nil, err
	}
	return parsed, parsed.InstallableAt(time.Now())
}

// flaggedPolicy returns the file that --policy names, if any, as text that JSON
// can carry, whatever its encoding on disk.
func (s *session) flaggedPolicy(command *cobra.Command) (string, error) {
	flag := command.Flag("policy")
	if !flag.Changed {
		return "", nil
	}
	parsed, err := s.readPolicy(flag.Value.String())
	if err != nil {
		code, detail := explain(err)
		return "", refusal.New(code, "%s: %s", flag.Value, detail)
	}
	return parsed.Source, nil
}

func policyShowCommand() *cobra.Command {
	return calling(&cobra.Command{Use: "show [VERSION]", Short: "Print the installed policy file, or an earlier one", Args: takes("[VERSION]")}, func(s *session, args []string) error {
		source, etag, err := s.policyFile(args)
		if err != nil {
			return err
		}
		shown := safetext.Lines(string(source))
		if shown != string(source) {
			s.remark(line("The policy has hidden characters, shown here as escapes. --json gives its exact text."))
		}
		return s.print(map[string]string{"source": string(source), "etag": etag}, text(shown))
	})
}

func policySchemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of the policy file, for editors", Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := cmd.OutOrStdout().Write(policy.Schema())
			return err
		},
	}
}
