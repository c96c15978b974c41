package policy

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"
)

// toCEL converts decoded canonical JSON, in which a whole number has no point.
func toCEL(plain any) ref.Val {
	switch v := plain.(type) {
	case map[string]any:
		return (&object{}).with(v)
	case []any:
		items := make([]ref.Val, len(v))
		for i, item := range v {
			items[i] = toCEL(item)
		}
		return types.NewRefValList(types.DefaultTypeAdapter, items)
	case json.Number:
		if whole, err := v.Int64(); err == nil {
			return types.Int(whole)
		}
		number, _ := v.Float64() // canonical numbers are in range
		return types.Double(number)
	}
	return types.DefaultTypeAdapter.NativeToValue(plain)
}

// object is a CEL map that is walked in the order of its keys. CEL's own maps
// are walked at random, so one intent could prepare to different digests.
type object struct {
	traits.Mapper
	members map[ref.Val]ref.Val
	keys    []ref.Val
}

// with returns a copy that has more members.
func (o *object) with(more map[string]any) *object {
	members := make(map[ref.Val]ref.Val, len(o.members)+len(more))
	maps.Copy(members, o.members)
	for name, value := range more {
		members[types.String(name)] = toCEL(value)
	}
	mapper := types.NewRefValMap(types.DefaultTypeAdapter, members)
	keys := slices.AppendSeq(make([]ref.Val, 0, len(members)), maps.Keys(members))
	slices.SortFunc(keys, compareKeys)
	return &object{Mapper: mapper, members: members, keys: keys}
}

// Iterator implements [traits.Iterable].
func (o *object) Iterator() traits.Iterator {
	return types.NewRefValList(types.DefaultTypeAdapter, o.keys).Iterator()
}

func compareKeys(a, b ref.Val) int {
	if comparer, ok := a.(traits.Comparer); ok && a.Type() == b.Type() {
		order, _ := comparer.Compare(b).(types.Int)
		return int(order)
	}
	return cmp.Compare(a.Type().TypeName(), b.Type().TypeName())
}

// ordered gives a map that an expression built the order of an object, and
// returns any other value as it is.
func ordered(value ref.Val) ref.Val {
	mapper, isMap := value.(traits.Mapper)
	if _, done := value.(*object); done || !isMap {
		return value
	}
	var keys []ref.Val
	for it := mapper.Iterator(); it.HasNext() == types.True; {
		keys = append(keys, it.Next())
	}
	slices.SortFunc(keys, compareKeys)
	return &object{Mapper: mapper, keys: keys}
}

// orderedMacros makes all, exists, map and the like walk ordered values.
func orderedMacros() []cel.EnvOption {
	anything := cel.TypeParamType("T")
	options := []cel.EnvOption{
		cel.Function("@ordered", cel.Overload("ordered", []*cel.Type{anything}, anything, cel.UnaryBinding(ordered))),
	}
	for _, macro := range cel.StandardMacros {
		if macro.IsReceiverStyle() {
			expand := func(f cel.MacroExprFactory, target ast.Expr, args []ast.Expr) (ast.Expr, *cel.Error) {
				return macro.Expander()(f, f.NewCall("@ordered", target), args)
			}
			options = append(options, cel.Macros(cel.ReceiverMacro(macro.Function(), macro.ArgCount(), expand)))
		}
	}
	return options
}
