package events

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"
)

// maxDepth bounds the nesting of any value, and so the recursion of all code
// that walks one.
const maxDepth = 64

// ErrTooDeep marks a value that is nested more than 64 levels deep.
var ErrTooDeep = fmt.Errorf("nested more than %d levels deep; flatten it", maxDepth)

// JSON is a JSON value in the canonical form of RFC 8785, so that equal values
// are equal strings. The empty string stands for no value.
type JSON string

// MarshalJSON writes the value itself, not a string that holds it.
func (j JSON) MarshalJSON() ([]byte, error) {
	if j == "" {
		return []byte("null"), nil
	}
	return []byte(j), nil
}

// UnmarshalJSON keeps the bytes as they are. Use [Canonical] for a value from
// outside the ledger.
func (j *JSON) UnmarshalJSON(data []byte) error {
	*j = JSON(data)
	return nil
}

// Canonical returns the canonical form of one JSON value. Where that form
// would not mean exactly what was written, it fails and gives the path: for a
// number that it would round, a duplicate key, invalid UTF-8 or a lone
// surrogate.
func Canonical(raw []byte) (JSON, error) {
	if err := checkExact(raw); err != nil {
		return "", err
	}
	value := jsontext.Value(bytes.Clone(raw))
	if err := value.Canonicalize(); err != nil {
		return "", explainSyntax(err)
	}
	return JSON(value), nil
}

var checkers = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

func checkExact(raw []byte) error {
	decoder := checkers.Get().(*jsontext.Decoder)
	defer checkers.Put(decoder)
	decoder.Reset(bytes.NewBuffer(raw))
	for {
		token, err := decoder.ReadToken()
		switch {
		case err != nil:
			return explainSyntax(err)
		case decoder.StackDepth() > maxDepth:
			return at(decoder.StackPointer(), ErrTooDeep)
		case token.Kind() == '0' && !survivesFloat(token.String()):
			return at(decoder.StackPointer(), fmt.Errorf("the number %s cannot be kept exactly; pass it as a string", shorten(token.String())))
		case decoder.StackDepth() == 0:
			return nil
		}
	}
}

// survivesFloat reports whether a number keeps its value when written as the
// shortest form of the nearest float64, which is what RFC 8785 does.
func survivesFloat(number string) bool {
	const alwaysExact, longestPlausible = 15, 1100
	if _, err := strconv.ParseInt(number, 10, 64); err == nil && len(number) <= alwaysExact {
		return true
	}
	nearest, err := strconv.ParseFloat(number, 64)
	if err != nil || math.IsInf(nearest, 0) || len(number) > longestPlausible {
		return false
	}
	written, _, err := apd.NewFromString(number)
	if err != nil {
		return false
	}
	kept, _, err := apd.NewFromString(strconv.FormatFloat(nearest, 'e', -1, 64))
	return err == nil && written.Cmp(kept) == 0
}

func explainSyntax(err error) error {
	var syntax *jsontext.SyntacticError
	switch {
	case errors.Is(err, io.EOF):
		return errors.New("there is no JSON value; send one")
	case !errors.As(err, &syntax):
		return err
	case errors.Is(err, jsontext.ErrDuplicateName):
		return at(syntax.JSONPointer, errors.New("the key appears twice; give it once"))
	}
	return at(syntax.JSONPointer, fmt.Errorf("not valid JSON near byte %d (%w); send well-formed JSON in UTF-8", syntax.ByteOffset, syntax.Err))
}

func at(path jsontext.Pointer, err error) error {
	if path == "" {
		return err
	}
	return fmt.Errorf("at %s: %w", shorten(string(path)), err)
}

func shorten(text string) string {
	const most = 160
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
