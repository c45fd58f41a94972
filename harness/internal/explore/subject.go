package explore

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan/chart"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/scaffold"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/session"
	"github.com/tardy/tardy/harness/scenario"
)

func (o Options) load() (load.Loaded, error) {
	s, err := o.written()
	if err != nil {
		return load.Loaded{}, err
	}
	if s.File() == "" {
		return o.loadWithoutScenario(s)
	}
	return load.One(s, session.Loading(o.Options))
}

// written returns the scenario that the options name, with what they add to it, or else one that is made of them alone.
func (o Options) written() (*scenario.Scenario, error) {
	_, err := os.Stat(scaffold.FileName)
	if err == nil && len(o.Paths)+len(o.Command) == 0 && o.Chart == "" {
		o.Paths = []string{scaffold.FileName}
	}
	switch {
	case len(o.Paths) > 0 && len(o.Command) > 0:
		return nil, input.Errorf("give a scenario or a command, not both")
	case o.Chart == "" && (o.Namespace != "" || len(o.Values) > 0):
		return nil, input.Errorf("--values and --namespace have no meaning without --chart")
	case len(o.Command) == 0 && (o.Operator || o.Timeout != 0 && o.Test == ""):
		return nil, input.Errorf("--operator and --timeout are for a command; a scenario says those things itself")
	case len(o.Paths) == 0 && len(o.Set) > 0 && o.Chart == "":
		return nil, input.Errorf("--set has no meaning without a scenario or a chart")
	case len(o.Paths) == 0:
		return o.scenario(), nil
	}
	loading := session.Loading(o.Options)
	loading.IsPartial = true
	all, err := load.All(loading)
	switch {
	case err != nil && isProgram(o.Paths[0]):
		return nil, input.Position{File: o.Paths[0]}.Errorf("this is a program, not a scenario; put -- before it")
	case err != nil:
		return nil, err
	case len(all) > 1:
		return nil, input.Errorf("this command takes one scenario, and these are %d; pick one, as by --label-filter %s", len(all), all[0].Name)
	}
	o.addManifests(all[0].Scenario, all[0].Sample.Folder)
	o.addTest(all[0].Scenario, all[0].Sample.Relative("."))
	return all[0].Scenario, nil
}

func (o Options) loadWithoutScenario(s *scenario.Scenario) (load.Loaded, error) {
	if len(o.Command)+len(o.Setup) == 0 && o.Chart+o.Test == "" {
		return load.Loaded{}, input.Errorf("give a scenario, --chart, --test, or a command after --; or let tardy init write %s", scaffold.FileName)
	}
	runsNothing := len(o.Command)+len(o.Images) == 0 && o.Test == ""
	if runsNothing {
		// Without a step it would be refused before its images are known.
		s.Steps = append(s.Steps, idleStep(""))
	}
	loaded, err := load.One(s, session.Loading(o.Options))
	if err == nil && runsNothing {
		present := cmp.Or(strings.Join(manifest.Images(loaded.Inputs.Workloads()), ", "), "none")
		err = input.Errorf("nothing would run: give a command after --, or say what runs in the pods with --image NAME=VALUE (their images: %s)", present)
	}
	return loaded, err
}

// idleStep only waits for a second. It lets a scenario be loaded that has no step of its own.
func idleStep(name string) scenario.Step {
	return scenario.Step{Name: name, Wait: &scenario.Trigger{After: &scenario.Span{Min: time.Second, Max: time.Second}}}
}

func isProgram(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil && !input.IsDocumentName(path)
}

// addManifests adds those that are given from the current folder to a scenario whose paths are from another.
func (o Options) addManifests(s *scenario.Scenario, folder string) {
	from := func(path string) scenario.Manifest {
		absolute, _ := filepath.Abs(path)
		relative, err := filepath.Rel(folder, absolute)
		if err == nil && !filepath.IsAbs(path) {
			path = relative
		}
		return scenario.Manifest{Path: path}
	}
	for _, path := range o.Setup {
		s.Setup = append(s.Setup, from(path))
	}
	chartAt := func(path string) *scenario.Chart {
		c := &scenario.Chart{Path: path}
		if c.IsRemote() {
			c.Path = images.Name(path)
			c.Version = strings.TrimPrefix(path[len(c.Path):], ":")
		} else {
			c.Path = from(path).Path
		}
		return c
	}
	if o.From != "" {
		s.From = &scenario.Manifest{Chart: chartAt(o.From)}
	}
	if o.Chart != "" {
		added := chartAt(o.Chart)
		added.Namespace = o.Namespace
		for _, path := range o.Values {
			added.Values = append(added.Values, from(path).Path)
		}
		s.Setup = append(s.Setup, scenario.Manifest{Chart: added})
	}
	// Steps keep their names, which triggers may use.
	for i := range s.Steps {
		s.Steps[i].Name = s.StepName(i)
	}
	for i, path := range o.Apply {
		at := slices.IndexFunc(s.Steps, scenario.Step.IsGate)
		if at < 0 {
			at = len(s.Steps)
		}
		s.Steps = slices.Insert(s.Steps, at, scenario.Step{Name: fmt.Sprint("apply-", i+1), Apply: new(from(path))})
	}
}

// addTest adds the tests as the last step, which runs in the current folder. The scenario names that as dir.
func (o Options) addTest(s *scenario.Scenario, dir string) {
	if o.Test == "" {
		return
	}
	step := scenario.Step{Name: "tests", Test: scenario.Command{Shell: o.Test}, Timeout: o.Timeout}
	if filepath.Clean(dir) != "." {
		step.Dir = dir
	}
	s.Steps = append(s.Steps, step)
}

// name is that of the command, or else of the chart, the first manifests or the current folder.
func (o Options) name() string {
	source := cmp.Or(slices.Concat(o.Command, []string{images.Name(o.Chart)}, o.Setup)...)
	absolute, _ := filepath.Abs(source) // reading it reports what is wrong
	name := scaffold.Name(strings.TrimSuffix(filepath.Base(absolute), filepath.Ext(absolute)))
	if name == "" || name == scenario.ControllerManager || name == "kubelet" {
		return "program"
	}
	return name
}

func (o Options) scenario() *scenario.Scenario {
	s := &scenario.Scenario{Name: o.name()}
	o.addManifests(s, "")
	if len(o.Set) > 0 {
		s.Setup[len(s.Setup)-1].Chart.Set = chart.Typed(o.Set)
		s.Vars = chart.Variables(o.Set)
	}
	program := scenario.Program{Run: scenario.Command{Argv: o.Command}}
	switch {
	case o.Operator:
		s.Operators = []scenario.Operator{{Name: s.Name, Program: program, Ready: &scenario.Trigger{Request: &scenario.Request{}}}}
	case len(o.Command) > 0:
		s.Steps = append(s.Steps, scenario.Step{Name: s.Name, Program: program, Timeout: o.Timeout})
		if 4*o.Timeout >= 2*time.Minute {
			s.Timeout = 4 * o.Timeout
		}
	}
	o.addTest(s, ".")
	return s
}
