// Package plan turns a scenario and a seed into a plan: a scenario in which nothing is left to decide.
package plan

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/scenario"
)

// FileName is the plan's name in a trial's folder.
const FileName = "plan.yaml"

// Plan is a scenario with every range, order, variable and default decided.
type Plan struct {
	scenario.Scenario
	Seed int64
	// Folder is where paths and commands are relative to, on this machine.
	Folder string
}

// Draw makes the plan. The same scenario and seed always give the same one.
func Draw(s *scenario.Scenario, seed int64) (*Plan, error) {
	p := &Plan{Scenario: clone(*s), Seed: seed}
	p.Vars = nil
	if err := p.locate(); err != nil {
		return nil, err
	}
	if err := p.fillDefaults(); err != nil {
		return nil, err
	}
	p.draw()
	return p, nil
}

// Read returns the plan in a trial's folder for judging, which needs none of the files that it names.
func Read(path string, seed int64) (*Plan, error) {
	scenarios, err := scenario.Load(path, nil)
	if err != nil {
		return nil, err
	}
	p := &Plan{Scenario: *scenarios[0], Seed: seed}
	return p, p.fillDefaults()
}

// At returns the place in the scenario's file of the value at a path such as "faults[0].late".
func (p *Plan) At(path string) input.Position {
	return input.Position{File: cmp.Or(p.File(), "scenario "+p.Name), Line: p.Line(path)}
}

// Errorf returns a mistake in the value at a path.
func (p *Plan) Errorf(path, format string, args ...any) error {
	return p.At(path).Errorf("%s: %s", path, fmt.Sprintf(format, args...))
}

// Index returns the path of a list's item.
func Index(path string, i int) string { return fmt.Sprintf("%s[%d]", path, i) }

// YAML returns the plan as a scenario file.
func (p *Plan) YAML() ([]byte, error) {
	return Write(p.withoutSecrets(), fmt.Sprintf("The plan of %s for seed %d. It runs as it is, and the same for any seed.", p.Name, p.Seed))
}

// Write returns a scenario's file, with a comment at its top.
func Write(s scenario.Scenario, comment string) ([]byte, error) {
	var out bytes.Buffer
	for line := range strings.Lines(comment) {
		printable := strings.Map(func(r rune) rune {
			if !unicode.IsPrint(r) {
				return ' '
			}
			return r
		}, line)
		fmt.Fprintln(&out, strings.TrimSpace("# "+printable))
	}
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(s), encoder.Close())
	return out.Bytes(), err
}

// IsOperator reports whether the program is one of the plan's operators.
func (p *Plan) IsOperator(program string) bool {
	for _, operator := range p.Operators {
		if operator.Name == program {
			return true
		}
	}
	return false
}

// StepTimeout is the default limit on a step, and the limit on an operator's start.
const StepTimeout = 30 * time.Second

func (p *Plan) fillDefaults() error {
	version, err := Kubernetes(p.Cluster.Kubernetes)
	if err != nil {
		return p.Errorf("cluster.kubernetes", "%v", err)
	}
	p.Cluster.Type, p.Cluster.Kubernetes = cmp.Or(p.Cluster.Type, scenario.Embedded), version
	p.Cluster.Controllers = cmp.Or(p.Cluster.Controllers, new(defaultControllers()))
	p.Cluster.Kubelet = cmp.Or(p.Cluster.Kubelet, new(true))
	p.Timeout = cmp.Or(p.Timeout, 2*time.Minute)
	p.ExplainWithin = cmp.Or(p.ExplainWithin, 2*time.Second)
	p.Settle = cmp.Or(p.Settle, new(time.Duration(min(1, len(p.Operators)))*time.Second))
	for i := range p.Steps {
		p.Steps[i].Name = p.StepName(i)
	}
	p.EachStep(func(_ string, step *scenario.Step) { step.Timeout = cmp.Or(step.Timeout, StepTimeout) })
	p.EachProgram(func(_, _ string, program scenario.Program) {
		for i, mount := range program.Mounts {
			program.Mounts[i].At = cmp.Or(mount.At, path.Base(mount.Secret+mount.ConfigMap))
		}
	})
	for i := range p.Faults {
		fillFault(&p.Faults[i])
	}
	return nil
}

var defaultAtMost = scenario.Span{Min: 10 * time.Second, Max: 10 * time.Second}

func fillFault(f *scenario.Fault) {
	moment := scenario.Span{Min: 100 * time.Millisecond, Max: time.Second}
	once := scenario.Count{Min: 1, Max: 1}
	switch f.Kind() {
	case "rotate", "do":
	case "kill":
		f.Signal = cmp.Or(f.Signal, "KILL")
	case "pause":
		f.Until = cmp.Or(f.Until, &scenario.Trigger{After: &moment})
	case "kubeconfig":
		f.Until = cmp.Or(f.Until, &scenario.Trigger{Never: true})
	case "reject", "lose":
		if f.Until == nil {
			f.Times = cmp.Or(f.Times, once)
		}
	default:
		f.Until = cmp.Or(f.Until, &scenario.Trigger{Missed: once, Then: moment})
	}
	if f.Reject != nil {
		f.Code = cmp.Or(f.Code, 500)
	}
	if f.Reorder != nil {
		f.Gap = cmp.Or(f.Gap, &scenario.Span{Min: 50 * time.Millisecond, Max: 300 * time.Millisecond})
	}
	if f.Until != nil && !f.Until.Never && f.Until.After == nil {
		f.Until.AtMost = cmp.Or(f.Until.AtMost, defaultAtMost)
	}
}

// Counts reports whether a program is meant by something that names one program, or none. The controller manager is
// meant only when it is named, or when there is no other.
func (p *Plan) Counts(program, named string) bool {
	if named != "" {
		return program == named
	}
	return program != scenario.ControllerManager || len(p.Operators) == 0 && !slices.ContainsFunc(p.Steps, scenario.Step.IsGate)
}

// WithoutFaults makes the plan a clean run, dropping what makes sense only with its faults.
func (p *Plan) WithoutFaults() {
	p.Faults, p.KnownFailure = nil, nil
	for i := range p.Steps {
		if p.Steps[i].Outcome == scenario.Fails {
			p.Steps[i].Outcome = ""
		}
	}
	p.eachTrigger(func(_ string, trigger *scenario.Trigger) {
		if trigger.Ended != "" {
			trigger.Ended, trigger.After = "", &scenario.Span{}
		}
	})
}
