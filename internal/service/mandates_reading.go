package service

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/core/state"
	"github.com/countersign-ledger/countersign/internal/store/projector"
)

const (
	// recheckDraftEvery is for a draft that ends by expiry, or by an event that does not name it.
	recheckDraftEvery = time.Second
	// mandatesReadAtOnce bounds one turn of a listing in the loop.
	mandatesReadAtOnce = 256
	// maxMandatePageBytes ends a page well within one NATS message.
	maxMandatePageBytes = 512 << 10
)

// AwaitMandate is [Caller.Mandate] for a wait such as "30s".
func (c *Caller) AwaitMandate(ctx context.Context, id, wait string) (client.Mandate, error) {
	patience, err := readWait(wait)
	if err != nil {
		return client.Mandate{}, err
	}
	return c.Mandate(ctx, id, patience)
}

// Mandate returns a mandate, after waiting so long at most for it not to be a draft.
func (c *Caller) Mandate(ctx context.Context, id string, wait time.Duration) (mandate client.Mandate, _ error) {
	changed, stop := c.tenant.waiters.add(id, nil)
	defer stop()
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for {
		last := waiting.Err() != nil || c.service.serving.Err() != nil
		_, err := c.read(ctx, decide.ToReadOrders, func(s *decide.State) error {
			m, err := decide.FindMandate(s, c.credential, id)
			if err == nil && (last || m.Status != events.MandateStatusDraft) {
				mandate = c.presentWholeMandate(s, m)
			}
			return err
		})
		if err != nil || mandate.ID != "" {
			return mandate, err
		}
		select {
		case <-changed:
		case <-time.After(recheckDraftEvery):
		case <-c.life.Done():
		case <-waiting.Done():
		case <-c.service.serving.Done():
		}
	}
}

// mandateListing fills one page.
type mandateListing struct {
	*Caller
	projector.MandateQuery
	statuses []events.MandateStatus
	size     int
	page     client.MandatePage
}

// Mandates lists the mandates that the caller may see, newest first.
func (c *Caller) Mandates(ctx context.Context, filter client.MandateFilter) (client.MandatePage, error) {
	sequence, refused := c.authorize(ctx, decide.ToReadOrders)
	l, invalid := c.mandateListing(filter)
	if err := cmp.Or(refused, invalid); err != nil {
		return client.MandatePage{}, err
	}
	if len(l.statuses) > 0 && !slices.ContainsFunc(l.statuses, func(s events.MandateStatus) bool { return !s.Open() }) {
		return l.open(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, viewPatience)
	defer cancel()
	// Only the state knows a mandate's status, so the views give just the candidates.
	for {
		ids, err := c.tenant.Views.MandateIDs(ctx, sequence, l.MandateQuery)
		if err != nil {
			return l.page, viewsFailed(err)
		}
		page, err := get(ctx, c, decide.ToReadOrders, func(s *decide.State) client.MandatePage {
			var candidates []*state.Mandate
			for _, id := range ids {
				if m := s.Mandate(id); m != nil {
					candidates, l.Before = append(candidates, m), m.Number
				}
			}
			return l.filled(s, candidates)
		})
		if l.page = page; err != nil || page.Next != "" || len(ids) < l.Limit {
			return page, err
		}
	}
}

func (c *Caller) mandateListing(filter client.MandateFilter) (_ *mandateListing, err error) {
	l := &mandateListing{Caller: c, page: client.MandatePage{Mandates: []client.Mandate{}}}
	l.MandateQuery = projector.MandateQuery{Agent: filter.Agent, IDPrefix: filter.IDPrefix, Before: math.MaxInt64, Limit: mandatesReadAtOnce}
	if c.credential.Role == events.Agent {
		l.Holder = c.credential.Name
	}
	for name := range strings.FieldsFuncSeq(filter.Status, func(r rune) bool { return r == ',' || r == ' ' }) {
		status := events.MandateStatus(strings.ToUpper(name))
		if !slices.Contains(events.MandateStatuses(), status) {
			return nil, refusal.New(refusal.InvalidRequest, "%.40q is not a status of a mandate. Choose from %s.", name, strings.Trim(fmt.Sprint(events.MandateStatuses()), "[]"))
		}
		l.statuses = append(l.statuses, status)
	}
	if filter.Cursor != "" {
		if l.Before, err = strconv.ParseInt(filter.Cursor, 10, 64); err != nil || l.Before < 1 {
			return nil, refusal.New(refusal.InvalidRequest, "%.40q is not a cursor. Pass the value of next from the page before, or leave it out.", filter.Cursor)
		}
	}
	l.size, err = pageSize(filter.Limit)
	return l, err
}

// open needs no views, so that questions can be answered while those are behind.
func (l *mandateListing) open(ctx context.Context) (client.MandatePage, error) {
	return get(ctx, l.Caller, decide.ToReadOrders, func(s *decide.State) client.MandatePage {
		all := s.DraftMandates()
		if slices.Contains(l.statuses, events.MandateStatusActive) {
			all = s.OpenMandates()
		}
		var candidates []*state.Mandate
		for m := range all {
			if m.Number < l.Before && cmp.Or(l.Agent, m.Agent) == m.Agent && strings.HasPrefix(m.ID, l.IDPrefix) {
				candidates = append(candidates, m)
			}
		}
		slices.SortFunc(candidates, func(a, b *state.Mandate) int { return state.ByNumber(b, a) })
		return l.filled(s, candidates)
	})
}

// filled returns the page with those of some candidates that belong on it. It has a Next if one did not fit.
func (l *mandateListing) filled(s *decide.State, candidates []*state.Mandate) client.MandatePage {
	page, bytes := l.page, 0
	for _, shown := range page.Mandates {
		bytes += sizeOfMandate(shown)
	}
	for _, m := range candidates {
		if len(l.statuses) > 0 && !slices.Contains(l.statuses, m.At(s.Now).Status) || !decide.SeesMandate(s, l.credential, m) {
			continue
		}
		if len(page.Mandates) == l.size || bytes > maxMandatePageBytes {
			page.Next = strconv.FormatInt(m.Number+1, 10)
			break
		}
		shown := l.presentMandate(s, m)
		page.Mandates, bytes = append(page.Mandates, shown), bytes+sizeOfMandate(shown)
	}
	return page
}

// sizeOfMandate is about the length of its encoding, whose sentences repeat its terms.
func sizeOfMandate(m client.Mandate) int {
	size := 1024 + len(m.Purpose) + len(m.Reason)
	for _, sentence := range m.Sentences {
		size += 2 * len(sentence)
	}
	return size
}
