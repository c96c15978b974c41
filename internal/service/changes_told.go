package service

import (
	"context"
	"crypto/hmac"
	"fmt"
	"strconv"
	"strings"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/eventtext"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

var changeTitles = map[events.ChangeKind]string{
	events.ChangeOfPasskey: "A NEW PASSKEY will sign approvals, unless an operator refuses it.",
	events.ChangeOfPolicy:  "A NEW POLICY may weaken a signed rule, unless an operator refuses it.",
	events.ChangeOfRecords: "WRITTEN RECORDS will decide what needs signatures, unless an operator refuses them.",
}

// changeNotices has one for each change that would take effect by waiting. A wait that begins again makes another.
func (t *tenant) changeNotices(s *decide.State) (notices []AccountNotice) {
	for _, c := range decide.UnrefusedChanges(s) {
		notices = append(notices, AccountNotice{
			ID: fmt.Sprint("change ", c.Change, " ", c.Due.UnixMilli()), Kind: string(c.Kind) + "_pending", Title: changeTitles[c.Kind],
			Detail: eventtext.Change(c.ChangeProposed), Path: t.refusalPath(c), Until: c.Due,
		})
	}
	return notices
}

// refusalPath leads to a page that refuses a change with no sign-in. Its code is "ACCOUNT.NUMBER.SEAL".
func (t *tenant) refusalPath(c state.Change) string { return "/refuse?code=" + t.refusalCode(c) }

func (t *tenant) refusalCode(c state.Change) string {
	body := fmt.Sprintf("%s.%d", t.Name, c.Change)
	return body + "." + t.Keyring.Seal("refuse", fmt.Sprintf("%s.%s.%d", body, c.Digest, c.ProposedAt.UnixMilli()))
}

var errRefusalCode = refusal.New(refusal.NotFound, "This link is not whole, or is out of date. Follow the one in the latest notice, or sign in and look under Changes.")

// ToldChange returns the change of a notice's link, without its policy or records.
func (s *Service) ToldChange(ctx context.Context, code string) (shown client.Change, _ error) {
	t, number, err := s.readRefusalCode(ctx, code)
	if err != nil {
		return shown, err
	}
	err = t.lookUp(ctx, func(now *decide.State) error {
		c := now.Change(number)
		if c.Change == 0 || !hmac.Equal([]byte(code), []byte(t.refusalCode(c))) {
			return errRefusalCode
		}
		shown = s.presentChange(now, projections.Credential{}, c)
		return nil
	})
	return shown, err
}

// RefuseAsTold refuses the change of a notice's link.
func (s *Service) RefuseAsTold(ctx context.Context, code, reason string) error {
	if _, err := s.ToldChange(ctx, code); err != nil {
		return err
	}
	t, number, err := s.readRefusalCode(ctx, code)
	if err != nil {
		return err
	}
	_, err = t.Ledger.Do(ctx, ledger.Command{Urgent: true, Decide: func(now *decide.State) ([]events.Event, error) {
		return decide.RefuseAsTold(now, decide.ChangeObjection{Change: number, Reason: reason})
	}})
	return err
}

func (s *Service) readRefusalCode(ctx context.Context, code string) (*tenant, int64, error) {
	account, rest, _ := strings.Cut(code, ".")
	digits, _, _ := strings.Cut(rest, ".")
	number, _ := strconv.ParseInt(digits, 10, 64) // there is no change 0
	t, err := s.tenant(ctx, account)
	if refusal.CodeOf(err) == refusal.Unauthenticated {
		err = errRefusalCode
	}
	return t, number, err
}
