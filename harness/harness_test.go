package harness_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tardy/tardy/harness"
)

// inFolderWith goes to a new folder that has s.yaml, a scenario with that body.
func inFolderWith(t *testing.T, body string) harness.Options {
	t.Helper()
	t.Chdir(t.TempDir())
	err := os.WriteFile("s.yaml", []byte("apiVersion: tardy/v1\nkind: Scenario\nname: s\n"+body), 0o644)
	if err != nil {
		t.Fatal(err)
	}
	return harness.Options{Paths: []string{"s.yaml"}, Seed: 1}
}

func TestBadOptionsAreRefusedBeforeAnythingIsWritten(t *testing.T) {
	for says, change := range map[string]func(*harness.Options){
		"--parallel is -1":             func(o *harness.Options) { o.Parallel = -1 },
		"--context has no meaning":     func(o *harness.Options) { o.Context = "prod" },
		"--kind-image and":             func(o *harness.Options) { o.KindImage = "node" },
		`--shard is "3/2"`:             func(o *harness.Options) { o.Shard = "3/2" },
		"--set x: no scenario":         func(o *harness.Options) { o.Set = map[string]string{"x": "y"} },
		"missing.yaml":                 func(o *harness.Options) { o.Paths = []string{"missing.yaml"} },
		"an existing cluster runs one": func(o *harness.Options) { o.Parallel, o.Cluster = 2, "existing" },
	} {
		options := inFolderWith(t, "steps: [{run: 'true'}]")
		change(&options)
		_, runErr := harness.Run(t.Context(), options)
		_, exploreErr := harness.Explore(t.Context(), harness.ExploreOptions{Options: options})
		for _, err := range []error{runErr, exploreErr} {
			if !harness.IsBadInput(err) || !strings.Contains(err.Error(), says) {
				t.Errorf("got %v, want bad input that says %q", err, says)
			}
		}
		_, err := os.Stat(harness.DefaultOut)
		if err == nil {
			t.Errorf("%s: there is a folder of results", says)
		}
	}
}

func TestWhatExploreRefusesOfItsLives(t *testing.T) {
	for says, options := range map[string]harness.ExploreOptions{
		`no life "delte"; did you mean "delete"?`: {Lives: []string{"delte"}},
		"--change: cannot read missing.yaml":      {Change: "missing.yaml"},
		"s.yaml:1: the object needs":              {Change: "s.yaml"},
		"--change has no meaning":                 {Change: "s.yaml", Lives: []string{"delete"}},
		"the setup has no chart to upgrade to":    {From: "old"},
	} {
		options.Options = inFolderWith(t, "steps: [{run: 'true'}]")
		_, err := harness.Explore(t.Context(), options)
		if !harness.IsBadInput(err) || !strings.Contains(err.Error(), says) {
			t.Errorf("got %v, want bad input that says %q", err, says)
		}
	}
}

// TestARunWithServers also shows that a test binary can be its own worker process.
func TestARunWithServers(t *testing.T) {
	options := inFolderWith(t, `
setup: [{apiVersion: v1, kind: ConfigMap, metadata: {name: ca}}]
faults: [{late: cm/default/ca}]
steps: [{name: gate, run: "echo hello; kubectl get cm ca"}]`)
	var lines []string
	var announced []harness.Trial
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options.Seeds, options.Parallel = 3, 1
	options.OnOutput = func(o harness.Output) {
		lines = append(lines, o.Program+": "+o.Line)
		if o.Trial == "s seed 2" {
			interrupt()
		}
	}
	options.OnTrial = func(trial harness.Trial) { announced = append(announced, trial) }
	result, err := harness.Run(ctx, options)
	if !errors.Is(err, context.Canceled) || result.Run.Finished || len(result.Trials) == 0 || len(result.Trials) == 3 {
		t.Fatalf("an interrupted run gave %v and %+v", err, result)
	}
	first := result.Trials[0]
	if first.Verdict != harness.Fail || announced[0].Findings[0].ID != first.Findings[0].ID || !slices.Contains(lines, "gate: hello") {
		t.Errorf("got %s, announced %+v, and printed %q", first.Story(), announced, lines)
	}
	merged, err := harness.Report(harness.ReportOptions{Dirs: []string{harness.DefaultOut}, Rejudge: true})
	if err != nil || merged.Trials[0].Findings[0].ID != first.Findings[0].ID {
		t.Errorf("judged again, it gives %v and %+v", err, merged)
	}
	_, err = os.Stat(filepath.Join(harness.DefaultOut, first.Dir, "plan.yaml"))
	if err != nil {
		t.Error(err)
	}
}
