package events

import (
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/internal/text/quickjson"
)

// Event is one step in an account's history. It takes its time from its
// commit. Later releases add types of event, and fields to these.
type Event interface {
	// Type is the event's name in the log.
	Type() string
}

// OrderEvent is an event that concerns one order.
type OrderEvent interface {
	Event
	OrderID() string
}

type decodeFunc func(*jsontext.Decoder) (Event, error)

var decoders = map[string]decodeFunc{}

func register[E Event]() {
	var zero E
	decoders[zero.Type()] = func(decoder *jsontext.Decoder) (Event, error) {
		var event E
		// A field that this release does not know might withhold authority.
		err := json.UnmarshalDecode(decoder, &event, json.RejectUnknownMembers(true))
		return event, err
	}
}

func appendEvent(b []byte, event Event) ([]byte, error) {
	b = append(append(append(b, `{"type":"`...), event.Type()...), `","data":`...)
	b, err := quickjson.Append(b, event)
	if err != nil {
		return b, fmt.Errorf("encode %s event: %w", event.Type(), err)
	}
	return append(b, '}'), nil
}

// envelope reads {"type":…,"data":…} in one pass, for which the type must come first.
type envelope struct{ event Event }

func (e *envelope) UnmarshalJSONFrom(decoder *jsontext.Decoder) error {
	if err := expect(decoder, "{", "type"); err != nil {
		return err
	}
	name, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	decode, known := decoders[name.String()]
	if !known {
		return fmt.Errorf("unknown type of event %q", name.String())
	}
	if err := expect(decoder, "data"); err != nil {
		return err
	}
	if e.event, err = decode(decoder); err != nil {
		return err
	}
	return expect(decoder, "}")
}

func expect(decoder *jsontext.Decoder, tokens ...string) error {
	for _, want := range tokens {
		got, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		if got.String() != want {
			return fmt.Errorf("an event has %q where %q belongs", got.String(), want)
		}
	}
	return nil
}

// Decode returns the event that has a type and data, as a stream of events gives them.
func Decode(eventType string, data JSON) (Event, error) {
	decode, known := decoders[eventType]
	if !known {
		return nil, fmt.Errorf("unknown type of event %q", eventType)
	}
	return decode(jsontext.NewDecoder(strings.NewReader(string(data))))
}
