package policy

import (
	"slices"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

// Intent is what an agent asks for. Make one with [NewIntent].
type Intent struct {
	Agent, Tool string
	Arguments   events.JSON
	// Machine is what the caller says of its machine, for rules on files.
	Machine events.Machine

	// plain holds the real values, even of the concealed arguments, unless the
	// intent was restored with only their hashes.
	plain      map[string]any
	concealed  []string
	standIns   map[string]any // what the log has of each concealed argument
	chosenBy   *Policy        // which chose them, and need not choose again
	onlyHashes bool
	restored   bool // from the log
	args       *object
	shape      shape
	meter      *Meter
}

// shape is what one policy makes of an intent without any record.
type shape struct {
	policy *Policy
	tool   *tool
	err    error

	ignored events.Ignored
}

// NewIntent decodes canonical arguments, which must be a JSON object.
func NewIntent(agent, tool string, arguments events.JSON) (*Intent, error) {
	plain, err := decodeObject(arguments)
	if err != nil {
		return nil, err
	}
	return &Intent{Agent: agent, Tool: tool, Arguments: arguments, plain: plain, args: (&object{}).with(plain)}, nil
}

// CheckShape does ahead of time the part of [Policy.Prepare] that needs no
// state, and leaves the result in the intent. Like [Intent.Conceal] it writes
// to the intent, so call it before sharing one.
func (p *Policy) CheckShape(i *Intent) {
	i.shape = p.shapeOf(i)
}

func (p *Policy) shapeOf(i *Intent) shape {
	if i.shape.policy == p {
		return i.shape
	}
	t := p.tools.find(i.Tool)
	if t == nil {
		return shape{policy: p, err: refuse(refusal.UnknownTool, "the policy has no tool %.128q; %s", i.Tool, suggest(i.Tool, p.tools.patterns()))}
	}
	return shape{policy: p, tool: t, err: t.checkShape(i), ignored: t.ignoredOf(i)}
}

func (t *tool) checkShape(i *Intent) error {
	var filled []string
	for name := range i.plain {
		if t.fillsIn(name) {
			filled = append(filled, name)
		}
	}
	if len(filled) > 0 {
		return refuse(refusal.InvalidArguments, "at %s: the service fills in this argument; leave it out", pointerTo(slices.Min(filled)))
	}
	if t.schema == nil || i.onlyHashes {
		return nil
	}
	if err := t.validate(i.plain); err != nil {
		return refuse(refusal.InvalidArguments, "%s; correct the arguments and propose again", explainViolations(err, slices.Concat(t.private, i.concealed)))
	}
	return nil
}
