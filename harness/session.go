package harness

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/checkout"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
)

// session is what Run, Explore, Replay and Shrink have in common: workers, a folder, and the result so far.
type session struct {
	*run.Runner
	options Options
	needs   needs
	// sample is a plan of the first scenario.
	sample  *plan.Plan
	workers []*run.Worker
	// sharesKnown says that a known failure need show in only one trial of its scenario.
	sharesKnown bool

	mutex  sync.Mutex
	result Result
}

// needs is what the scenarios of a run ask of their clusters. Each field is true if it is of any scenario.
type needs struct{ shared, realNodes, heavy, fixedPorts, realClock bool }

func needsOf(scenarios []load.Loaded) needs {
	var n needs
	for _, s := range scenarios {
		n.shared = n.shared || !s.Sample.Can(capability.Exclusive)
		n.realNodes = n.realNodes || s.Sample.Can(capability.RealNodes)
		n.heavy = n.heavy || !s.Sample.Can(capability.ChildProcesses)
		n.realClock = n.realClock || !s.Sample.Skips()
		n.fixedPorts = n.fixedPorts || plan.FixedPorts(&s.Sample.Scenario)
	}
	return n
}

// begin checks that the scenarios can be run, and opens the folder.
func begin(ctx context.Context, verb string, options Options, scenarios []load.Loaded, planned int) (*session, error) {
	s := &session{options: options, needs: needsOf(scenarios), sample: scenarios[0].Sample}
	s.Runner = &run.Runner{KindImage: options.KindImage, Context: options.Context, Keep: options.Keep, OnProgress: s.progress}
	err := s.checkOptions()
	if err != nil {
		return nil, err
	}
	err = options.checkInspection(scenarios)
	if err != nil {
		return nil, err
	}
	warnings := options.warn(scenarios)
	err = s.prepare(ctx, scenarios)
	if err != nil {
		return nil, err
	}
	s.Out, err = result.Open(options.Out)
	if err != nil {
		return nil, err
	}
	header := &result.Run{ID: rand.Text(), Started: time.Now().UTC(), Batch: batchOf(verb, options, scenarios), Seed: options.Seed, Shard: options.Shard}
	header.Tardy = Version()
	header.Commit = checkout.Commit(scenarios[0].Sample.Folder)
	header.Modified = checkout.Changes(scenarios[0].Sample.Folder) != ""
	s.result = Result{Format: result.Format, Planned: planned, Trials: []Trial{}, Warnings: warnings, Run: header}
	// So that a run which is killed is not mistaken for the one before it.
	return s, report.Save(s.Out, &s.result)
}

// batchOf is the same for the shards of one run.
func batchOf(verb string, options Options, scenarios []load.Loaded) string {
	var lines []string
	for _, s := range scenarios {
		cluster := s.Sample.Cluster
		lines = append(lines, fmt.Sprintln(verb, s.Name, s.Sample.ShownValues(), cluster.Type, cluster.Kubernetes, cmp.Or(options.Seeds, 1), options.NoFaults))
	}
	slices.Sort(lines)
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(lines, ""))))
}

// prepare makes sure that each cluster that is needed can be had.
func (s *session) prepare(ctx context.Context, scenarios []load.Loaded) error {
	needed := map[[3]string]*plan.Plan{}
	for _, loaded := range scenarios {
		cluster := loaded.Sample.Cluster
		needed[[3]string{cluster.Type, cluster.Kubernetes, loaded.Sample.Clock}] = loaded.Sample
	}
	for _, p := range needed {
		err := s.Prepare(ctx, p)
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *session) checkOptions() error {
	o := s.options
	switch {
	case o.Parallel < 0:
		return input.Errorf("--parallel is %d; give a count from 1 up", o.Parallel)
	case o.Parallel > 1 && s.needs.shared:
		return input.Errorf("--parallel: an existing cluster runs one trial at a time")
	case o.Parallel > 1 && s.needs.fixedPorts:
		return input.Errorf(`--parallel: an operator serves on a fixed port, so only one trial can run at a time; use "${port:NAME}"`)
	case o.Context != "" && !s.needs.shared:
		return input.Errorf("--context has no meaning without --cluster existing")
	case o.KindImage+o.KindConfig != "" && !s.needs.realNodes:
		return input.Errorf("--kind-image and --kind-config have no meaning without --cluster kind")
	}
	return result.Check(s.options.Out)
}

// Trials mostly wait, so a core can serve a few. Each control plane takes about 400 MB, and a few trials' time to start.
const (
	workersPerCore  = 3
	maxWorkers      = 16
	trialsPerWorker = 4
)

// addWorkers makes the workers for about that many trials.
func (s *session) addWorkers(trials int) {
	count := s.options.Parallel
	if count == 0 && !s.needs.fixedPorts && !s.needs.heavy && !s.options.inspects() {
		perCore := workersPerCore
		if !s.needs.realClock {
			perCore = 1 // they hardly wait, and a busy machine keeps the clock from skipping
		}
		count = min(perCore*runtime.GOMAXPROCS(0), maxWorkers, trials/trialsPerWorker)
	}
	for range min(max(1, count), trials) {
		s.workers = append(s.workers, s.NewWorker())
	}
}

func (s *session) progress(phase, detail string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.options.OnProgress != nil {
		s.options.OnProgress(Progress{phase, detail})
	}
}

// end stops the workers and saves the result.
func (s *session) end(err error) (*Result, error) {
	problems := make([]error, len(s.workers))
	var stopping sync.WaitGroup
	for i, worker := range s.workers {
		stopping.Go(func() { problems[i] = worker.Stop() })
	}
	s.result.Run.Finished = err == nil
	saveErr := report.Save(s.Out, &s.result)
	stopping.Wait()
	return &s.result, errors.Join(append(problems, err, saveErr)...)
}

// command returns a command line with the options that say where trials run.
func (s *session) command(words ...string) string {
	o := s.options
	for _, flag := range [][2]string{
		{"--cluster", o.Cluster}, {"--kubernetes", o.Kubernetes}, {"--kind-image", o.KindImage}, {"--kind-config", portable(o.KindConfig)},
		{"--context", o.Context}, {"--time-scale", strconv.Itoa(o.TimeScale)}, {"--clock", o.Clock},
	} {
		if flag[1] != "" && flag[1] != "0" {
			words = append(words, flag[:]...)
		}
	}
	return shellescape.QuoteCommand(append([]string{"tardy"}, words...))
}

// portable returns a path as it is found in any checkout.
func portable(path string) string {
	if path == "" {
		return ""
	}
	return argument(checkout.Portable(path))
}

// argument keeps a path from being taken for a flag.
func argument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
