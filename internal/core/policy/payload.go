package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/cockroachdb/apd/v3"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/internal/core/refusal"
)

const (
	encodingJSON = "json"
	encodingForm = "form"

	// maxFormBytes bounds a form, in which every value repeats the keys above
	// it. It leaves room for the largest arguments with every byte escaped.
	maxFormBytes = 4 << 20
)

// Payload encodes prepared arguments as the target takes them, without those
// that are in its path. GET, HEAD and DELETE have only a query, which is to be
// added to any that the URL has. Other methods have only a body and its type.
func Payload(target events.Target, arguments events.JSON) (query, body, contentType string, err error) {
	if !sendsForm(target) && len(target.InPath) == 0 {
		return "", string(arguments), "application/json", nil
	}
	members, err := decodeObject(arguments)
	if err != nil {
		return "", "", "", err
	}
	dropInPath(members, target)
	if !sendsForm(target) {
		rest, err := encodeObject(members)
		return "", string(rest), "application/json", err
	}
	var f form
	if err := f.object("", "", members); err != nil {
		return "", "", "", err
	}
	if sendsQuery(target) {
		return f.text.String(), "", "", nil
	}
	return "", f.text.String(), "application/x-www-form-urlencoded", nil
}

func sendsQuery(t events.Target) bool {
	return t.Method == "GET" || t.Method == "HEAD" || t.Method == "DELETE"
}

func sendsForm(t events.Target) bool { return t.Encoding == encodingForm || sendsQuery(t) }

func dropInPath(members map[string]any, t events.Target) {
	for _, name := range t.InPath {
		delete(members, name)
	}
}

// checkForm tries the encoding, with the real values of the private arguments.
// It alters members.
func checkForm(target events.Target, members map[string]any, i *Intent) error {
	dropInPath(members, target)
	for _, name := range i.concealed {
		members[name] = i.plain[name]
	}
	set := queryKeys(target.URL)
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if slices.ContainsFunc(set, func(key string) bool { return strings.EqualFold(key, name) }) {
			return refuse(refusal.InvalidArguments, "at %s: the destination's address already sets this; leave it out", pointerTo(name))
		}
	}
	f := form{private: i.concealed}
	return f.object("", "", members)
}

// queryKeys lists the top-level keys that an address's query sets.
func queryKeys(address string) []string {
	var keys []string
	_, query, _ := strings.Cut(address, "?")
	for pair := range strings.FieldsFuncSeq(query, func(c rune) bool { return c == '&' || c == ';' }) {
		key, _, _ := strings.Cut(pair, "=")
		if plain, err := url.QueryUnescape(key); err == nil {
			key = plain
		}
		key, _, _ = strings.Cut(key, "[")
		keys = append(keys, key)
	}
	return keys
}

// form writes values as a[b]=1 and a[0][c]=2: keys sorted, and lists in order.
type form struct {
	text strings.Builder
	// private names the arguments whose inner keys no refusal may quote.
	private []string
}

func (f *form) value(key string, at jsontext.Pointer, value any) error {
	if text, isScalar := scalarText(value); isScalar {
		return f.write(key, text)
	}
	if members, _ := value.(map[string]any); len(members) > 0 {
		return f.object(key, at, members)
	}
	items, _ := value.([]any)
	if len(items) == 0 {
		return f.inexact(at, "null, an empty list or an empty object; give a value or leave it out")
	}
	for i, item := range items {
		if err := f.value(fmt.Sprintf("%s[%d]", key, i), at.AppendToken(strconv.Itoa(i)), item); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) object(key string, at jsontext.Pointer, members map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if name == "" || strings.ContainsAny(name, "[]") {
			return f.inexact(at.AppendToken(name), "a key that is empty or holds [ or ]; rename it, or nest an object")
		}
		inner := name
		if key != "" {
			inner = key + "[" + name + "]"
		}
		if err := f.value(inner, at.AppendToken(name), members[name]); err != nil {
			return err
		}
	}
	return nil
}

func (f *form) write(key, value string) error {
	if f.text.Len() > 0 {
		f.text.WriteByte('&')
	}
	f.text.WriteString(url.QueryEscape(key) + "=" + url.QueryEscape(value))
	if f.text.Len() > maxFormBytes {
		return refuse(refusal.TooLarge, "as a form the arguments are larger than %d MiB; send fewer values or shorter keys", maxFormBytes>>20)
	}
	return nil
}

func (f *form) inexact(at jsontext.Pointer, what string) error {
	for _, name := range f.private {
		if pointerTo(name).Contains(at) {
			at = pointerTo(name)
		}
	}
	return refuse(refusal.InvalidArguments, "at %s: this is sent as a form or a query, which cannot hold %s", clip(string(at), 200), what)
}

// scalarText writes a string, a boolean or a number, the last with no exponent.
func scalarText(value any) (string, bool) {
	switch v := value.(type) {
	case string:
		return v, true
	case bool:
		return strconv.FormatBool(v), true
	case json.Number:
		if number, _, err := apd.NewFromString(string(v)); err == nil {
			return number.Text('f'), true
		}
	}
	return "", false
}
