package service

import (
	"cmp"
	"context"
	"io"

	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/backup"
	"github.com/countersign-ledger/countersign/internal/store/vault"
)

// Backup returns every account's log, with all that was acknowledged before the
// call, and the private values of its open orders. Writing it fails if the service stops, or the credential is revoked.
func (c *Caller) Backup(ctx context.Context) (Export, error) {
	manifest, err := c.manifest(ctx)
	var private []backup.Private
	if err == nil {
		private, err = c.service.openPrivate(ctx, manifest)
	}
	manifest.Private = uint64(len(private))
	return Export{Sequence: manifest.Lines(), Write: func(w io.Writer) error {
		err := manifest.Write(w, func(w io.Writer, head backup.Head) error {
			return c.writeLog(ctx, w, c.service.attached(head.Account), head.Sequence)
		})
		if err != nil {
			return err
		}
		return c.writePrivate(ctx, w, private)
	}}, err
}

// openPrivate names the values of the orders that are open. It comes after the
// manifest, so an order that it misses has closed since.
func (s *Service) openPrivate(ctx context.Context, manifest backup.Manifest) (all []backup.Private, err error) {
	for _, head := range manifest.Accounts {
		handles, err := vault.OpenHandles(ctx, s.attached(head.Account).Ledger)
		if err != nil {
			return nil, err
		}
		for _, handle := range handles {
			all = append(all, backup.Private{Account: head.Account, Handle: handle})
		}
	}
	return all, nil
}

func (c *Caller) writePrivate(ctx context.Context, w io.Writer, private []backup.Private) (err error) {
	for _, value := range private {
		value.Sealed, err = c.service.attached(value.Account).Vault.Sealed(ctx, value.Handle)
		if err = cmp.Or(err, c.life.Err(), c.service.serving.Err()); err != nil {
			return err
		}
		if err := value.Write(w); err != nil {
			return err
		}
	}
	return nil
}

// manifest lists the accounts after it takes the default's head, and so has
// every one that the default's log names up to there.
func (c *Caller) manifest(ctx context.Context) (backup.Manifest, error) {
	m := backup.Manifest{MadeAt: c.tenant.Ledger.Now(), PublicKey: c.tenant.Ledger.Chain().PublicKey}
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
