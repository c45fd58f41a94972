// Package load finds scenarios, and checks that they can be run.
package load

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/cluster/kind"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/scenario"
)

// Options say which scenarios are meant, and what to override in them.
type Options struct {
	Paths       []string
	Set         map[string]string
	LabelFilter string
	// These replace the scenarios' own, unless they are empty.
	Cluster, Kubernetes, KindConfig, Clock string
	TimeScale                              int
	// Images adds to the scenarios' own. Its paths are from the current folder.
	Images map[string]string
	// PassEnv adds to that of each local program.
	PassEnv []string
	// IsPartial says that the caller will add to the scenarios and load them again, so their files are not read yet.
	IsPartial bool
}

// Loaded is a scenario that is known to be runnable.
type Loaded struct {
	*scenario.Scenario
	Inputs *preflight.Inputs
	// Sample is one of its plans, for what they all have in common.
	Sample *plan.Plan
	// UpgradesFrom is the chart in its from, which its plans do not have.
	UpgradesFrom *scenario.Chart
	// Shared says that its file has other scenarios too.
	Shared bool
	// Warnings are about what is allowed in it, and probably not meant.
	Warnings []string
}

// All returns the selected scenarios, or every mistake in them at once.
func All(options Options) ([]Loaded, error) {
	selects, err := types.ParseLabelFilter(options.LabelFilter)
	if err != nil {
		return nil, input.Errorf("--label-filter %q is not an expression; write one like 'certs && !slow'", options.LabelFilter)
	}
	_, err = plan.Kubernetes(options.Kubernetes)
	if err != nil {
		return nil, input.Errorf("--kubernetes: %v", err)
	}
	files, err := find(options.Paths)
	problems := []error{err}
	var all []Loaded
	declared := map[string]bool{}
	byName := map[string]*scenario.Scenario{}
	for _, file := range files {
		scenarios, err := scenario.Load(file, options.Set)
		problems = append(problems, err)
		for _, s := range scenarios {
			for name := range s.Vars {
				declared[name] = true
			}
			other := byName[s.Name]
			if other != nil {
				at := input.Position{File: file, Line: s.Line("name")}
				problems = append(problems, at.Errorf("%s:%d has a scenario named %q too; rename one", other.File(), other.Line("name"), s.Name))
			}
			byName[s.Name] = s
			// A scenario's name counts as one of its labels.
			if selects(append(slices.Clone(s.Labels), s.Name)) {
				loaded, err := One(s, options)
				loaded.Shared = len(scenarios) > 1
				all = append(all, loaded)
				problems = append(problems, err)
			}
		}
	}
	err = errors.Join(problems...)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(options.Set)) {
		if !declared[name] {
			problems = append(problems, input.Errorf("--set %s: no scenario has that name in its vars%s", name, input.Suggest(name, slices.Sorted(maps.Keys(declared)))))
		}
	}
	if len(all) == 0 {
		problems = append(problems, input.Errorf("--label-filter %q selects none of the %d scenarios", options.LabelFilter, len(byName)))
	}
	return all, errors.Join(problems...)
}

// One is for a scenario that has been read already, or was built in Go. It changes a copy.
func One(written *scenario.Scenario, options Options) (Loaded, error) {
	s := *written
	s.APIVersion = scenario.APIVersion
	s.Kind = scenario.Kind
	s.TimeScale = cmp.Or(options.TimeScale, s.TimeScale)
	s.Clock = cmp.Or(options.Clock, s.Clock)
	s.Cluster.Type = cmp.Or(options.Cluster, s.Cluster.Type)
	s.Cluster.Kubernetes = cmp.Or(options.Kubernetes, s.Cluster.Kubernetes)
	if options.KindConfig != "" {
		s.Cluster.Config, _ = filepath.Abs(checkout.Locate(options.KindConfig)) // reading it reports what is wrong
	}
	loaded := Loaded{Scenario: &s}
	addPassEnv(&s, options.PassEnv)
	err := addImages(&s, options.Images)
	if err != nil {
		return loaded, err
	}
	err = s.Validate()
	if err != nil {
		return loaded, err
	}
	p, err := plan.Draw(&s, 0)
	if err != nil {
		return loaded, err
	}
	loaded.Sample = p
	loaded.Warnings = preflight.Warnings(p, slices.Sorted(maps.Keys(s.Vars)))
	switch {
	case options.IsPartial:
	case s.From != nil:
		err = loaded.prepareWithUpgrade()
	default:
		loaded.Inputs, err = preflight.Prepare(p)
	}
	if p.NodeConfig() != "" {
		_, configErr := kind.ReadConfig(p.NodeConfig())
		err = errors.Join(err, configErr)
	}
	return loaded, err
}

func addPassEnv(s *scenario.Scenario, names []string) {
	add := func(program *scenario.Program, runs bool) {
		for _, name := range names {
			if runs && !slices.Contains(program.PassEnv, name) {
				program.PassEnv = append(slices.Clip(program.PassEnv), name)
			}
		}
	}
	s.Operators = slices.Clone(s.Operators)
	for i := range s.Operators {
		add(&s.Operators[i].Program, !s.Operators[i].Run.IsZero())
	}
	s.Steps = slices.Clone(s.Steps)
	for i := range s.Steps {
		add(&s.Steps[i].Program, s.Steps[i].IsGate())
	}
}

func addImages(s *scenario.Scenario, given map[string]string) error {
	if len(given) == 0 {
		return nil
	}
	p, err := plan.Draw(s, 0)
	if err != nil {
		return err
	}
	s.Images = map[string]scenario.Image{}
	maps.Copy(s.Images, p.Images)
	for key, word := range given {
		if strings.Contains(word, "/") || strings.HasSuffix(word, ".tar") {
			word = checkout.Locate(word)
		}
		var image scenario.Image
		image.Set(word)
		info, err := os.Stat(word)
		switch {
		case image.Go != "":
			image.Go = p.Relative(checkout.Locate(image.Go))
		case image.Host || image.Pull:
		case image.Archive != "" || err == nil && info.IsDir():
			image = scenario.Image{Archive: p.Relative(word)}
		case err == nil || strings.Contains(word, "/"):
			image.Run = []string{p.Relative(word)}
		}
		s.Images[key] = image
	}
	return nil
}
