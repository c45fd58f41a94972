package expr

import (
	"fmt"
	"slices"
	"strings"

	"github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/operators"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/parser"
)

const maxValueLength = 120

var comparisons = map[string]string{
	operators.Equals: "", operators.NotEquals: "anything but ", operators.In: "one of ",
	operators.Less: "less than ", operators.LessEquals: "at most ",
	operators.Greater: "more than ", operators.GreaterEquals: "at least ",
}

// Describe says why the expression does not hold, with the values that it found.
func (e *Expression) Describe(value any) string {
	return description{Expression: e}.describe(e.ast.NativeRep().Expr(), value)
}

// DescribeSecret is Describe for a value that holds Secrets. Of what it finds there, it shows only numbers and truths.
func (e *Expression) DescribeSecret(value any) string {
	return description{Expression: e, secret: true}.describe(e.ast.NativeRep().Expr(), value)
}

type description struct {
	*Expression
	secret bool
}

func (e description) describe(node ast.Expr, value any) string {
	if node.Kind() == ast.CallKind {
		call := node.AsCall()
		if call.FunctionName() == operators.LogicalAnd {
			for _, side := range call.Args() {
				out, err := e.part(side).evaluate(value)
				if err != nil || out != types.True {
					return e.describe(side, value)
				}
			}
		}
		wanted, ok := comparisons[call.FunctionName()]
		if ok && call.Args()[0].Kind() != ast.LiteralKind {
			return fmt.Sprintf("%s, want %s%s", e.found(call.Args()[0], value), wanted, e.show(call.Args()[1], value))
		}
	}
	_, err := e.part(node).evaluate(value)
	if err != nil && e.secret && !isMissing(err) {
		return e.text(node) + " cannot be evaluated"
	}
	if err != nil {
		return fmt.Sprintf("%s cannot be evaluated: %v", e.text(node), err)
	}
	var found []string
	for _, field := range e.fields(node) {
		text := e.found(field, value)
		if !slices.Contains(found, text) && field != node {
			found = append(found, text)
		}
	}
	if len(found) == 0 {
		return e.found(node, value) + ", want true"
	}
	return fmt.Sprintf("%s is false: %s", e.text(node), strings.Join(found, ", "))
}

// fields returns the longest paths from the variable that the node reads.
func (e *Expression) fields(node ast.Expr) []ast.Expr {
	root := node
	for root.Kind() == ast.SelectKind && !root.AsSelect().IsTestOnly() {
		root = root.AsSelect().Operand()
	}
	if root != node && root.Kind() == ast.IdentKind && root.AsIdent() == string(e.variable) {
		return []ast.Expr{node}
	}
	var out []ast.Expr
	for _, child := range ast.NavigateExpr(e.ast.NativeRep(), node).Children() {
		out = append(out, e.fields(child)...)
	}
	return out
}

func (e description) found(node ast.Expr, value any) string {
	return strings.TrimPrefix(e.text(node), "self.") + " is " + e.show(node, value)
}

func (e description) show(node ast.Expr, value any) string {
	out, err := e.part(node).evaluate(value)
	switch {
	case isMissing(err):
		return "not set"
	case e.secret && (err != nil || out.Type() != types.BoolType && out.Type() != types.IntType):
		return "[redacted]"
	case err != nil:
		return fmt.Sprintf("an error (%v)", err)
	}
	text := []rune(types.Format(out))
	if len(text) > maxValueLength {
		return string(text[:maxValueLength]) + "..."
	}
	return string(text)
}

func (e *Expression) text(node ast.Expr) string {
	text, err := parser.Unparse(node, e.ast.NativeRep().SourceInfo(), parser.WrapOnColumn(1<<20))
	if err != nil {
		return e.source
	}
	return text
}

// part compiles a subexpression by itself. It is nil when that cannot be done.
func (e *Expression) part(node ast.Expr) *Expression {
	source := e.text(node)
	cached, ok := e.parts.Load(source)
	if ok {
		part, _ := cached.(*Expression)
		return part
	}
	part, err := compile(source, e.variable)
	if err != nil {
		return nil
	}
	e.parts.Store(source, part)
	return part
}

func isMissing(err error) bool { return err != nil && strings.HasPrefix(err.Error(), "no such key") }
