package policy

import (
	"errors"
	"time"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// A proposal must fit in one commit, beside the intent that it came from.
const (
	maxPreparedBytes = 256 << 10
	maxKeyBytes      = 4 << 10
)

// Proposal is the exact effect that an intent would have.
type Proposal struct {
	events.Effect
	Digest string
	// Key says what the order is about, and is empty if the tool has none.
	Key events.JSON
	// Labels is nil if the tool has none.
	Labels map[string]string
	// Pinned is the record that the tool pins, if it pins one.
	Pinned events.JSON
	// AskIfRepeated is how long an order with this tool and key bars the
	// automatic approval of another. Zero means that it does not.
	AskIfRepeated time.Duration

	agent string
	// args is what expressions see, and seen its JSON. They may hold more than is sent.
	args  *object
	seen  events.JSON
	meter *Meter
	// intent has the shell line or the files, which are never filled in, and of which the log has all that rules judge.
	intent *Intent
}

// Prepare checks an intent, fills in what the service supplies, and prices it.
// It refuses with unknown_tool, invalid_arguments, check_failed or too_large,
// and with unavailable if another policy chose the arguments to conceal.
func (p *Policy) Prepare(i *Intent, records Records, now time.Time) (*Proposal, error) {
	shape := p.shapeOf(i)
	if shape.err != nil {
		return nil, shape.err
	}
	t := shape.tool
	private, err := p.privateOf(t, i)
	if err != nil {
		return nil, err
	}
	pr := &Proposal{AskIfRepeated: t.askIfRepeated, agent: i.Agent, args: i.args, seen: i.Arguments, meter: i.meter, intent: i}
	pr.Effect = events.Effect{Tool: i.Tool, Arguments: i.Arguments, Currency: p.Limits.Currency, Private: private}
	s := p.scopeOf(pr, records, now)
	unfilled := t.fill(pr, s)
	s.args, s.arguments = pr.args, pr.seen
	if err := t.check(s, unfilled); err != nil {
		return nil, err
	}
	if err := t.complete(pr, i, s); err != nil {
		return nil, err
	}
	if pr.Labels, err = t.labelsOf(i, s); err != nil && !p.LabelsOptional {
		return nil, err
	}
	return pr, nil
}

// complete works out all that follows from the checked arguments.
func (t *tool) complete(pr *Proposal, i *Intent, s *scope) (err error) {
	if err := t.cost.checkCurrency(s, pr.Currency); err != nil {
		return err
	}
	if pr.Amount, err = t.cost.amount(s, pr.Currency); err != nil {
		return cannot("work out the cost", err)
	}
	if pr.Key, err = t.keyOf(s); err != nil {
		return err
	}
	if pr.Pin, pr.Pinned, err = t.pin.take(s); err != nil {
		return err
	}
	if pr.Arguments, err = t.sendable(pr.Arguments); err != nil {
		return err
	}
	if pr.Target, err = t.route.targetFor(pr.Arguments, i); err != nil {
		return err
	}
	if pr.Digest, err = pr.DigestOfCanonical(); err != nil {
		return cannot("make a digest", err)
	}
	return nil
}

// fill adds every argument that it can, so that the checks may still run, and
// returns the first failure.
func (t *tool) fill(pr *Proposal, s *scope) error {
	var failed error
	values := make(map[ref.Val]ref.Val, len(t.fills))
	for _, f := range t.fills {
		if value, err := f.value.eval(s); err == nil {
			values[types.String(f.name)] = value
		} else if failed == nil {
			failed = cannot("fill in "+string(pointerTo(f.name)), err)
		}
	}
	switch err := pr.add(values); {
	case failed != nil:
		return failed
	case errors.Is(err, errTooLarge) || len(pr.Arguments) > maxPreparedBytes:
		return refuse(refusal.TooLarge, "the prepared arguments are larger than %d KiB; send less, or have the policy fill in less", maxPreparedBytes>>10)
	case err != nil:
		return cannot("fill in the arguments", err)
	}
	return nil
}

// add passes new arguments through JSON, so that later expressions see just
// what the receiver will.
func (pr *Proposal) add(values map[ref.Val]ref.Val) error {
	if len(values) == 0 {
		return nil
	}
	added, err := toJSON(types.NewRefValMap(types.DefaultTypeAdapter, values), maxPreparedBytes)
	if err != nil {
		return err
	}
	decoded, err := decodeJSON(added)
	if err != nil {
		return err
	}
	joined := jsontext.Value(added)
	if sent := pr.Arguments; len(pr.args.keys) > 0 {
		joined = jsontext.Value(sent[:len(sent)-1] + "," + added[1:])
	}
	if err := joined.Canonicalize(); err != nil {
		return err
	}
	members, _ := decoded.(map[string]any)
	pr.Arguments, pr.seen, pr.args = events.JSON(joined), events.JSON(joined), pr.args.with(members)
	return nil
}

// check reports a failing check in preference to a failed fill, since the
// check says more. One that cannot be evaluated may only lack what the fill
// would have added, and so gives way to it.
func (t *tool) check(s *scope, unfilled error) error {
	for _, c := range t.checks {
		passed, err := c.that.holds(s)
		_, missing := errors.AsType[*missingRecordError](err)
		switch {
		case missing:
			return cannot("check the arguments", err)
		case err != nil && unfilled == nil:
			return refuse(refusal.CheckFailed, "the check %s cannot be evaluated (%s); correct the arguments, or ask an admin to look at the policy and records",
				clip(c.that.text, 200), clip(err.Error(), 400))
		case err == nil && !passed:
			return c.refusal()
		}
	}
	return unfilled
}

func (c check) refusal() error {
	if c.otherwise != "" {
		return refuse(refusal.CheckFailed, "%s", c.otherwise)
	}
	return refuse(refusal.CheckFailed, "the policy requires that %s; correct the arguments and propose again", clip(c.that.text, 400))
}

func (t *tool) keyOf(s *scope) (events.JSON, error) {
	if t.key == nil {
		return "", nil
	}
	value, err := t.key.eval(s)
	if err != nil {
		return "", cannot("work out the key", err)
	}
	switch key, err := toJSON(value, maxKeyBytes); {
	case errors.Is(err, errTooLarge):
		return "", refuse(refusal.TooLarge, "the key %s is larger than %d KiB; send a shorter value", clip(t.key.text, 80), maxKeyBytes>>10)
	case err != nil:
		return "", cannot("work out the key", err)
	case key == "null":
		return "", refuse(refusal.InvalidArguments, "the key %s is null; give it a value", clip(t.key.text, 80))
	default:
		return key, nil
	}
}

// cannot turns a step's failure into its refusal.
func cannot(step string, err error) error {
	if missing, ok := errors.AsType[*missingRecordError](err); ok {
		return refuse(refusal.CheckFailed, "%v; check the name, or have the record added", missing)
	}
	return refuse(refusal.InvalidArguments, "cannot %s: %s. Correct the arguments, or ask an admin to look at the policy and records", step, clip(err.Error(), 400))
}
