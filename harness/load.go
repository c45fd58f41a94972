package harness

import (
	"bytes"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/onsi/ginkgo/v2/types"

	"github.com/tardy/tardy/harness/internal/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/trace"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/scenario"
)

// loaded is a scenario that is known to be runnable.
type loaded struct {
	scenario *scenario.Scenario
	inputs   *trial.Inputs
	// shared says that its file has other scenarios too.
	shared bool
}

// load returns the selected scenarios, or every mistake in them at once.
func load(options Options) ([]loaded, error) {
	selects, err := types.ParseLabelFilter(options.LabelFilter)
	if err != nil {
		return nil, input.Errorf("--label-filter %q is not an expression; write one like 'certs && !slow'", options.LabelFilter)
	}
	if _, err := plan.Kubernetes(options.Kubernetes); err != nil {
		return nil, input.Errorf("--kubernetes: %v", err)
	}
	files, err := find(options.Paths)
	problems := []error{err}
	var all []loaded
	declared, byName := map[string]bool{}, map[string]*scenario.Scenario{}
	for _, file := range files {
		scenarios, err := scenario.Load(file, options.Set)
		problems = append(problems, err)
		for _, s := range scenarios {
			for name := range s.Vars {
				declared[name] = true
			}
			if other := byName[s.Name]; other != nil {
				at := input.Position{File: file, Line: s.Line("name")}
				problems = append(problems, at.Errorf("%s:%d has a scenario named %q too; rename one", other.File(), other.Line("name"), s.Name))
			}
			// A scenario's name counts as one of its labels.
			if byName[s.Name] = s; selects(append(slices.Clone(s.Labels), s.Name)) {
				inputs, err := prepare(s, options)
				all, problems = append(all, loaded{s, inputs, len(scenarios) > 1}), append(problems, err)
			}
		}
	}
	if err := errors.Join(problems...); err != nil {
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

func prepare(s *scenario.Scenario, options Options) (*trial.Inputs, error) {
	if options.Kubernetes != "" {
		s.Cluster.Kubernetes = options.Kubernetes
	}
	p, err := plan.Draw(s, 0)
	if err != nil {
		return nil, err
	}
	return trial.Prepare(p)
}

// find returns the files among the paths, and the scenario files in the folders among them.
func find(paths []string) ([]string, error) {
	if len(paths) == 0 {
		return nil, input.Errorf("give a scenario file, or a folder of them")
	}
	var files []string
	var problems []error
	for _, path := range paths {
		found, err := []string{path}, error(nil)
		if info, statErr := os.Stat(path); statErr == nil && info.IsDir() {
			found, err = search(path)
		}
		problems = append(problems, err)
		for _, file := range found {
			if file = filepath.Clean(file); !slices.Contains(files, file) {
				files = append(files, file)
			}
		}
	}
	return files, errors.Join(problems...)
}

// looksLikeScenario takes either line of the header, so that a scenario with a mistake in one is reported, not skipped.
var looksLikeScenario = regexp.MustCompile(`apiVersion["']?\s*:\s*["']?tardy/|(?m)^kind:\s*["']?Scenario\b`)

func search(folder string) ([]string, error) {
	var files []string
	err := filepath.WalkDir(folder+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return input.Position{File: path}.Errorf("%s", input.Reason(err))
		}
		if entry.IsDir() {
			_, noTrace := os.Stat(filepath.Join(path, trace.FileName))
			if filepath.Clean(path) != filepath.Clean(folder) && (strings.HasPrefix(entry.Name(), ".") || noTrace == nil) {
				return filepath.SkipDir
			}
			return nil
		}
		if !slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(path))) {
			return nil
		}
		// Dropping the zero bytes is enough to recognise the header in UTF-16. What cannot be read is left for Load to report.
		if data, err := os.ReadFile(path); err != nil || looksLikeScenario.Match(bytes.ReplaceAll(data, []byte{0}, nil)) {
			files = append(files, path)
		}
		return nil
	})
	if err == nil && len(files) == 0 {
		err = input.Position{File: folder}.Errorf("there is no scenario in this folder; one is a YAML file with apiVersion: %s", scenario.APIVersion)
	}
	return files, err
}
