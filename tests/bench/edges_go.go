//go:build ignore

// Prints what go/types says each call in the module at the working folder means, for edges.py.
package main

import (
	"encoding/json"
	"go/ast"
	"go/build"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

var (
	positions = token.NewFileSet()
	imports   = importer.ForCompiler(positions, "source", nil)
	root, _   = os.Getwd()
)

func main() {
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if found, err := build.ImportDir(folder, 0); err == nil {
			check(folder, append(found.GoFiles, found.TestGoFiles...))
			check(folder, found.XTestGoFiles)
		}
		return nil
	})
}

func check(folder string, names []string) {
	var files []*ast.File
	for _, name := range names {
		if file, err := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0); err == nil {
			files = append(files, file)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: imports, Error: func(error) {}}
	config.Check(folder, positions, files, info)
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			if call, ok := node.(*ast.CallExpr); ok {
				if name := callee(call.Fun); info.Uses[name] != nil {
					report(name, info.Uses[name])
				}
			}
			return true
		})
	}
}

func callee(expression ast.Expr) *ast.Ident {
	switch node := expression.(type) {
	case *ast.Ident:
		return node
	case *ast.SelectorExpr:
		return node.Sel
	case *ast.IndexExpr:
		return callee(node.X)
	case *ast.IndexListExpr:
		return callee(node.X)
	}
	return nil
}

func report(name *ast.Ident, object types.Object) {
	site, definition := positions.Position(name.Pos()), positions.Position(object.Pos())
	_, isFunction := object.(*types.Func)
	json.NewEncoder(os.Stdout).Encode(map[string]any{
		"site":    []any{site.Filename, site.Line, site.Column},
		"targets": [][]any{{definition.Filename, definition.Line, isFunction}},
	})
}
