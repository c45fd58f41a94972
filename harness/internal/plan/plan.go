// Package plan turns a scenario and a seed into a plan: a scenario in which nothing is left to decide.
package plan

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/redact"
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
	// Values holds the variables that it was drawn with.
	Values map[string]string
	// Unlimited lifts its limits, for a trial in which somebody steps through a program.
	Unlimited bool

	// These three are set by LearnSecrets. The names are those of its manifests' objects and images.
	secrets   *redact.Secrets
	sightings *Sightings
	names     []string
	// followed holds the texts that references have brought back.
	followed map[string]followedText
}

// with returns the plan with another scenario.
func (p *Plan) with(s scenario.Scenario) *Plan {
	changed := *p
	changed.Scenario = s
	return &changed
}

// Draw makes the plan. The same scenario and seed always give the same one.
func Draw(s *scenario.Scenario, seed int64) (*Plan, error) {
	p := &Plan{Scenario: clone(*s), Seed: seed, Values: s.Vars}
	p.Vars, p.From = nil, nil
	err := p.locate()
	if err == nil {
		err = p.followReferences()
	}
	if err != nil {
		return nil, err
	}
	err = p.fillDefaults()
	if err != nil {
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
	file, line := p.Position(path)
	return input.Position{File: cmp.Or(file, "scenario "+p.Name), Line: line}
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

// Save writes the plan into a trial's folder, in one step, since it is saved again when a new secret turns up.
func (p *Plan) Save(dir string) error {
	path := filepath.Join(dir, FileName)
	content, err := p.YAML()
	saved, _ := os.ReadFile(path) // there is none at first
	if err == nil && !bytes.Equal(content, saved) {
		err = os.WriteFile(path+".new", content, 0o644)
		if err == nil {
			err = os.Rename(path+".new", path)
		}
	}
	if err != nil {
		return fmt.Errorf("cannot write the plan: %w", err)
	}
	return nil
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
	err := encoder.Encode(s)
	if err != nil {
		return nil, fmt.Errorf("writing the scenario %s as YAML: %w", s.Name, err)
	}
	err = encoder.Close()
	return out.Bytes(), err
}

// StepTimeout is the default limit on a step, and the limit on an operator's start.
const StepTimeout = 30 * time.Second

func (p *Plan) fillDefaults() error {
	version, err := Kubernetes(p.Cluster.Kubernetes)
	if err != nil {
		return p.Errorf("cluster.kubernetes", "%v", err)
	}
	p.Cluster.Type = cmp.Or(p.Cluster.Type, scenario.Embedded)
	p.Cluster.Kubernetes = version
	p.Cluster.Controllers = cmp.Or(p.Cluster.Controllers, new(defaultControllers()))
	p.Cluster.Kubelet = cmp.Or(p.Cluster.Kubelet, new(true))
	p.Timeout = cmp.Or(p.Timeout, p.defaultTimeout())
	p.ExplainWithin = cmp.Or(p.ExplainWithin, 2*time.Second)
	p.Settle = cmp.Or(p.Settle, new(time.Duration(min(1, len(p.Operators)+len(p.Images)))*time.Second))
	for i := range p.Steps {
		p.Steps[i].Name = p.StepName(i)
	}
	p.EachStep(func(_ string, step *scenario.Step) { step.Timeout = cmp.Or(step.Timeout, defaultTimeoutOf(*step)) })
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
	if f.Until == nil {
		fillEnding(f)
	}
	if f.Until != nil && !f.Until.Never && f.Until.After == nil {
		f.Until.AtMost = cmp.Or(f.Until.AtMost, defaultAtMost)
	}
	options := faultkind.Of(f.Kind()).Options
	if slices.Contains(options, "signal") {
		f.Signal = cmp.Or(f.Signal, "KILL")
	}
	if slices.Contains(options, "code") {
		f.Code = cmp.Or(f.Code, http.StatusInternalServerError)
	}
	if slices.Contains(options, "gap") {
		f.Gap = cmp.Or(f.Gap, &scenario.Span{Min: 50 * time.Millisecond, Max: 300 * time.Millisecond})
	}
}

func fillEnding(f *scenario.Fault) {
	moment := scenario.Span{Min: 100 * time.Millisecond, Max: time.Second}
	once := scenario.Count{Min: 1, Max: 1}
	switch faultkind.Of(f.Kind()).Ends {
	case faultkind.AtOnce:
	case faultkind.AfterMiss:
		f.Until = &scenario.Trigger{Missed: once, Then: moment}
	case faultkind.AfterMoment:
		f.Until = &scenario.Trigger{After: &moment}
	case faultkind.AfterOverlap:
		f.Until = &scenario.Trigger{After: &scenario.Span{Min: faultkind.Overlap, Max: faultkind.Overlap}}
	case faultkind.AfterRequest:
		f.Times = cmp.Or(f.Times, once)
	case faultkind.Never:
		f.Until = &scenario.Trigger{Never: true}
	}
}

// WithoutFaults makes the plan a clean run, dropping what makes sense only with its faults.
func (p *Plan) WithoutFaults() {
	p.Faults = nil
	p.KnownFailure = nil
	p.AlsoKnownUnder = nil
	p.Seeds = 0
	for i := range p.Steps {
		if p.Steps[i].Outcome == scenario.Fails {
			p.Steps[i].Outcome = ""
		}
	}
	p.eachTrigger(func(_ string, trigger *scenario.Trigger) {
		if trigger.Ended != "" {
			trigger.Ended = ""
			trigger.After = &scenario.Span{}
		}
	})
}
