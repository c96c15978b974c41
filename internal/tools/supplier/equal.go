package supplier

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/cockroachdb/apd/v3"
)

// sameJSON reports whether two texts hold one JSON value, whatever their
// spacing, escapes, order of names and spelling of numbers.
func sameJSON(left, right string) bool {
	if left == right {
		return true
	}
	leftValue, leftErr := decode(left)
	rightValue, rightErr := decode(right)
	return leftErr == nil && rightErr == nil && sameValue(leftValue, rightValue)
}

func decode(text string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

func sameValue(left, right any) bool {
	switch left := left.(type) {
	case map[string]any:
		right, ok := right.(map[string]any)
		return ok && maps.EqualFunc(left, right, sameValue)
	case []any:
		right, ok := right.([]any)
		return ok && slices.EqualFunc(left, right, sameValue)
	case json.Number:
		right, ok := right.(json.Number)
		return ok && (left == right || sameDecimal(left, right))
	default:
		return left == right
	}
}

// sameDecimal is exact: as floats, neighbouring large integers would be equal.
func sameDecimal(left, right json.Number) bool {
	leftValue, _, leftErr := apd.NewFromString(left.String())
	rightValue, _, rightErr := apd.NewFromString(right.String())
	return leftErr == nil && rightErr == nil && leftValue.Cmp(rightValue) == 0
}
