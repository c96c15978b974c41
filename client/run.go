package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/countersign-ledger/countersign/events"
)

const (
	claimGrace    = 2 * time.Second  // for a claim under way to finish, and again to give it back
	reportTimeout = 30 * time.Second // a report outlives its caller's context, but not for ever
	maxClaims     = 5                // of an order that keeps looking claimable and being refused
)

// Permit is the right to run one call, once, now.
type Permit struct {
	// Order is the claimed order. Its Arguments are the ones to run.
	Order Order
	// Attempt won the claim. Another process can report with it.
	Attempt string
	// Edited is set if an operator changed the arguments. Tell the model so.
	Edited bool

	client *Client
}

// Report says what came of the call, and fills in outcome.Attempt. Without a
// report, the order becomes UNKNOWN at its deadline.
func (p *Permit) Report(ctx context.Context, outcome OutcomeRequest) (Order, error) {
	outcome.Attempt = p.Attempt
	order, err := p.client.Report(ctx, p.Order.ID, outcome)
	if err == nil && (order.ID != p.Order.ID || order.Status != events.StatusUnknown && !settled(order.Status)) {
		return Order{}, p.client.nonsense()
	}
	return order, err
}

// Acquire proposes an intent, waits for its approval, follows operators' edits
// and new prices, and claims the order. Run the call only if there is no error,
// with the permit's arguments, and then report.
//
// With Attach, identical calls at once may meet in one order. If that is free
// and a rule approved it, those that lose it get orders of their own.
//
// Besides a [*Problem], the error may be a [*PendingError], a [*NotRunError] or
// a [*DestinationError]. A claim that was won, or may have been, but is not
// handed over is reported as REJECTED; this can take 4 seconds past the context's end.
func (c *Client) Acquire(ctx context.Context, intent Intent, options ...RunOption) (*Permit, error) {
	f, err := c.start(ctx, intent, options)
	if err != nil {
		return nil, err
	}
	return f.acquire(ctx)
}

// claimWhenReady waits for the present order, or its replacement, and claims it.
func (f *follower) claimWhenReady(ctx context.Context) (*Permit, error) {
	for claims := 1; f.order.Destination == ""; claims++ {
		if err := cmp.Or(f.await(ctx), ctx.Err()); err != nil {
			return nil, err
		}
		if f.order.Destination != "" {
			break // the policy gave its replacement one
		}
		permit, err := f.claim(ctx)
		overtaken := errors.Is(err, ErrAlreadyClaimed) || errors.Is(err, ErrNotEligible) || errors.Is(err, ErrHeld)
		if !overtaken || claims == maxClaims {
			return permit, err
		}
		if err := f.refresh(ctx, 0); err != nil {
			return nil, err
		}
	}
	return nil, &DestinationError{f.order}
}

func (f *follower) claim(ctx context.Context) (*Permit, error) {
	if f.token == "" || !f.wanted.askedBy(f.order) {
		return nil, f.client.nonsense()
	}
	permit := &Permit{Order: f.order, Attempt: rand.Text(), Edited: f.edited && !f.asked.askedBy(f.order), client: f.client}
	lingering, cancel := outliving(ctx, claimGrace)
	defer cancel()
	claim := ClaimRequest{
		ClaimToken: f.token, Attempt: permit.Attempt, Generation: f.intent.Generation,
		Work: f.order.Work, Tool: f.order.Tool, Arguments: f.order.Arguments,
	}
	if f.order.Work != f.intent.Work {
		claim.CallerWork = f.intent.Work
	}
	order, err := f.client.Claim(lingering, f.order.ID, claim)
	if err == nil && (!f.same(order) || order.Status != events.StatusSending || order.Revoked) {
		err = f.client.nonsense()
	}
	if err = cmp.Or(ctx.Err(), err); err != nil {
		permit.giveBack(ctx)
		return nil, err
	}
	order.Arguments = f.order.Arguments // the very ones that the claim presented
	permit.Order = order
	return permit, nil
}

// outliving returns a context that ends some time after its parent.
func outliving(parent context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(parent, func() { time.AfterFunc(grace, cancel) })
	return ctx, func() { stop(); cancel() }
}

// giveBack says that the call did not run. Even a refusal can follow a win whose
// reply was lost, and the server ignores an attempt that did not win.
func (p *Permit) giveBack(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), claimGrace)
	defer cancel()
	_, _ = p.Report(ctx, OutcomeRequest{Status: events.StatusRejected})
}

// Result is what a function given to [Client.Run] has to tell. Both are optional.
type Result struct {
	// Amount is what the call cost, if that was less than approved.
	Amount string
	// Reference is the receiver's own number for what it did.
	Reference string
}

// Run acquires a permit, calls do at most once with the approved arguments, and
// reports, even if the context has ended. It returns the order as last seen.
//
// An error from do is returned, and leaves the order UNKNOWN with its money
// reserved, unless [NoEffect] marks it. A mark counts for one run only. A panic
// leaves it UNKNOWN too, and goes on. If the report fails,
// the error matches [ErrUnreported].
//
// For a tool with a destination, do is never called: Run waits for the service
// to send the order, and gives a [*NotRunError] if it closes unconfirmed.
func (c *Client) Run(ctx context.Context, intent Intent, do func(ctx context.Context, arguments events.JSON) (Result, error), options ...RunOption) (Order, error) {
	f, err := c.start(ctx, intent, options)
	if err != nil {
		return Order{}, err
	}
	permit, err := f.acquire(ctx)
	if err == nil {
		return permit.run(ctx, do)
	}
	if errors.As(err, new(*DestinationError)) {
		if err = f.await(ctx); err == nil && f.order.Destination == "" {
			err = fmt.Errorf("the tool %s lost its destination while order %s waited; make the call again", intent.Tool, f.order.ID)
		}
	}
	return f.order, err
}

func (p *Permit) run(ctx context.Context, do func(context.Context, events.JSON) (Result, error)) (order Order, err error) {
	outcome := OutcomeRequest{Status: events.StatusUnknown}
	defer func() {
		var unreported error
		if order, unreported = p.conclude(ctx, outcome); unreported != nil {
			err = errors.Join(err, fmt.Errorf("%w: %w", ErrUnreported, unreported))
		}
	}()
	result, err := do(ctx, p.Order.Arguments)
	switch {
	case err == nil:
		outcome = OutcomeRequest{Status: events.StatusConfirmed, Amount: result.Amount, Reference: result.Reference}
	case hadNoEffect(err):
		outcome.Status, err = events.StatusRejected, usedMarkError{err}
	}
	return Order{}, err
}

// usedMarkError holds a [NoEffect] that has spoken for one run. It says nothing
// of a run around that one, which may have acted first.
type usedMarkError struct{ error }

func (e usedMarkError) Unwrap() error { return e.error }

func hadNoEffect(err error) bool {
	switch err := err.(type) { //nolint:errorlint // errors.As would look inside a used mark
	case noEffectError:
		return true
	case usedMarkError:
		return false
	case interface{ Unwrap() []error }:
		return slices.ContainsFunc(err.Unwrap(), hadNoEffect)
	}
	return err != nil && hadNoEffect(errors.Unwrap(err))
}

// conclude reports an outcome. If its amount or reference is refused, the
// status is still recorded, and the refusal returned.
func (p *Permit) conclude(ctx context.Context, outcome OutcomeRequest) (Order, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), reportTimeout)
	defer cancel()
	order, err := p.Report(ctx, outcome)
	if errors.Is(err, ErrInvalidRequest) {
		order, _ = p.Report(ctx, OutcomeRequest{Status: outcome.Status})
	}
	if order.ID == "" {
		return p.Order, err
	}
	return order, err
}
