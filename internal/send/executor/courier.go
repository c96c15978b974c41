package executor

import (
	"context"
	"errors"
	"time"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/decide"
	"github.com/countersign-ledger/countersign/internal/core/policy"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/store/ledger"
	"github.com/countersign-ledger/countersign/internal/store/vault"
	"github.com/countersign-ledger/countersign/projections"
)

const (
	// lookupTimeout is for a destination that today's policy no longer has.
	lookupTimeout = 10 * time.Second
	revealTimeout = 10 * time.Second
)

// courier takes one order through one try.
type courier struct {
	Config
	name string
	host ledger.Host
	// running ends at shutdown, and finishing a grace period later.
	running, finishing context.Context
}

func newCourier(running, finishing context.Context, config Config, name string) *courier {
	return &courier{Config: config, name: name, host: config.Ledger.Host(), running: running, finishing: finishing}
}

func (c *courier) carry(e errand) result {
	arguments, err := c.reveal(e.order)
	switch {
	case err != nil:
		c.Logger.Warn("an order waits because its private values cannot be read", "order", e.order.ID, "error", err)
		// This counts as a fruitless lookup, so that the wait grows.
		return result{backedOff: true, retryIn: decide.Backoff(e.lookups, 0)}
	case e.order.Status == events.StatusUnknown && decide.HasLookup(e.order):
		return c.reconcile(e, arguments)
	}
	r := c.send(e.order.ID, arguments, decide.Admit)
	if r.lookUpFirst {
		return c.lookUpAndSend(e, arguments)
	}
	return r
}

// reveal returns an order's arguments as the receiver is to see them.
func (c *courier) reveal(order *projections.Order) (events.JSON, error) {
	switch {
	case order.Private.IsZero():
		return order.Arguments, nil
	case c.Vault == nil:
		return "", vault.ErrMissing
	}
	ctx, cancel := c.host.WithTimeout(c.running, revealTimeout)
	defer cancel()
	return c.Vault.Reveal(ctx, order)
}

// reconcile asks what became of an order before it tries to send it again.
func (c *courier) reconcile(e errand, arguments events.JSON) result {
	timeout, hold := c.consult(e.order)
	if e.lookupIn > 0 && hold != "" {
		return result{hold: hold, retryIn: e.lookupIn}
	}
	finding := c.lookUp(e.order, arguments, timeout)
	var r result
	switch {
	case finding.Outcome.Status != "":
		c.record(e.order.ID, func(s *decide.State) ([]events.Event, error) { return decide.Settle(s, e.order.ID, finding.Outcome) })
	case !finding.DidNothing:
		r = c.send(e.order.ID, arguments, decide.Admit)
	}
	r.backedOff, r.retryIn = true, decide.Backoff(e.lookups, finding.RetryAfter)
	return r
}

func (c *courier) consult(order *projections.Order) (timeout time.Duration, hold string) {
	timeout = lookupTimeout
	// Asking needs no authority, so it goes ahead even if the log cannot be read.
	_, _ = c.Ledger.Read(c.running, func(s *decide.State) error {
		if timing, found := s.Rules.Timing(order.Target.Destination); found {
			timeout = timing.Timeout
		}
		hold = decide.HoldOf(s, order).Code
		return nil
	})
	return timeout, hold
}

func (c *courier) lookUp(order *projections.Order, arguments events.JSON, timeout time.Duration) decide.Finding {
	ctx, cancel := c.host.WithTimeout(c.running, timeout)
	defer cancel()
	return decide.ReadAnswer(decide.Exchange{Order: order, Arguments: arguments, Source: events.FromLookup}, c.Sender.Lookup(ctx, order))
}

// permit is an admission, and what is needed to use it.
type permit struct {
	events.Admitted
	// order and rules are as they stood when the admission was decided.
	order   *projections.Order
	rules   *policy.Policy
	timeout time.Duration
	// startBy is SendBy on this process's monotonic clock, which no other
	// writer's clock and no change of the date can move.
	startBy time.Time
}

// send makes one request if, and only if, its admission is acknowledged.
func (c *courier) send(id string, arguments events.JSON, rule admissionRule) result {
	p, mayLapse, err := c.admit(id, rule)
	refused, _ := errors.AsType[*refusal.Error](err)
	switch {
	case err == nil:
		c.report(p, c.use(p, arguments))
	case errors.Is(err, decide.ErrLookUpFirst):
		return result{lookUpFirst: true}
	case refused == nil:
		c.Logger.Error("an admission failed", "order", id, "error", err)
	case refused.Code == refusal.Held:
		return result{hold: refused.Hold, mayLapse: mayLapse}
	case refused.Code == refusal.CommitUnknown:
		c.report(p, decide.Finding{DidNothing: true, Reason: "Its admission was not acknowledged in time, so no send began."})
	}
	return result{retryIn: retryPause}
}

func (c *courier) admit(id string, rule admissionRule) (p permit, mayLapse bool, err error) {
	_, err = c.Ledger.Do(c.running, ledger.Command{Decide: func(s *decide.State) ([]events.Event, error) {
		admitted, err := rule(s, id, c.name)
		if refused, ok := errors.AsType[*refusal.Error](err); ok {
			mayLapse = decide.MayLapse(s, refused.Hold)
			return nil, err
		}
		order := s.Order(id)
		timing, _ := s.Rules.Timing(order.Target.Destination)
		startBy := c.host.Monotonic().Add(admitted.SendBy.Sub(c.Ledger.Now()))
		p = permit{Admitted: admitted, order: order, rules: s.Rules, timeout: timing.Timeout, startBy: startBy}
		return []events.Event{admitted}, err
	}})
	return p, mayLapse, err
}

func (c *courier) use(p permit, arguments events.JSON) decide.Finding {
	// The deadline is fixed before the check, so a stall between the two shortens the send.
	ctx, cancel := c.host.WithTimeout(c.finishing, p.timeout)
	defer cancel()
	if c.host.Monotonic().After(p.startBy) || c.Ledger.Now().After(p.SendBy) {
		return decide.Finding{DidNothing: true, Reason: "Too little of its lease was left to begin the send."}
	}
	exchange := decide.Exchange{Order: p.order, Arguments: arguments, Source: events.FromAnswer, Rules: p.rules, First: p.order.Attempts == 0}
	return decide.ReadAnswer(exchange, c.Sender.Send(ctx, p.order, arguments))
}

func (c *courier) report(p permit, finding decide.Finding) {
	if finding.Outcome.Status == "" {
		c.Logger.Warn("a send gave no outcome", "order", p.Order, "reason", finding.Reason)
	}
	c.record(p.Order, func(s *decide.State) ([]events.Event, error) { return decide.Report(s, p.Admitted, finding) })
}

// record keeps trying through an outage: what the receiver said may be
// known nowhere else.
func (c *courier) record(id string, decideReport func(*decide.State) ([]events.Event, error)) {
	for {
		_, err := c.Ledger.Do(c.finishing, ledger.Command{Decide: decideReport})
		code := refusal.CodeOf(err)
		passing := code == refusal.Unavailable || code == refusal.CommitUnknown || code == refusal.TooMany
		if passing && c.host.Sleep(c.finishing, retryPause) {
			continue
		}
		if err != nil {
			c.Logger.Error("what came of a send could not be recorded; the order will be UNKNOWN", "order", id, "error", err)
		}
		return
	}
}
