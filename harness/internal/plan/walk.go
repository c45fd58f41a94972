package plan

import (
	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/scenario"
)

// EachProgram visits the operators and the gates, with their paths and names.
func (p *Plan) EachProgram(visit func(path, name string, program scenario.Program)) {
	for i, operator := range p.Operators {
		visit(Index("operators", i), operator.Name, operator.Program)
	}
	for i, step := range p.Steps {
		if step.IsGate() {
			visit(Index("steps", i), step.Name, step.AsProgram())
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

// EachManifest visits the setup's entries and those of apply and chart steps, with the path of the entry or the step.
func (p *Plan) EachManifest(visit func(path string, m *scenario.Manifest)) {
	for i := range p.Setup {
		visit(Index("setup", i), &p.Setup[i])
	}
	p.EachStep(func(path string, step *scenario.Step) {
		if step.Apply != nil {
			visit(path, step.Apply)
		}
		if step.Chart != nil {
			visit(path, &scenario.Manifest{Chart: step.Chart})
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
	p.EachStep(func(path string, step *scenario.Step) {
		maybe(path+".wait", step.Wait)
		maybe(path+".stopAt", step.StopAt)
	})
	for i, fault := range p.Faults {
		fault.EachTrigger(func(key string, trigger *scenario.Trigger) { visit(Index("faults", i)+"."+key, trigger) })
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

// EachRequest visits the requests that triggers and checks select.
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
}

// Names reports whether a fault, a trigger or a check names the program.
func (p *Plan) Names(program string) bool {
	named := false
	p.EachNamedProgram(func(_, name string) { named = named || name == program })
	return named
}

// ChangesCluster reports whether the step at a path is an apply or an edit.
func (p *Plan) ChangesCluster(path string) bool { return p.IsEdit(path) || p.stepAt(path).Apply != nil }

// IsEdit reports whether the step at a path may change or remove what is there: a patch, a delete, a chart or an uninstall.
func (p *Plan) IsEdit(path string) bool {
	step := p.stepAt(path)
	return step.Patch != nil || step.Deletes() || step.Chart != nil || step.Uninstall != ""
}

// IsWait reports whether the step at a path is a wait.
func (p *Plan) IsWait(path string) bool { return p.stepAt(path).Wait != nil }

func (p *Plan) stepAt(path string) (found scenario.Step) {
	p.EachStep(func(at string, step *scenario.Step) {
		if at == path {
			found = *step
		}
	})
	return found
}

// EachNamedProgram visits the names of programs in faults, triggers and checks, with their paths.
func (p *Plan) EachNamedProgram(visit func(path, name string)) {
	for i := range p.Faults {
		for _, ref := range p.Faults[i].Refs() {
			if ref.To == faultkind.Program {
				visit(Index("faults", i)+"."+ref.Path, *ref.Text)
			}
		}
	}
	p.EachRequest(func(path string, request *scenario.Request) {
		if request.Program != "" {
			visit(path+".program", request.Program)
		}
	})
}
