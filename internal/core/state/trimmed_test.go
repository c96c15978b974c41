package state

import (
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/countersign-ledger/countersign/events"
	"github.com/countersign-ledger/countersign/projections"
)

// fill gives every field below a value something other than its zero.
func fill(v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2030, 1, 1, 9, 0, 0, 0, time.UTC)))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem())
	case kind == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 1, 1))
		fill(v.Index(0))
	case kind == reflect.Map:
		key, value := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
		fill(key)
		fill(value)
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(key, value)
	case kind == reflect.String:
		v.SetString("1")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanUint():
		v.SetUint(1)
	default:
		v.SetInt(1)
	}
}

// A field that is added to an order fails this test until it is kept, or named here.
func TestTrimmingDropsOnlyWhatNoRuleReadsOfAClosedOrder(t *testing.T) {
	var o projections.Order
	fill(reflect.ValueOf(&o).Elem())
	archived := archivedOrders.Append(nil, new(trim(&o)))

	o.Intent, o.Arguments, o.Pinned, o.Description, o.Note, o.Why, o.Earlier = "", "", "", "", "", "", ""
	o.Machine, o.Definition = events.Machine{}, events.Definition{}
	o.Failure, o.Evidence, o.Outcome.Evidence, o.Outcome.Receipt = "", "", "", ""
	o.PendingSince, o.TokenRefusedAt = time.Time{}, time.Time{}
	o.Ruling, o.Approvals, o.Caller = events.Ruling{}, nil, events.Caller{}
	o.Target = events.Target{Destination: o.Target.Destination, Protocol: o.Target.Protocol}
	o.Admission = events.Admitted{Admission: o.Admission.Admission, Attempt: o.Admission.Attempt, Imported: o.Admission.Imported}
	assert.Equal(t, &o, unarchive(archived))
}
