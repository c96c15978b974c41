package policy

import (
	"bytes"
	"encoding/json"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// decodeJSON reads valid JSON, and keeps each number as its text.
func decodeJSON(text events.JSON) (any, error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBufferString(string(text)))
	return decodeValue(decoder)
}

func decodeValue(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		return decodeMembers(decoder)
	case '[':
		return decodeItems(decoder)
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 'n':
		return nil, nil
	}
	return token.Bool(), nil
}

func decodeMembers(decoder *jsontext.Decoder) (map[string]any, error) {
	for members := map[string]any{}; ; {
		token, err := decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			return members, err
		}
		name := token.String()
		if members[name], err = decodeValue(decoder); err != nil {
			return nil, err
		}
	}
}

func decodeItems(decoder *jsontext.Decoder) ([]any, error) {
	items := []any{}
	for decoder.PeekKind() != ']' {
		item, err := decodeValue(decoder)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	_, err := decoder.ReadToken()
	return items, err
}

func decodeObject(arguments events.JSON) (map[string]any, error) {
	decoded, err := decodeJSON(arguments)
	members, isObject := decoded.(map[string]any)
	if err != nil || !isObject {
		return nil, refuse(refusal.InvalidArguments, "the arguments must be a JSON object; send {} if there are none")
	}
	return members, nil
}

func encodeObject(members map[string]any) (events.JSON, error) {
	text, err := json.Marshal(members)
	if err != nil {
		return "", err
	}
	return events.Canonical(text)
}
