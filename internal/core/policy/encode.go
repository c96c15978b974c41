package policy

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
)

const maxExactInt = 1 << 53 // past it, JSON readers round

var errTooLarge = errors.New("the value is too large")

// toJSON writes a CEL value as canonical JSON of at most the given size. It
// refuses, with its path, whatever JSON cannot hold exactly.
func toJSON(value ref.Val, most int) (events.JSON, error) {
	var out bytes.Buffer
	e := encoder{out: jsontext.NewEncoder(&out), most: int64(most)}
	if err := e.value(value, ""); err != nil {
		return "", err
	}
	if out.Len() > most+len("\n") {
		return "", errTooLarge
	}
	return events.Canonical(out.Bytes())
}

type encoder struct {
	out  *jsontext.Encoder
	most int64
}

func (e encoder) value(value ref.Val, path jsontext.Pointer) error {
	if e.out.OutputOffset() > e.most {
		return errTooLarge
	}
	switch v := ordered(value).(type) {
	case *object:
		return e.object(v, path)
	case traits.Lister:
		return e.list(v, path)
	}
	token, err := scalarToken(value)
	if err != nil && path != "" {
		return fmt.Errorf("at %s: %w", path, err)
	} else if err != nil {
		return err
	}
	return e.out.WriteToken(token)
}

func (e encoder) object(o *object, path jsontext.Pointer) error {
	if err := e.out.WriteToken(jsontext.BeginObject); err != nil {
		return err
	}
	for _, key := range o.keys {
		name, isText := key.(types.String)
		if !isText {
			return fmt.Errorf("at %s/: the key %v is not a string", path, key)
		}
		if err := e.out.WriteToken(jsontext.String(string(name))); err != nil {
			return err
		}
		if err := e.value(o.Get(key), path.AppendToken(string(name))); err != nil {
			return err
		}
	}
	return e.out.WriteToken(jsontext.EndObject)
}

func (e encoder) list(list traits.Lister, path jsontext.Pointer) error {
	if err := e.out.WriteToken(jsontext.BeginArray); err != nil {
		return err
	}
	for i, it := 0, list.Iterator(); it.HasNext() == types.True; i++ {
		if err := e.value(it.Next(), path.AppendToken(fmt.Sprint(i))); err != nil {
			return err
		}
	}
	return e.out.WriteToken(jsontext.EndArray)
}

func scalarToken(value ref.Val) (jsontext.Token, error) {
	switch v := value.(type) {
	case types.Null:
		return jsontext.Null, nil
	case types.Bool:
		return jsontext.Bool(bool(v)), nil
	case types.String:
		return jsontext.String(string(v)), nil
	case types.Int:
		if -maxExactInt <= v && v <= maxExactInt {
			return jsontext.Int(int64(v)), nil
		}
	case types.Uint:
		if v <= maxExactInt {
			return jsontext.Uint(uint64(v)), nil
		}
	case types.Double:
		if !math.IsNaN(float64(v)) && !math.IsInf(float64(v), 0) {
			return jsontext.Float(float64(v)), nil
		}
	default:
		return jsontext.Null, fmt.Errorf("JSON has no %s, so it needs string() round it", value.Type().TypeName())
	}
	return jsontext.Null, fmt.Errorf("the number %v cannot be kept exactly, so it needs to be a string", value)
}
