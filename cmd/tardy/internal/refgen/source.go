package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// source is Tardy's Go files. They are parsed and not imported, since only the text has the comments.
type source struct {
	files *token.FileSet
	// declared holds each type, constant and variable as PACKAGE.NAME.
	declared map[string]declaration
	// comments holds those of each package, in the order of its files.
	comments map[string][]*ast.CommentGroup
}

type declaration struct {
	pkg, name, doc string
	// value is a type's definition, or the value of a constant or a variable.
	value ast.Expr
	// block holds the names that are declared together with it.
	block *[]string
}

func readSource(folders ...string) (*source, error) {
	s := &source{files: token.NewFileSet(), declared: map[string]declaration{}, comments: map[string][]*ast.CommentGroup{}}
	for _, folder := range folders {
		err := filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(s.files, path, nil, parser.ParseComments|parser.SkipObjectResolution)
			if err == nil {
				s.add(file)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *source) add(file *ast.File) {
	pkg := file.Name.Name
	s.comments[pkg] = append(s.comments[pkg], file.Comments...)
	for _, decl := range file.Decls {
		group, isGeneral := decl.(*ast.GenDecl)
		if !isGeneral {
			continue
		}
		block := new([]string)
		for _, spec := range group.Specs {
			d := declaration{pkg: pkg, block: block}
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				d.name, d.doc, d.value = spec.Name.Name, spec.Doc.Text(), spec.Type
			case *ast.ValueSpec:
				d.name, d.doc = spec.Names[0].Name, spec.Doc.Text()+spec.Comment.Text()
				if spec.Values != nil {
					d.value = spec.Values[0]
				}
			}
			if !group.Lparen.IsValid() {
				d.doc = group.Doc.Text()
			}
			*block = append(*block, pkg+"."+d.name)
			s.declared[pkg+"."+d.name] = d
		}
	}
}

func (s *source) find(name string) (declaration, error) {
	d, found := s.declared[name]
	if !found {
		return d, fmt.Errorf("the reference is made from %s, which the source no longer has; correct cmd/tardy/internal/refgen", name)
	}
	return d, nil
}

// named returns the declaration that an expression in a package refers to, if it is a name.
func (s *source) named(pkg string, expr ast.Expr) declaration {
	switch expr := expr.(type) {
	case *ast.Ident:
		return s.declared[pkg+"."+expr.Name]
	case *ast.SelectorExpr:
		return s.declared[fmt.Sprint(expr.X, ".", expr.Sel)]
	}
	return declaration{}
}

// constant returns the value of a literal, of a constant's name or of a conversion of one, and "" for anything else.
func (s *source) constant(pkg string, expr ast.Expr) string {
	switch expr := expr.(type) {
	case nil:
		return ""
	case *ast.BasicLit:
		text, err := strconv.Unquote(expr.Value)
		if err != nil {
			return expr.Value // a number
		}
		return text
	case *ast.CallExpr:
		return s.constant(pkg, expr.Args[0])
	}
	d := s.named(pkg, expr)
	return s.constant(d.pkg, d.value)
}

// entry is an element of a table in the source, or a constant, with the comment above it.
type entry struct {
	pkg, doc string
	cells    []ast.Expr
}

// entries returns the elements of a variable, or else the constants of the block that has the name.
func (s *source) entries(name string) ([]entry, error) {
	d, err := s.find(name)
	if err != nil {
		return nil, err
	}
	var entries []entry
	list, isList := d.value.(*ast.CompositeLit)
	if !isList {
		for _, name := range *d.block {
			c := s.declared[name]
			entries = append(entries, entry{c.pkg, withoutSubject(c.doc, c.name), []ast.Expr{c.value}})
		}
		return entries, nil
	}
	for _, element := range list.Elts {
		e := entry{d.pkg, s.commentAbove(d.pkg, element), []ast.Expr{element}}
		if row, isRow := element.(*ast.CompositeLit); isRow {
			e.cells = row.Elts
		}
		entries = append(entries, e)
	}
	return entries, nil
}

func (s *source) commentAbove(pkg string, node ast.Node) string {
	at := s.files.Position(node.Pos())
	for _, comment := range s.comments[pkg] {
		end := s.files.Position(comment.End())
		if end.Filename == at.Filename && end.Line == at.Line-1 {
			return comment.Text()
		}
	}
	return ""
}

// withoutSubject drops the opening of a comment such as "Pass means that ...", since a reader does not know the Go name.
func withoutSubject(doc, name string) string {
	rest := regexp.MustCompile(`^`+name+` (means that|says that|is|are|holds) `).ReplaceAllString(doc, "")
	if rest == doc {
		return doc
	}
	return strings.ToUpper(rest[:1]) + rest[1:]
}
