package inbox

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/client"
	"github.com/countersign-ledger/countersign/events"
)

// field is a JSON value under its key or index. Numbers keep their digits.
type field struct {
	Name string
	// Quoted is set for a key that would not be plain to see without quotes.
	Quoted bool
	// Text is a string's value, or else the JSON of a value without members.
	Text     string
	IsString bool
	Members  []field
	raw      string
}

var plainKey = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)

// fields lists the members of a JSON object or array.
func fields(document events.JSON) ([]field, error) {
	root, err := readField(jsontext.NewDecoder(strings.NewReader(string(document))), string(document))
	if err == nil && root.Members == nil && root.Text != "{}" {
		root.Name = "value"
		return []field{root}, nil
	}
	return root.Members, err
}

func readField(decoder *jsontext.Decoder, document string) (field, error) {
	start := decoder.InputOffset()
	token, err := decoder.ReadToken()
	if err != nil {
		return field{}, err
	}
	kind := token.Kind()
	f := field{Text: token.String(), IsString: kind == '"'}
	if kind == '{' || kind == '[' {
		if f.Members, err = readMembers(decoder, document, kind == '{'); err != nil {
			return f, err
		}
		token, err = decoder.ReadToken()
		f.Text += token.String()
	}
	f.raw = strings.TrimLeft(document[start:decoder.InputOffset()], ":, \t\r\n")
	return f, err
}

func readMembers(decoder *jsontext.Decoder, document string, keyed bool) (members []field, err error) {
	for decoder.PeekKind() != '}' && decoder.PeekKind() != ']' {
		name := "[" + strconv.Itoa(len(members)) + "]"
		if keyed {
			key, err := decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			name = key.String()
		}
		member, err := readField(decoder, document)
		if err != nil {
			return nil, err
		}
		member.Name, member.Quoted = name, keyed && !plainKey.MatchString(name)
		members = append(members, member)
	}
	return members, nil
}

// change is one difference between an order and the one that it replaces.
type change struct {
	Name     field
	Was, Now *field
}

// changes leaves private arguments out, since the old order keeps only their hashes.
func changes(old, order client.Order) ([]change, error) {
	was, err := fields(old.Arguments)
	if err != nil {
		return nil, err
	}
	now, err := fields(order.Arguments)
	list := slices.DeleteFunc(differences(was, now), func(c change) bool { return slices.Contains(order.Private, c.Name.Name) })
	return append(list, differences(terms(old), terms(order))...), err
}

func terms(o client.Order) []field {
	amount, request := o.Amount+" "+o.Currency, strings.ReplaceAll(o.Request, o.ID, "{order}")
	list := []field{{Name: "Amount", Text: amount, raw: amount}, {Name: "Request", Text: request, raw: request}}
	if o.Pin != nil {
		list = append(list, field{Name: "Pinned version", Text: o.Pin.Version, raw: o.Pin.Version})
	}
	return list
}

func differences(was, now []field) []change {
	before := map[string]*field{}
	for i := range was {
		before[was[i].Name] = &was[i]
	}
	var list []change
	for i, f := range now {
		if old := before[f.Name]; old == nil || old.raw != f.raw {
			list = append(list, change{Name: f, Was: old, Now: &now[i]})
		}
		delete(before, f.Name)
	}
	for _, f := range was {
		if old := before[f.Name]; old != nil {
			list = append(list, change{Name: f, Was: old})
		}
	}
	return list
}
