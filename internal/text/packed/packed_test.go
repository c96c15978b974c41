package packed_test

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/countersign-ledger/countersign/internal/text/packed"
	"github.com/countersign-ledger/countersign/projections"
)

var orders = packed.For[projections.Order]()

// fill leaves about half of a value zero. Its long strings often repeat, and are more than a value recalls.
func fill(t *rapid.T, v reflect.Value) {
	if v.Kind() != reflect.Struct && rapid.Bool().Draw(t, "zero") {
		return
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(rapid.SampledFrom([]time.Time{{}, time.Unix(0, 0).UTC(), time.Unix(-1<<40, 1).UTC(), time.Unix(2e9, 125e6).UTC(), time.Unix(1, 999_888_777).UTC()}).Draw(t, "time")))
	case kind == reflect.String:
		v.SetString(strings.Repeat(rapid.SampledFrom([]string{"é\x00", "0f", "0F", "a", "9g"}).Draw(t, "piece"), rapid.IntRange(1, 60).Draw(t, "length")))
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt():
		v.SetInt(rapid.Int64().Draw(t, "int"))
	case v.CanUint():
		v.SetUint(rapid.Uint64().Draw(t, "uint"))
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(t, v.Index(0))
		fill(t, v.Index(1))
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(t, key)
		fill(t, value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	default:
		for i := range v.NumField() {
			fill(t, v.Field(i))
		}
	}
}

func TestAnOrderComesBackWholeAndAPartOfOneIsRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var order projections.Order
		fill(t, reflect.ValueOf(&order).Elem())
		data := orders.Append([]byte("before"), &order)[len("before"):]
		read, err := orders.Read(data)
		require.NoError(t, err)
		require.Equal(t, &order, read)

		_, err = orders.Read(data[:rapid.IntRange(0, len(data)-1).Draw(t, "cut")])
		require.Error(t, err)
		_, err = orders.Read(append(data, 0))
		require.Error(t, err)
	})
}

func TestTheLayoutFollowsTheFields(t *testing.T) {
	layouts := map[uint32]bool{
		packed.For[struct{ A, B string }]().Layout():      true,
		packed.For[struct{ B, A string }]().Layout():      true,
		packed.For[struct{ A, B int }]().Layout():         true,
		packed.For[struct{ A, B, C string }]().Layout():   true,
		packed.For[struct{ A, B []string }]().Layout():    true,
		packed.For[struct{ A, B map[int]int }]().Layout(): true,
	}
	require.Len(t, layouts, 6)
	require.Panics(t, func() { packed.For[struct{ A any }]() })
}

func FuzzRead(f *testing.F) {
	f.Add(orders.Append(nil, &projections.Order{ID: "an order with a long name", Approvals: make([]projections.Approval, 2), CreatedAt: time.Unix(2e9, 0)}))
	f.Fuzz(func(t *testing.T, data []byte) {
		if order, err := orders.Read(data); err == nil {
			again, err := orders.Read(orders.Append(nil, order))
			require.NoError(t, err)
			require.Equal(t, order, again)
		}
	})
}
