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
	"regexp"
	"strings"
)

var (
	positions = token.NewFileSet()
	library   = importer.ForCompiler(positions, "source", nil)
	root, _   = os.Getwd()
	imports   = moduleImporter{}
)

// Reads the module's own packages and the standard library, so nothing has to be downloaded.
type moduleImporter map[string]*types.Package

func (known moduleImporter) Import(path string) (*types.Package, error) {
	manifest, _ := os.ReadFile("go.mod")
	rest, isOwn := strings.CutPrefix(path, string(regexp.MustCompile(`module\s+(\S+)`).FindSubmatch(manifest)[1]))
	if !isOwn && strings.Contains(strings.Split(path, "/")[0], ".") {
		return nil, fs.ErrNotExist
	} else if !isOwn {
		return library.Import(path)
	}
	if known[path] == nil {
		found, err := build.ImportDir(root+rest, 0)
		if err != nil {
			return nil, err
		}
		known[path], _, _ = check(root+rest, found.GoFiles)
	}
	return known[path], nil
}

func main() {
	filepath.WalkDir(root, func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		if strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		if found, err := build.ImportDir(folder, 0); err == nil {
			reportCalls(folder, append(found.GoFiles, found.TestGoFiles...))
			reportCalls(folder, found.XTestGoFiles)
		}
		return nil
	})
}

func check(folder string, names []string) (*types.Package, []*ast.File, *types.Info) {
	var files []*ast.File
	for _, name := range names {
		if file, err := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0); err == nil {
			files = append(files, file)
		}
	}
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	config := types.Config{Importer: imports, Error: func(error) {}}
	checked, _ := config.Check(folder, positions, files, info)
	return checked, files, info
}

func reportCalls(folder string, names []string) {
	_, files, info := check(folder, names)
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
