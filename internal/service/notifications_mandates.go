package service

import (
	"context"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/projections"
)

// DraftMandates lists the mandates that wait for a person, oldest first.
func (n *Notifications) DraftMandates(ctx context.Context) ([]*state.Mandate, error) {
	drafts, err := ledger.Get(ctx, n.tenant.Ledger, decide.WaitingMandates)
	slices.SortFunc(drafts, state.ByNumber)
	return drafts, err
}

// OpenMandates lists the mandates that are DRAFT or ACTIVE now.
func (n *Notifications) OpenMandates(ctx context.Context) ([]*state.Mandate, error) {
	return ledger.Get(ctx, n.tenant.Ledger, func(s *decide.State) []*state.Mandate {
		return slices.DeleteFunc(slices.Collect(s.OpenMandates()), func(m *state.Mandate) bool { return !m.At(s.Now).Status.Open() })
	})
}

// MandateNotice is a mandate as it stands.
type MandateNotice struct {
	client.Mandate
	// Asks is set for a question that the reader may answer.
	Asks bool
	// Overdue is what a question is owed for going unanswered.
	Overdue policy.Overdue
}

// MandateNotice reads a mandate for the holder of a credential or, given none, for operators at large.
func (n *Notifications) MandateNotice(ctx context.Context, id, credential string) (notice MandateNotice, _ error) {
	_, err := n.tenant.Ledger.Read(ctx, func(s *decide.State) error {
		reader := Caller{service: n.service, tenant: n.tenant, credential: s.Credential(credential)}
		m, err := decide.FindMandate(s, projections.Credential{}, id)
		if err != nil {
			return err
		}
		if m.Status != events.MandateStatusDraft {
			notice = MandateNotice{Mandate: reader.presentMandate(s, m)}
			return nil
		}
		notice.Mandate = reader.presentWholeMandate(s, m)
		if credential == "" {
			notice.Wants = string(decide.WantApprove)
		}
		notice.Asks, notice.Overdue = notice.Wants == string(decide.WantApprove), s.Rules.Reminders.At(s.Now.Sub(m.CreatedAt))
		return nil
	})
	return notice, err
}

// mandateStatusAfter is the status that an event gave its mandate, or none if it left that alone.
func (n *Notifications) mandateStatusAfter(ctx context.Context, event events.MandateEvent, at time.Time) (events.MandateStatus, error) {
	switch e := event.(type) {
	case events.MandateProposed:
		return projections.Mandate{}.Next(e, at).Status, nil
	case events.MandateDeclined:
		return events.MandateStatusDeclined, nil
	case events.MandateRevoked:
		return events.MandateStatusRevoked, nil
	case events.MandateFinished:
		return events.MandateStatusFinished, nil
	case events.MandateApproved:
		m, err := ledger.Get(ctx, n.tenant.Ledger, func(s *decide.State) *state.Mandate { return s.Mandate(e.Mandate) })
		if m == nil || !m.ActiveAt.Equal(at) {
			return "", err
		}
		return events.MandateStatusActive, err
	}
	return "", nil
}
