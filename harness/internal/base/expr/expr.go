// Package expr compiles and evaluates the CEL expressions of checks.
package expr

import (
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
)

// Variable is the one name that an expression may use.
type Variable string

// The variables of the three kinds of check that take an expression.
const (
	Self  Variable = "self"
	Items Variable = "items"
	Count Variable = "count"
)

// oldSelf is the object before its last change, which an expression over Self may use too.
const oldSelf = "oldSelf"

// Change is the value for such an expression.
type Change struct{ Old, New map[string]any }

var objectType = cel.MapType(cel.StringType, cel.DynType)

var environments = map[Variable]func() (*cel.Env, error){
	Self:  environment(Self, objectType, cel.Variable(oldSelf, objectType)),
	Items: environment(Items, cel.ListType(cel.DynType)),
	Count: environment(Count, cel.IntType),
}

func environment(variable Variable, of *cel.Type, more ...cel.EnvOption) func() (*cel.Env, error) {
	return sync.OnceValues(func() (*cel.Env, error) {
		return cel.NewEnv(append(more, cel.Variable(string(variable), of), cel.OptionalTypes(), cel.EnableMacroCallTracking(),
			cel.CrossTypeNumericComparisons(true), ext.Strings(), ext.Encoders(), ext.Lists(), ext.Sets())...)
	})
}

// Expression is a compiled CEL expression.
type Expression struct {
	source   string
	variable Variable
	ast      *cel.Ast
	program  cel.Program
	parts    sync.Map // source to *Expression, compiled when a failure is first described
}

// Compile checks that source is an expression over the variable that gives true or false.
func Compile(source string, variable Variable) (*Expression, error) {
	e, err := compile(source, variable)
	if err != nil {
		return nil, err
	}
	out := e.ast.OutputType()
	if !out.IsExactType(cel.BoolType) && !out.IsExactType(cel.DynType) {
		return nil, fmt.Errorf("it gives a value of type %s, not true or false", out)
	}
	return e, nil
}

func compile(source string, variable Variable) (*Expression, error) {
	env, err := environments[variable]()
	if err != nil {
		return nil, err
	}
	ast, issues := env.Compile(source)
	if issues.Err() != nil {
		first := issues.Errors()[0]
		cause := strings.TrimSuffix(first.Message, " (in container '')")
		if strings.HasPrefix(cause, "undeclared reference") {
			cause += fmt.Sprintf("; this check's variable is %q", variable)
		}
		return nil, fmt.Errorf("column %d: %s", first.Location.Column()+1, cause)
	}
	program, err := env.Program(ast)
	return &Expression{source: source, variable: variable, ast: ast, program: program}, err
}

// IsAboutChange reports whether the expression uses oldSelf.
func (e *Expression) IsAboutChange() bool {
	for _, reference := range e.ast.NativeRep().ReferenceMap() {
		if reference.Name == oldSelf {
			return true
		}
	}
	return false
}

// Holds reports whether the expression is true of the value. One that reads a missing field is not.
func (e *Expression) Holds(value any) bool {
	out, err := e.evaluate(value)
	return err == nil && out == types.True
}

func (e *Expression) evaluate(value any) (ref.Val, error) {
	if e == nil {
		return nil, errors.New("it cannot be evaluated")
	}
	variables := map[string]any{string(e.variable): value}
	change, isChange := value.(Change)
	if isChange {
		variables = map[string]any{string(Self): change.New, oldSelf: change.Old}
	}
	out, _, err := e.program.Eval(variables)
	return out, err
}
