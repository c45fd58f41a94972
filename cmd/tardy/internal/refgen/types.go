package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// field is a row in the table of a struct. It has several keys if one comment is about several fields, and none for a
// struct that is embedded.
type field struct {
	keys []string
	// pkg is the one in which the types are written.
	pkg   string
	types []ast.Expr
	doc   string
}

// fields returns those of a struct that have a key in the format, which is yaml or json.
func (s *source) fields(d declaration, format string) []field {
	var fields []field
	for _, member := range d.value.(*ast.StructType).Fields.List {
		key := keyOf(member, format)
		if member.Names == nil {
			fields = append(fields, field{pkg: d.pkg, types: []ast.Expr{member.Type}})
		}
		if key == "" {
			continue
		}
		name := member.Names[0].Name
		mention := regexp.MustCompile(`^((?s).*?)\b` + name + `\b`)
		if member.Doc != nil || len(fields) == 0 || !mention.MatchString(fields[len(fields)-1].doc) {
			fields = append(fields, field{pkg: d.pkg, doc: member.Doc.Text()})
		}
		f := &fields[len(fields)-1]
		f.keys, f.types = append(f.keys, quoted(key)), append(f.types, member.Type)
		// A scenario's comments are written for users, and the others begin with their fields' Go names.
		if format == "json" {
			f.doc = mention.ReplaceAllString(f.doc, "${1}"+quoted(key))
		}
	}
	return fields
}

func keyOf(member *ast.Field, format string) string {
	if member.Tag == nil {
		return ""
	}
	key, _, _ := strings.Cut(reflect.StructTag(strings.Trim(member.Tag.Value, "`")).Get(format), ",")
	return strings.TrimPrefix(key, "-")
}

func isStruct(d declaration) bool {
	_, is := d.value.(*ast.StructType)
	return is
}

// types is a section for each of the named structs, and for each that their fields lead to. One that is given as
// NAME=LINK is described elsewhere.
func (s *source) types(format string, names ...string) (string, error) {
	links := map[string]string{}
	var queue []declaration
	link := func(d declaration) string {
		name := d.pkg + "." + d.name
		if links[name] == "" {
			links[name] = "#" + strings.ToLower(d.name)
			queue = append(queue, d)
		}
		return links[name]
	}
	for _, given := range names {
		name, elsewhere, _ := strings.Cut(given, "=")
		d, err := s.find(name)
		if err != nil {
			return "", err
		}
		links[name] = elsewhere
		link(d)
	}
	var sections []string
	for i := 0; i < len(queue); i++ {
		d := queue[i]
		sections = append(sections, "## "+d.name, prose(withoutSubject(d.doc, d.name)), s.fieldTable(s.fields(d, format), format, link))
	}
	return strings.Join(sections, "\n\n"), nil
}

func (s *source) fieldTable(fields []field, format string, link func(declaration) string) string {
	var rows [][]string
	for _, f := range fields {
		var types []string
		for _, typ := range f.types {
			types = append(types, s.typeName(f.pkg, typ, format, link))
		}
		keys := strings.Join(f.keys, ", ")
		rows = append(rows, []string{cmp.Or(keys, "all keys of"), strings.Join(slices.Compact(types), "; "), withoutSubject(f.doc, keys)})
	}
	return table([]string{"key", "value", "meaning"}, rows)
}

// plainTypes are those that are not written as their Go fields.
var plainTypes = map[string]string{
	"string": "text", "bool": "boolean", "int": "number", "int64": "number", "float64": "number", "any": "anything",
	"time.Time": "time", "time.Duration": "duration", "object.ID": "text", "object.Pointer": "text",
	"Span": "duration or range", "Count": "number or range", "Command": "text or list", "Manifest": "path, object or [Chart](#chart)",
}

// typeName says in words what a value is, with a link for a struct.
func (s *source) typeName(pkg string, typ ast.Expr, format string, link func(declaration) string) string {
	name := fmt.Sprint(typ)
	switch typ := typ.(type) {
	case *ast.StarExpr:
		return s.typeName(pkg, typ.X, format, link)
	case *ast.ArrayType:
		return "list of " + s.typeName(pkg, typ.Elt, format, link)
	case *ast.MapType:
		return "map of " + s.typeName(pkg, typ.Value, format, link)
	case *ast.SelectorExpr:
		name = fmt.Sprint(typ.X, ".", typ.Sel)
	}
	d := s.named(pkg, typ)
	switch {
	case name == "time.Duration" && format == "json":
		return "nanoseconds"
	case plainTypes[name] != "":
		return plainTypes[name]
	case isStruct(d) && slices.ContainsFunc(s.fields(d, format), func(f field) bool { return f.doc != "" }):
		return "[" + d.name + "](" + link(d) + ")"
	case isStruct(d):
		var keys []string
		for _, f := range s.fields(d, format) {
			keys = append(keys, f.keys...)
		}
		return "{" + strings.Join(keys, ", ") + "}"
	case d.value != nil:
		return s.typeName(d.pkg, d.value, format, link)
	}
	return name
}
