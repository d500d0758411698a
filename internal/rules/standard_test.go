//go:build slow

package rules

import (
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

// A value of type unsafe.Pointer converts to any pointer, so no name that is
// allowed may yield one. A new Go release could add such a name.
func TestNoAllowedNameYieldsAnUnsafePointer(t *testing.T) {
	allowed, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, Standard...)
	if err != nil || packages.PrintErrors(allowed) > 0 || len(allowed) != len(Standard) {
		t.Fatalf("loaded %d of %d packages, with error %v", len(allowed), len(Standard), err)
	}
	for _, loaded := range allowed {
		path, pkg := loaded.PkgPath, loaded.Types
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() && whyClosed(path, name) == "" {
				for _, member := range members(object) {
					if yieldsUnsafe(member) {
						t.Errorf("%s is allowed", member)
					}
				}
			}
		}
	}
}

// members returns object, or if that is a type, its methods and fields.
func members(object types.Object) (all []types.Object) {
	if _, isType := object.(*types.TypeName); !isType {
		return []types.Object{object}
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		all = append(all, method.Obj())
	}
	if fields, ok := object.Type().Underlying().(*types.Struct); ok {
		for field := range fields.Fields() {
			all = append(all, field)
		}
	}
	return all
}

// yieldsUnsafe counts parameters too, as a generic function can infer their type.
func yieldsUnsafe(object types.Object) bool {
	return object.Exported() && !isClosedMethod(object.Name()) && strings.Contains(object.Type().String(), "unsafe.Pointer")
}
