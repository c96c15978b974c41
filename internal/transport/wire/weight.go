package wire

import "github.com/countersign-ledger/countersign/internal/core/refusal"

// MaxWeight is the most memory that one body may become. The largest arguments
// fit, whatever their shape.
const MaxWeight = 48 << 20

// ErrTooHeavy refuses a body whose [Weight] is more than [MaxWeight].
var ErrTooHeavy = refusal.New(refusal.TooLarge, "The body has too many objects, lists and values: read, it would take more than %d MiB. Send less.", MaxWeight>>20)

// copiesOfBody is how often a body's text is held at once: as it came, in its
// canonical form, decoded, in a commit, in the answer, and so on.
const copiesOfBody = 8

// weights is about what each mark of JSON's structure costs once it has been
// decoded for the schema and again for the expressions.
var weights = [256]int{'{': 400, '[': 200, ':': 300, ',': 80}

var nesting = [256]int{'{': 1, '[': 1, '}': -1, ']': -1}

// Weight estimates the bytes of memory that a body becomes, without building
// anything. It stops where the body is too deep to be read at all.
func Weight(body []byte) int {
	weight, depth, quoted := copiesOfBody*len(body), 0, false
	for i := 0; i < len(body) && depth <= 2*maxDepth; i++ {
		switch c := body[i]; {
		case c == '"':
			quoted = !quoted
		case !quoted:
			weight, depth = weight+weights[c], depth+nesting[c]
		case c == '\\':
			i++
		}
	}
	return weight
}
