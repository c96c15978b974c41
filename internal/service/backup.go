package service

import (
	"context"
	"io"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/backup"
)

// Backup returns every account's log, with all that was acknowledged before the
// call. Writing it fails if the service stops, or the credential is revoked.
func (c *Caller) Backup(ctx context.Context) (Export, error) {
	manifest, err := c.manifest(ctx)
	return Export{Sequence: manifest.Lines(), Write: func(w io.Writer) error {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(c.service.serving, cancel)()
		defer context.AfterFunc(c.life, cancel)()
		return manifest.Write(w, func(w io.Writer, head backup.Head) error {
			chain := events.Chain{Account: head.Account, PublicKey: manifest.PublicKey}
			return WriteLog(w, &chain, c.service.attached(head.Account).Log.Read(ctx, 0, head.Sequence))
		})
	}}, err
}

// manifest lists the accounts after it takes the default's head, and so has
// every one that the default's log names up to there.
func (c *Caller) manifest(ctx context.Context) (backup.Manifest, error) {
	m := backup.Manifest{MadeAt: c.tenant.Ledger.Now(), PublicKey: c.tenant.PublicKey}
	if _, err := c.tenant.Ledger.Read(ctx, func(s *decide.State) error { return decide.AuthorizeBackup(s, c.actor()) }); err != nil {
		return m, err
	}
	m.Accounts = []backup.Head{c.tenant.backupHead()}
	list, err := c.Accounts(ctx)
	if err != nil {
		return m, err
	}
	for _, account := range list.Accounts[1:] {
		t, err := c.service.tenant(ctx, account.Name)
		if err == nil {
			_, err = t.Ledger.Read(ctx, func(*decide.State) error { return nil })
		}
		if err != nil {
			return m, refusal.New(refusal.Unavailable, "No backup was made, since it would lack the account %q: %v", account.Name, err)
		}
		m.Accounts = append(m.Accounts, t.backupHead())
	}
	return m, nil
}

func (t *tenant) backupHead() backup.Head {
	head := t.Ledger.Head()
	return backup.Head{Account: t.Name, Sequence: head.Sequence, Hash: head.Hash}
}
