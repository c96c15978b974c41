package secrets

import (
	"html"
	"net/url"
	"regexp"

	"github.com/go-json-experiment/json/jsontext"
)

// view is a text with some layers of escaping undone.
type view struct {
	text string
	// origin says where in the first text each byte began, and then where it ends.
	origin []int32
}

func plainView(text string) view {
	origin := make([]int32, len(text)+1)
	for i := range origin {
		origin[i] = int32(i)
	}
	return view{text: text, origin: origin}
}

// escaping finds single escapes, and says what each stands for.
type escaping struct {
	escape *regexp.Regexp
	undo   func(string) (string, error)
}

var escapings = []escaping{
	{regexp.MustCompile(`\\(?:u[dD][89abAB][[:xdigit:]]{2}\\u[[:xdigit:]]{4}|u[[:xdigit:]]{4}|["\\/bfnrt])`), undoJSON},
	{regexp.MustCompile(`%[[:xdigit:]]{2}`), url.PathUnescape},
	{regexp.MustCompile(`&#?[[:alnum:]]{1,8};`), func(entity string) (string, error) { return html.UnescapeString(entity), nil }},
}

func undoJSON(escape string) (string, error) {
	plain, err := jsontext.AppendUnquote(nil, `"`+escape+`"`)
	return string(plain), err
}

func (v view) unescape(e escaping) view {
	var text []byte
	var origin []int32
	copied := 0
	for _, at := range e.escape.FindAllStringIndex(v.text, -1) {
		plain, err := e.undo(v.text[at[0]:at[1]])
		if err != nil || len(plain) >= at[1]-at[0] {
			continue
		}
		text = append(append(text, v.text[copied:at[0]]...), plain...)
		origin = append(origin, v.origin[copied:at[0]]...)
		for range len(plain) {
			origin = append(origin, v.origin[at[0]])
		}
		copied = at[1]
	}
	if copied == 0 {
		return v
	}
	return view{text: string(text) + v.text[copied:], origin: append(origin, v.origin[copied:]...)}
}
