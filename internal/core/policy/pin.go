package policy

import (
	"fmt"

	"cel.dev/cel-go/common/types"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

// pin says which record an order depends on.
type pin struct {
	kind string
	name *expression
}

// entityTag is what may stand between the quotes of an If-Match header.
var entityTag = pattern.Lazy(`^[!#-~]{1,256}$`)

func (r *reader) pin(n *node) *pin {
	p := &pin{}
	r.fields(n, "a pin", fields{
		{"kind", func(v *node) { p.kind = r.name(v, r.text(v)) }},
		{"name", func(v *node) { p.name = r.expression(v, asName) }},
	})
	r.require(n, "this pin", "kind", "jobs")
	r.require(n, "this pin", "name", "args.job")
	return p
}

// take returns the record's present version, and the record.
func (p *pin) take(s *scope) (events.Pin, events.JSON, error) {
	if p == nil {
		return events.Pin{}, "", nil
	}
	name, record, err := p.find(s)
	if err != nil {
		return events.Pin{}, "", cannot("find the record to pin", err)
	}
	taken, err := versionOf(events.Pin{Kind: p.kind, Name: name}, record)
	return taken, record, err
}

func (p *pin) find(s *scope) (string, events.JSON, error) {
	value, err := p.name.eval(s)
	if err != nil {
		return "", "", err
	}
	name, isText := value.(types.String)
	if !isText {
		return "", "", fmt.Errorf("%s gives %s, not a string", clip(p.name.text, 80), value.Type().TypeName())
	}
	record, err := s.recordText(p.kind, string(name))
	return string(name), record, err
}

func versionOf(taken events.Pin, record events.JSON) (events.Pin, error) {
	members, _ := decodeObject(record) // anything else has no version field
	version, versioned := members["version"]
	if !versioned {
		taken.Hash = events.Hash([]byte(record))
		return taken, nil
	}
	taken.Version, _ = scalarText(version)
	if _, isBool := version.(bool); isBool || !entityTag(taken.Version) {
		return events.Pin{}, refuse(refusal.CheckFailed,
			"the version of record %.128q of kind %.128q cannot be sent as If-Match; have it set to a number, or to 1 to 256 ASCII characters with no space or double quote",
			taken.Name, taken.Kind)
	}
	return taken, nil
}
