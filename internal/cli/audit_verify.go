package cli

import (
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/replay"
)

const codeFault refusal.Code = "fault"

func auditVerifyCommand() *cobra.Command {
	var key, head, passkeys string
	command := &cobra.Command{
		Use: "verify [FILE]", Short: "Check an exported log, with no server", Args: takes("[FILE]"),
		Long: `Checks an export's signatures and chain, and that every send in it had authority
under the policy and records of that moment. It stops at the first fault and
exits 1. With no FILE, or -, it reads standard input.`,
	}
	command.Flags().StringVar(&key, "public-key", "", "the `KEY` that signs the log or once did, in base64 or hex")
	command.Flags().StringVar(&head, "head", "", "a `SEQUENCE:HASH` kept elsewhere, which the log must reach and agree with")
	command.Flags().StringVar(&passkeys, "passkeys", "", "a `FILE` of names and fingerprints: no other passkey may ever have counted")
	return alone(command, func(s *session, args []string) error {
		options, err := verifyOptions(command, key, head)
		if err == nil && command.Flags().Changed("passkeys") {
			options.Passkeys, err = s.trustedPasskeys(passkeys)
		}
		if err != nil {
			return err
		}
		if len(args) == 0 && onTerminal() {
			return usagef("FILE is missing; give one, or run `countersign audit export | countersign audit verify`")
		}
		report, err := verifyExport(command, append(args, "-")[0], options)
		return printVerification(s, verificationOf(report, options), err)
	})
}

// verifyOptions refuses an empty flag, so that an unset variable in a script
// cannot turn a check off.
func verifyOptions(cmd *cobra.Command, key, head string) (options replay.Options, err error) {
	if cmd.Flags().Changed("public-key") {
		if options.PublicKey = server.ParsePublicKey(key); options.PublicKey == nil {
			return options, usagef("--public-key is not an Ed25519 public key; give its 32 bytes in base64 or hex")
		}
	}
	if cmd.Flags().Changed("head") {
		if options.Head, err = replay.ParseHead(head); err != nil {
			return options, usagef("--head: %w", err)
		}
	}
	return options, nil
}

func verifyExport(cmd *cobra.Command, path string, options replay.Options) (replay.Report, error) {
	input := cmd.InOrStdin()
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return replay.Report{}, refusal.New(codeInvalidFile, "%v. Give a file that `countersign audit export` wrote.", err)
		}
		defer func() { _ = file.Close() }()
		input = file
	}
	if stderr, ok := cmd.ErrOrStderr().(*os.File); ok && term.IsTerminal(int(stderr.Fd())) {
		progress := verifyProgress{terminal: stderr}
		defer progress.clear()
		options.Progress = progress.show
	}
	return replay.Verify(replay.Lines(input), options)
}

// verifyProgress keeps one line of a terminal up to date.
type verifyProgress struct {
	terminal io.Writer
	shownAt  time.Time
	width    int
}

func (p *verifyProgress) show(r replay.Report) {
	if time.Since(p.shownAt) >= 100*time.Millisecond {
		p.shownAt = time.Now()
		p.width, _ = fmt.Fprintf(p.terminal, "\rVerified %d events, up to %s", r.Events, r.Time.Format(time.DateOnly))
	}
}

func (p *verifyProgress) clear() { _, _ = fmt.Fprintf(p.terminal, "\r%*s\r", p.width, "") }

// verification is the outcome. After a fault, it describes the log before that.
type verification struct {
	Verified        bool             `json:"verified"`
	Fault           *replay.Fault    `json:"fault,omitzero"`
	Account         string           `json:"account"`
	PublicKey       string           `json:"public_key"`
	EarlierKeys     []string         `json:"earlier_keys,omitempty"`
	Head            string           `json:"head"`
	LastCommitAt    time.Time        `json:"last_commit_at,omitzero"`
	Commits         int              `json:"commits"`
	Strays          int              `json:"strays"`
	Events          int              `json:"events"`
	Orders          int              `json:"orders"`
	Admissions      int              `json:"admissions"`
	ImportedSends   int              `json:"imported_sends"`
	Mandates        int              `json:"mandates"`
	MandatedSends   int              `json:"mandated_sends"`
	SignedApprovals int              `json:"signed_approvals"`
	Passkeys        []replay.Passkey `json:"passkeys"`
	Waited          []string         `json:"waited,omitempty"`
	Currency        string           `json:"currency"`
	Reserved        string           `json:"reserved"`
	Spent           string           `json:"spent"`
	NotRuledOut     []string         `json:"not_ruled_out"`
}

func verificationOf(r replay.Report, given replay.Options) verification {
	var earlier []string
	for _, key := range r.End.Retired {
		earlier = append(earlier, base64.StdEncoding.EncodeToString(key.PublicKey))
	}
	return verification{
		Account: r.Account, PublicKey: base64.StdEncoding.EncodeToString(r.PublicKey), Head: r.Head.String(), LastCommitAt: r.Time,
		Commits: r.Commits, Strays: r.Strays, Events: r.Events, Orders: r.Orders, Admissions: r.Admissions, ImportedSends: r.ImportedSends,
		Currency: string(r.Currency), Reserved: r.Currency.Format(r.Totals.Reserved), Spent: r.Currency.Format(r.Totals.Spent),
		SignedApprovals: r.SignedApprovals, Passkeys: append([]replay.Passkey{}, r.Passkeys...), Waited: r.Waited,
		Mandates: r.Mandates, MandatedSends: r.MandatedSends, EarlierKeys: earlier, NotRuledOut: notRuledOut(r, given),
	}
}

func notRuledOut(r replay.Report, given replay.Options) (doubts []string) {
	if given.PublicKey == nil && given.Head != r.Head {
		doubts = append(doubts, "The log may have been rewritten and signed with another key. Give --public-key, from a source that you trust.")
	}
	if given.Passkeys == nil && r.SignedApprovals > 0 {
		doubts = append(doubts, "A passkey may not be that of the person whom it names. Give --passkeys, with the fingerprints that each has confirmed.")
	}
	switch {
	case given.Head == replay.Head{}:
		doubts = append(doubts, "Its end may have been cut off. Give --head, as it was kept elsewhere.")
	case given.Head.Sequence < r.Head.Sequence:
		doubts = append(doubts, fmt.Sprintf("The head vouches for the log up to sequence %d. Its end may have been cut off after that.", given.Head.Sequence))
	}
	return doubts
}

func printVerification(out *session, v verification, err error) error {
	if err == nil {
		v.Verified = true
		return out.print(v, v.text())
	}
	if v.Fault, _ = errors.AsType[*replay.Fault](err); v.Fault == nil {
		return err
	}
	v.NotRuledOut = nil
	return errors.Join(out.print(v, ""), refusal.New(codeFault, "%v", v.Fault))
}

func (v verification) text() text {
	var f fields
	f.add("Account", v.Account)
	f.add("Public key", v.PublicKey)
	for _, key := range v.EarlierKeys {
		f.add("Earlier key", key)
	}
	f.add("Head", v.Head)
	f.add("Last commit", moment(v.LastCommitAt))
	f.add("Read", fmt.Sprintf("commits %d, events %d, orders %d, sends %d", v.Commits, v.Events, v.Orders, v.Admissions))
	if v.Strays > 0 {
		f.add("Strays", fmt.Sprintf("%d, with no effect", v.Strays))
	}
	if v.Mandates > 0 {
		f.add("Mandates", fmt.Sprintf("%d, which were the authority for %d of the sends", v.Mandates, v.MandatedSends))
	}
	if v.SignedApprovals > 0 {
		f.add("Signed approvals", fmt.Sprintf("%d, each checked against its passkey", v.SignedApprovals))
	}
	for _, change := range v.Waited {
		f.add("Took effect by waiting", change)
	}
	if v.ImportedSends > 0 {
		f.add("Imported sends", fmt.Sprintf("%d, made by an earlier system, whose authority the log cannot show", v.ImportedSends))
	}
	f.add("Reserved", money(v.Reserved, v.Currency))
	f.add("Spent", money(v.Spent, v.Currency))
	shown := line("Verified: the chain is whole, and every send had authority.") + "\n" + aligned(f) + passkeyTable(v.Passkeys)
	for _, doubt := range v.NotRuledOut {
		shown += "\n" + line("Not ruled out: %s", doubt)
	}
	return shown
}
