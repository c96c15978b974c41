package compat_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const module = "github.com/countersign-ledger/countersign/"

var public = []string{"client", "events", "projections", "replay", "streams", "testharness", "testharness/simulation"}

func TestTheGoAPIOnlyGrows(t *testing.T) {
	args := []string{"list", "-export", "-deps", "-f", "{{.ImportPath}} {{.Export}}"}
	for _, name := range public {
		args = append(args, module+name)
	}
	listing, err := exec.CommandContext(t.Context(), "go", args...).Output()
	require.NoError(t, err)
	exports := map[string]string{}
	for line := range strings.Lines(string(listing)) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		exports[path] = file
	}
	compiled := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(exports[path]) })

	var lines []string
	for _, name := range public {
		pkg, err := compiled.Import(module + name)
		require.NoError(t, err)
		for _, member := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(member); object.Exported() {
				for _, feature := range features(object) {
					lines = append(lines, name+"."+member+feature)
				}
			}
		}
	}
	keepsPromises(t, "testdata/go.txt", lines)
}

func features(object types.Object) []string {
	switch o := object.(type) {
	case *types.Const:
		return []string{" const " + describe(o.Type()) + " = " + o.Val().ExactString()}
	case *types.TypeName:
		return typeFeatures(o.Type())
	}
	return []string{" " + describe(object.Type())}
}

// typeFeatures gives an interface as one line, since a new method breaks those
// who implement it, and a struct as a line a field, since a new one breaks nobody.
func typeFeatures(named types.Type) []string {
	list := []string{" type " + describe(named.Underlying())}
	if fields, isStruct := named.Underlying().(*types.Struct); isStruct {
		list = []string{" type struct"}
		for field := range fields.Fields() {
			if field.Exported() {
				list = append(list, "."+field.Name()+" field "+describe(field.Type()))
			}
		}
	}
	byValue := types.NewMethodSet(named)
	for method := range types.NewMethodSet(types.NewPointer(named)).Methods() {
		if o := method.Obj(); o.Exported() {
			list = append(list, fmt.Sprintf(".%s method (by value: %t) %s", o.Name(), byValue.Lookup(nil, o.Name()) != nil, describe(o.Type())))
		}
	}
	return list
}

// describe leaves out the names of parameters, which no caller depends on.
func describe(t types.Type) string {
	signature, isFunc := t.(*types.Signature)
	if !isFunc {
		return types.TypeString(t, (*types.Package).Name)
	}
	join := func(tuple *types.Tuple) string {
		var parts []string
		for variable := range tuple.Variables() {
			parts = append(parts, describe(variable.Type()))
		}
		return strings.Join(parts, ", ")
	}
	variadic := map[bool]string{true: "..."}[signature.Variadic()]
	return fmt.Sprintf("func(%s%s) (%s)", join(signature.Params()), variadic, join(signature.Results()))
}
