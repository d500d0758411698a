package importer

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"slices"

	"github.com/raftlab/raftlab/internal/classwork"
)

// copiedTimers returns each place where a time.Timer or Ticker is held by value.
// Until Go 1.23 such a value was the whole timer. Now it is only the head of the
// runtime's, so Stop or Reset on a copy works on whatever memory follows it.
func copiedTimers(work classwork.Files) (places []string) {
	positions := token.NewFileSet()
	for _, name := range work.Paths() {
		file, _ := parser.ParseFile(positions, name, work[name], parser.SkipObjectResolution) // the compiler reports errors
		ast.Inspect(file, func(node ast.Node) bool {
			if isTimerValue(node) {
				places = append(places, fmt.Sprintf("%s:%d", name, positions.Position(node.Pos()).Line))
			}
			return !isTimerPointer(node)
		})
	}
	return slices.Compact(places)
}

// isTimerValue matches the type time.Timer and the copy *time.NewTimer(d).
func isTimerValue(node ast.Node) bool {
	if star, ok := node.(*ast.StarExpr); ok {
		call, ok := ast.Unparen(star.X).(*ast.CallExpr)
		return ok && spells(call.Fun, "time.NewTimer", "time.NewTicker", "time.AfterFunc")
	}
	return spells(node, "time.Timer", "time.Ticker")
}

// isTimerPointer matches *time.Timer, &time.Timer{} and new(time.Timer).
func isTimerPointer(node ast.Node) bool {
	switch node := node.(type) {
	case *ast.StarExpr:
		return isTimerValue(node.X)
	case *ast.CompositeLit:
		return isTimerValue(node.Type)
	case *ast.CallExpr:
		return types.ExprString(node.Fun) == "new"
	}
	return false
}

func spells(node ast.Node, names ...string) bool {
	selector, ok := node.(*ast.SelectorExpr)
	return ok && slices.Contains(names, types.ExprString(selector))
}
