package plan

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/scenario"
)

// EachProgram visits the operators and the gates, with their paths and names.
func (p *Plan) EachProgram(visit func(path, name string, program scenario.Program)) {
	for i, operator := range p.Operators {
		visit(Index("operators", i), operator.Name, operator.Program)
	}
	for i, step := range p.Steps {
		if step.IsGate() {
			visit(Index("steps", i), step.Name, step.Program)
		}
	}
}

// EachStep visits the steps and those of do faults, with their paths.
func (p *Plan) EachStep(visit func(path string, step *scenario.Step)) {
	for i := range p.Steps {
		visit(Index("steps", i), &p.Steps[i])
	}
	for i, fault := range p.Faults {
		for j := range fault.Do {
			visit(Index(Index("faults", i)+".do", j), &fault.Do[j])
		}
	}
}

// EachManifest visits the setup's entries and those of apply steps, with the path of the entry or the step.
func (p *Plan) EachManifest(visit func(path string, m *scenario.Manifest)) {
	for i := range p.Setup {
		visit(Index("setup", i), &p.Setup[i])
	}
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Apply != nil {
			visit(path, step.Apply)
		}
	})
}

func (p *Plan) eachTrigger(visit func(path string, trigger *scenario.Trigger)) {
	maybe := func(path string, trigger *scenario.Trigger) {
		if trigger != nil {
			visit(path, trigger)
		}
	}
	for i, operator := range p.Operators {
		maybe(Index("operators", i)+".ready", operator.Ready)
	}
	p.EachStep(func(path string, step *scenario.Step) { maybe(path+".wait", step.Wait) })
	for i, fault := range p.Faults {
		maybe(Index("faults", i)+".from", fault.From)
		maybe(Index("faults", i)+".until", fault.Until)
	}
}

// EachJudgedCheck visits the expectations, the invariants and the guards, with their paths.
func (p *Plan) EachJudgedCheck(visit func(path string, check *scenario.Check)) {
	for i := range p.Expect {
		visit(Index("expect", i), &p.Expect[i].Check)
	}
	for i := range p.Always {
		visit(Index("always", i), &p.Always[i])
	}
	for i, step := range p.Steps {
		for j := range step.Guards {
			visit(Index(Index("steps", i)+".guards", j), &step.Guards[j])
		}
	}
}

// EachCheck visits those checks and the ones in triggers, which may be empty.
func (p *Plan) EachCheck(visit func(path string, check *scenario.Check)) {
	p.EachJudgedCheck(visit)
	p.eachTrigger(func(path string, trigger *scenario.Trigger) { visit(path, &trigger.Check) })
}

// Resolve returns a copy of the plan in which every resource is spelled as its key.
func (p *Plan) Resolve(catalog *object.Catalog) (*Plan, error) {
	r := resolver{Plan: &Plan{Scenario: clone(p.Scenario), Seed: p.Seed, Folder: p.Folder}, catalog: catalog}
	r.EachCheck(func(path string, check *scenario.Check) { r.target(path, &check.Object, &check.Objects) })
	r.EachRequest(func(path string, request *scenario.Request) {
		r.name(path+".resource", &request.Resource, object.ParseCollection)
	})
	r.EachStep(func(path string, step *scenario.Step) {
		if r.name(path+".delete", &step.Delete, object.ParseName); step.Patch != nil {
			r.target(path+".patch", &step.Patch.Object, &step.Patch.Objects)
		}
	})
	for i := range r.Operators {
		r.name(Index("operators", i)+".workload", &r.Operators[i].Workload, object.ParseName)
		r.name(Index("operators", i)+".replaces", &r.Operators[i].Replaces, object.ParseName)
	}
	for i, fault := range r.Faults {
		r.fault(Index("faults", i)+"."+fault.Kind(), fault)
	}
	return r.Plan, errors.Join(r.problems...)
}

type resolver struct {
	*Plan
	catalog  *object.Catalog
	problems []error
}

func (r *resolver) fault(path string, fault scenario.Fault) {
	for _, target := range []*scenario.Target{fault.Late, fault.Unready} {
		if target != nil {
			r.target(path, &target.Object, &target.Objects)
		}
	}
	for i := range fault.Reorder {
		r.name(Index(path, i), &fault.Reorder[i], object.ParseName)
	}
	for _, watches := range []*scenario.Watches{fault.Stale, fault.Expire} {
		if watches != nil {
			r.name(path+".resource", &watches.Resource, object.ParseCollection)
		}
	}
}

func (r *resolver) target(path string, one, several *string) {
	r.name(path, one, object.ParseName)
	r.name(path+".objects", several, object.ParseCollection)
}

func (r *resolver) name(path string, text *string, parse func(string) (object.ID, error)) {
	if *text == "" {
		return
	}
	id, err := parse(*text)
	if err == nil {
		id, err = r.catalog.Resolve(id)
	}
	if err != nil {
		r.problems = append(r.problems, r.Errorf(path, "%v", err))
	}
	*text = strings.Join(slices.DeleteFunc([]string{id.Resource, id.Namespace, id.Name}, func(part string) bool { return part == "" }), "/")
}

// EachRequest visits the requests that faults, triggers and checks select.
func (p *Plan) EachRequest(visit func(path string, request *scenario.Request)) {
	maybe := func(path string, request *scenario.Request) {
		if request != nil {
			visit(path, request)
		}
	}
	p.EachCheck(func(path string, check *scenario.Check) { maybe(path+".requests", check.Requests) })
	p.eachTrigger(func(path string, trigger *scenario.Trigger) {
		maybe(path+".request", trigger.Request)
		maybe(path+".response", trigger.Response)
	})
	for i, f := range p.Faults {
		maybe(Index("faults", i)+"."+f.Kind(), cmp.Or(f.Reject, f.Hold, f.Delay, f.Lose))
	}
}

// Names reports whether a fault, a trigger or a check names the program.
func (p *Plan) Names(program string) (named bool) {
	p.EachRequest(func(_ string, request *scenario.Request) { named = named || request.Program == program })
	return named || slices.ContainsFunc(p.Faults, func(f scenario.Fault) bool {
		return cmp.Or(f.Outage, f.Kill, f.Pause, cmp.Or(f.Stale, f.Expire, &scenario.Watches{}).Program) == program
	})
}
