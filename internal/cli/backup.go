package cli

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/server"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/replay"
)

const notInBackup = "The signing key and secrets are not in a backup."

func backupCommand() *cobra.Command {
	return calling(&cobra.Command{
		Use: "backup FILE", Short: "Write every account's log to FILE, while the service runs", Args: takes("FILE"),
		Long: "Writes every account's log to FILE, once it is whole and verified. It needs an\nadmin of the account default.\n\n" + notInBackup,
	}, func(s *session, args []string) error {
		if args[0] == "" || args[0] == "-" {
			return usagef("FILE must name a file, since a backup is verified before it is put in place")
		}
		ctx, stop := untilSignal(s.ctx)
		defer stop()
		manifest, err := backup.Save(ctx, args[0], s.api.Backup)
		if err != nil {
			return err
		}
		return s.print(manifest, line("Wrote and verified %s.", args[0])+"\n"+backupHeads(manifest)+"\n"+
			line("%s Keep the key apart: a restore needs it.", notInBackup))
	})
}

func backupHeads(manifest backup.Manifest) text {
	rows := [][]string{{"ACCOUNT", "HEAD"}}
	for _, head := range manifest.Accounts {
		rows = append(rows, []string{head.Account, head.String()})
	}
	return aligned(rows)
}

// restoring is the flags of restore.
type restoring struct {
	command *cobra.Command
	config  server.Config
	account string
	heads   []string
}

func restoreCommand() *cobra.Command {
	r := &restoring{command: &cobra.Command{
		Use: "restore FILE {--data DIR | --nats URL --key FILE}", Short: "Verify a backup, and put its logs back, paused", Args: takes("FILE"),
		Long: `Verifies all of a backup, and writes its logs where there are none. Stop every
server and executor first. Each account starts paused, since the backup knows
nothing of later sends and revocations.

` + notInBackup,
	}}
	flags := r.command.Flags()
	flags.StringVar(&r.config.Data, "data", "", "the data `DIR` to serve from; without --key, it must hold signing.key")
	writerFlags(r.command, &r.config)
	flags.IntVar(&r.config.Replicas, "replicas", 1, "keep `N` copies of each log, with --nats")
	flags.StringVar(&r.account, "account", "", "restore only the account with this `NAME`")
	flags.StringArrayVar(&r.heads, "head", nil, "an `[ACCOUNT=]SEQUENCE:HASH` kept elsewhere, which that log must reach and agree with; may be repeated")
	return alone(r.command, func(s *session, args []string) error { return r.run(s, args[0]) })
}

func (r *restoring) check() error {
	config := r.config
	if config.NATS != "" && config.Data == "" {
		config.Data = "." // only serving needs both
	}
	if err := cmp.Or(notEmpty(r.command, "data", "nats", "key", "account"), config.Check()); err != nil {
		return usageError{err}
	}
	return nil
}

func (r *restoring) knownHeads() (map[string]replay.Head, error) {
	known := map[string]replay.Head{}
	for _, given := range r.heads {
		account, place, named := strings.Cut(given, "=")
		if !named {
			account, place = cmp.Or(r.account, decide.DefaultAccount), given
		}
		head, err := replay.ParseHead(place)
		if err != nil {
			return nil, usagef("--head: %w", err)
		}
		if _, twice := known[account]; twice {
			return nil, usagef("--head is given twice for %.40q; give the later one", account)
		}
		known[account] = head
	}
	return known, nil
}

func (r *restoring) run(s *session, path string) error {
	known, err := r.knownHeads()
	if err = cmp.Or(r.check(), err); err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w; check the file's name", err)
	}
	defer file.Close()
	verified, err := backup.Verify(s.ctx, file, known)
	if err == nil && r.account != "" {
		err = verified.Only(r.account)
	}
	if err != nil {
		return fmt.Errorf("nothing was restored from %s: %w", path, err)
	}
	r.config.Log = warnings(r.command)
	reached, err := server.Restore(s.ctx, r.config, verified)
	if err != nil {
		return err
	}
	result := restoration{verified.Manifest, reached}
	return s.print(result, result.text())
}

type restoration struct {
	backup.Manifest
	// Reached is how far the lost logs had gone, where the data directory knew of more than the backup.
	Reached map[string]uint64 `json:"reached"`
}

func (r restoration) text() text {
	shown := line("Verified and restored the backup of %s.", moment(r.MadeAt)) + "\n" + backupHeads(r.Manifest) + "\n"
	for _, head := range r.Accounts {
		if reached := r.Reached[head.Account]; reached > 0 {
			shown += line("The lost log of %s had reached sequence %d.", head.Account, reached)
		}
	}
	return shown + line("Each is paused and not reconciled: only people approve, and orders that were approved in the backup are held.") +
		line("Serve with the same key, and check `countersign token list`: a token that was revoked since the backup is back, unless a data directory remembers it.") +
		line("Import what was sent since, which `countersign audit reconcile` lists, and then run `countersign resume --reconciled`.") +
		line(notInBackup)
}
