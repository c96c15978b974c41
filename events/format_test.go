package events

import (
	"cmp"
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// shapes holds the fields of each event and object, as the manual writes them.
type shapes map[string]string

func (s shapes) fieldsOf(t reflect.Type) string {
	var list []string
	for field := range t.Fields() {
		name, option, _ := strings.Cut(field.Tag.Get("json"), ",")
		if option != "" {
			name += "?"
		}
		if field.Anonymous {
			list = append(list, s.fieldsOf(field.Type))
		} else {
			list = append(list, "`"+strings.TrimSuffix(name+": "+s.nameOf(field.Type), ": string")+"`")
		}
	}
	return strings.Join(list, ", ")
}

func (s shapes) nameOf(t reflect.Type) string {
	special := map[reflect.Type]string{reflect.TypeFor[JSON](): "json", reflect.TypeFor[time.Time](): "time", reflect.TypeFor[Amount](): "money"}
	switch kind := t.Kind(); {
	case special[t] != "":
		return special[t]
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "base64"
	case kind == reflect.Slice:
		return "[" + s.nameOf(t.Elem()) + "]"
	case kind == reflect.Pointer:
		return s.nameOf(t.Elem())
	case kind == reflect.Map:
		return "{" + s.nameOf(t.Elem()) + "}"
	case kind == reflect.Struct:
		s[t.Name()] = s.fieldsOf(t)
		return t.Name()
	}
	return cmp.Or(map[reflect.Kind]string{reflect.Int64: "int"}[t.Kind()], t.Kind().String())
}

func actualShapes(t *testing.T) shapes {
	actual := shapes{}
	for name := range decoders {
		event, err := Decode(name, "{}")
		require.NoError(t, err)
		actual[name] = actual.fieldsOf(reflect.TypeOf(event))
	}
	return actual
}

func TestTheManualListsEveryEventAndField(t *testing.T) {
	manual, err := os.ReadFile("../docs/reference/format.md")
	require.NoError(t, err)
	listed := shapes{}
	for _, row := range regexp.MustCompile("(?m)^\\| `(\\w+)` \\| (`.*?`) \\| ").FindAllStringSubmatch(string(manual), -1) {
		listed[row[1]] = row[2]
	}
	assert.Equal(t, actualShapes(t), listed)
	assert.Contains(t, string(manual), orderNamespace.String())
}
