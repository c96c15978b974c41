package events

import (
	"crypto/ed25519"
	"go/ast"
	"go/parser"
	"go/token"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// populate gives every field a value of its own.
func populate(t *testing.T, v reflect.Value, name string) {
	t.Helper()
	switch {
	case v.Type() == reflect.TypeFor[JSON]():
		v.SetString(`{"` + name + `":[1e+21,"<é>\n",null]}`)
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 5, 9, 30, len(name), 123456789, time.UTC)))
	case v.Kind() == reflect.Struct:
		for i := range v.NumField() {
			populate(t, v.Field(i), name+"."+v.Type().Field(i).Name)
		}
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		populate(t, v.Elem(), name)
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		populate(t, v.Index(0), name)
	case reflect.TypeFor[map[string]string]().AssignableTo(v.Type()):
		v.Set(reflect.ValueOf(map[string]string{name: name}))
	case v.Kind() == reflect.String:
		v.SetString(name)
	case v.Kind() == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(int64(len(name)))
	case v.CanUint():
		v.SetUint(uint64(len(name)))
	default:
		require.Failf(t, "populate needs a case", "%s is a %s", name, v.Type())
	}
}

func roundTrip(t *testing.T, event Event) []Event {
	t.Helper()
	var batch Batch
	fits, err := batch.Add(event)
	require.NoError(t, err)
	require.True(t, fits)
	m, err := batch.Seal(Header{}, ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize)))
	require.NoError(t, err)
	commit, err := decodeCommit(m.Data)
	require.NoError(t, err)
	return commit.Events
}

func TestEveryEventRoundTrips(t *testing.T) {
	for name, decode := range decoders {
		t.Run(name, func(t *testing.T) {
			zero, err := decode(jsontext.NewDecoder(strings.NewReader("{}")))
			require.NoError(t, err)
			value := reflect.New(reflect.TypeOf(zero)).Elem()
			populate(t, value, name)
			event := value.Interface().(Event)
			assert.Equal(t, []Event{event}, roundTrip(t, event))
			if order := value.FieldByName("Order"); order.IsValid() {
				require.Implements(t, (*OrderEvent)(nil), event)
				assert.Equal(t, order.String(), event.(OrderEvent).OrderID())
			}
		})
	}
}

// An event that can be written but not read would stop its account for good.
func TestEveryEventIsRegisteredUnderItsOwnName(t *testing.T) {
	file, err := parser.ParseFile(token.NewFileSet(), "types.go", nil, 0)
	require.NoError(t, err)
	declared := 0
	for _, declaration := range file.Decls {
		if function, ok := declaration.(*ast.FuncDecl); ok && function.Name.Name == "Type" {
			declared++
		}
	}
	assert.Len(t, decoders, declared)
}
