package policy

import (
	"cmp"
	"strings"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
	"github.com/countersign-ledger/countersign/internal/text/pattern"
)

var fieldPath = pattern.Lazy(`^[-\w@$]{1,64}(\.[-\w@$]{1,64}){0,7}$`)

func (r *reader) orderIDIn(n *node, t *tool) string {
	field := r.text(n)
	top, _, nested := strings.Cut(field, ".")
	switch {
	case !fieldPath(field):
		r.fail(n, "order_id_in: %.60q is not a field's name; write one such as idempotency_key, or metadata.order for a field of an object", field)
	case !nested && t.fillsIn(top):
		r.fail(n, "order_id_in: %s is also filled in; keep one of them", top)
	case strings.Contains(t.route.path, "{args."+top+"}"):
		r.fail(n, "order_id_in: %s goes in the path, and so not in the body; write {order} in the path, or name another field", top)
	}
	return field
}

// WithOrderID adds an order's id to its arguments, if the target wants it in a field.
func WithOrderID(target events.Target, arguments events.JSON, id string) (events.JSON, error) {
	if target.OrderIDIn == "" {
		return arguments, nil
	}
	members, err := decodeObject(arguments)
	if err != nil {
		return "", err
	}
	if !setField(members, target.OrderIDIn, id) {
		return "", refuse(refusal.InvalidArguments, "the service puts the order's id in %s; leave that out, and make anything that holds it an object", target.OrderIDIn)
	}
	return encodeObject(members)
}

// setField adds a field, unless one is in its way. It compares without regard to case, as many receivers do.
func setField(members map[string]any, path, value string) bool {
	name, rest, nested := strings.Cut(path, ".")
	for key := range members {
		if strings.EqualFold(key, name) && (!nested || key != name) {
			return false
		}
	}
	if !nested {
		members[name] = value
		return true
	}
	if _, found := members[name]; !found {
		members[name] = map[string]any{}
	}
	inner, isObject := members[name].(map[string]any)
	return isObject && setField(inner, rest, value)
}

// checkRoomForID tries [WithOrderID], with the real values of the private arguments.
// A recheck has only their hashes, and passes them over.
func checkRoomForID(target events.Target, arguments events.JSON, i *Intent) error {
	if target.OrderIDIn == "" {
		return nil
	}
	members, err := decodeObject(arguments)
	if err != nil {
		return err
	}
	for _, name := range i.concealed {
		if members[name] = i.plain[name]; i.onlyHashes {
			members[name] = map[string]any{}
		}
	}
	plain, err := encodeObject(members)
	_, taken := WithOrderID(target, plain, "")
	return cmp.Or(err, taken)
}
