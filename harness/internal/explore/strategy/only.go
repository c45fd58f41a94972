package strategy

import (
	"errors"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
)

// Only narrows an exploration down to some programs, resources and objects. The zero value takes everything.
type Only struct {
	programs []string
	objects  []object.ID
}

// ParseOnly reads names, each of which is one of the programs, or else a resource or an object as kubectl spells it.
func ParseOnly(names, programs []string, catalog *object.Catalog) (Only, error) {
	var only Only
	var problems []error
	for _, name := range names {
		if slices.Contains(programs, plan.WorkloadOf(name)) {
			only.programs = append(only.programs, name)
			continue
		}
		id, err := object.ParseAny(name)
		var resolved object.ID
		if err == nil {
			resolved, err = catalog.Resolve(object.ID{Resource: id.Resource})
		}
		if err != nil {
			problems = append(problems, input.Errorf("--only: %q is none of the programs (%s), and %v", name, strings.Join(programs, ", "), err))
		}
		id.Resource = resolved.Resource
		only.objects = append(only.objects, id)
	}
	return only, errors.Join(problems...)
}

// Takes reports whether the candidate's fault is aimed at one of the programs, and is in one of the resources or objects.
// A fault in an object, unlike one in a request, is aimed at each program that uses the object.
func (o Only) Takes(c Candidate) bool {
	isAimedAt := func(name string) bool {
		means := func(program string) bool {
			return program == name || plan.WorkloadOf(program) == name || program == plan.WorkloadOf(name)
		}
		return means(plan.ProgramOf(c.Faults[0])) || slices.ContainsFunc(c.Users, means)
	}
	return (len(o.programs) == 0 || slices.ContainsFunc(o.programs, isAimedAt)) && (len(o.objects) == 0 || slices.ContainsFunc(o.objects, c.IsIn))
}
