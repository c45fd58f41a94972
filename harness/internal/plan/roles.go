package plan

import (
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/scenario"
)

// Role is the part that a program plays in a trial.
type Role string

const (
	// Operator runs until the trial ends, and is restarted when it exits.
	Operator Role = "operator"
	// Gate runs to its end, and its exit status is a claim.
	Gate Role = "gate"
	// Test is the user's own tests. It runs to its end, and meets the world's faults but gets none of its own.
	Test Role = "test"
	// System is part of the cluster. It is under test only when the scenario names it, or has no other program.
	System Role = "system"
	// Alias is not a program. It is NAME/CONTAINER for the only container of a workload, which itself goes by NAME.
	Alias Role = "alias"
)

// Roles holds the role of each program, by its name.
type Roles map[string]Role

// Roles returns the roles of the programs that the plan itself brings. More may join during a trial.
func (p *Plan) Roles() Roles {
	roles := Roles{scenario.ControllerManager: System}
	for _, operator := range p.Operators {
		roles[operator.Name] = Operator
	}
	for _, step := range p.Steps {
		if step.IsTest() {
			roles[step.Name] = Test
		} else if step.IsGate() {
			roles[step.Name] = Gate
		}
	}
	return roles
}

// RunsToAnEnd reports whether the role is Gate or Test.
func (r Role) RunsToAnEnd() bool { return r == Gate || r == Test }

// IsOperator reports whether the program is an operator.
func (r Roles) IsOperator(program string) bool { return r[program] == Operator }

// OnlySystem reports whether the cluster's own programs are the only ones, and so are what is being tested.
func (r Roles) OnlySystem() bool {
	for _, role := range r {
		if role != System {
			return false
		}
	}
	return true
}

// Counts reports whether a program is meant by a fault, a trigger or a check that names one program, or none.
func (r Roles) Counts(program, named string) bool {
	if named != "" {
		return r.Means(named, program)
	}
	return r[program] != System || r.OnlySystem()
}

// Means reports whether a name stands for a program. That of a workload stands for all its containers.
func (r Roles) Means(name, program string) bool {
	return name == program || name == WorkloadOf(program) || r[name] == Alias && path.Dir(name) == program
}

// With returns the names of the programs that have the role, in order.
func (r Roles) With(role Role) []string {
	names := slices.Sorted(maps.Keys(r))
	return slices.DeleteFunc(names, func(name string) bool { return r[name] != role })
}

// ProgramOf returns the program that the fault names, or "".
func ProgramOf(f scenario.Fault) string {
	for _, ref := range f.Refs() {
		if ref.To == faultkind.Program {
			return *ref.Text
		}
	}
	return ""
}

// WorkloadOf returns NAME for the program NAME/CONTAINER, and any other name as it is.
func WorkloadOf(program string) string {
	name, _, _ := strings.Cut(program, "/")
	return name
}
