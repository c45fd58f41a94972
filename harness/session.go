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

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// session is what Run, Explore, Replay and Shrink have in common: workers, a folder, and the result so far.
type session struct {
	*run.Runner
	options Options
	// clusters holds the types of cluster that the scenarios need, and alone says that they cannot run side by side.
	clusters map[string]bool
	alone    bool
	workers  []*run.Worker

	mutex  sync.Mutex
	result Result
}

// begin checks that the scenarios can be run, and opens the folder. Shards are one batch only if the verb is the same.
func begin(ctx context.Context, verb string, options Options, scenarios []load.Loaded, planned int) (*session, error) {
	s := &session{options: options, clusters: map[string]bool{}}
	s.Runner = &run.Runner{KindImage: options.KindImage, Context: options.Context, Keep: options.Keep, OnProgress: s.progress}
	var batch []string
	// One plan stands for each cluster that is needed.
	needed := map[[2]string]*plan.Plan{}
	for _, loaded := range scenarios {
		p := loaded.Sample
		s.clusters[p.Cluster.Type], s.alone = true, s.alone || plan.FixedPorts(&p.Scenario) || p.Cluster.Type == scenario.Existing
		needed[[2]string{p.Cluster.Type, p.Cluster.Kubernetes}] = p
		batch = append(batch, fmt.Sprintln(verb, p.Name, loaded.Vars, p.Cluster.Type, p.Cluster.Kubernetes, cmp.Or(options.Seeds, 1), options.NoFaults))
	}
	if err := cmp.Or(s.checkOptions(), result.Check(options.Out)); err != nil {
		return nil, err
	}
	for _, p := range needed {
		if err := s.Prepare(ctx, p); err != nil {
			return nil, err
		}
	}
	var err error
	if s.Out, err = result.Open(options.Out); err != nil {
		return nil, err
	}
	slices.Sort(batch)
	s.result = Result{Format: result.Format, Planned: planned, Trials: []Trial{}, Run: &result.Run{
		ID: rand.Text(), Started: time.Now().UTC(), Batch: fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(batch, "")))), Seed: options.Seed, Shard: options.Shard,
	}}
	// So that a run which is killed is not mistaken for the one before it.
	return s, report.Save(s.Out, &s.result)
}

func (s *session) checkOptions() error {
	switch o := s.options; {
	case o.Parallel < 0:
		return input.Errorf("--parallel is %d; give a count from 1 up", o.Parallel)
	case o.Parallel > 1 && s.clusters[scenario.Existing]:
		return input.Errorf("--parallel: an existing cluster runs one trial at a time")
	case o.Parallel > 1 && s.alone:
		return input.Errorf(`--parallel: an operator serves on a fixed port, so only one trial can run at a time; use "${port:NAME}"`)
	case o.Context != "" && !s.clusters[scenario.Existing]:
		return input.Errorf("--context has no meaning without --cluster existing")
	case o.KindImage+o.KindConfig != "" && !s.clusters[scenario.KindCluster]:
		return input.Errorf("--kind-image and --kind-config have no meaning without --cluster kind")
	}
	return nil
}

// Trials mostly wait, so a core can serve a few. Each control plane takes about 400 MB, and a few trials' time to start.
const (
	workersPerCore  = 3
	maxWorkers      = 16
	trialsPerWorker = 4
)

// hire makes the workers for about that many trials.
func (s *session) hire(trials int) {
	count := s.options.Parallel
	if count == 0 && !s.alone && !s.clusters[scenario.KindCluster] {
		count = min(workersPerCore*runtime.GOMAXPROCS(0), maxWorkers, trials/trialsPerWorker)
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
		{"--cluster", o.Cluster}, {"--kubernetes", o.Kubernetes}, {"--kind-image", o.KindImage}, {"--kind-config", o.KindConfig},
		{"--context", o.Context}, {"--time-scale", strconv.Itoa(o.TimeScale)},
	} {
		if flag[1] != "" && flag[1] != "0" {
			words = append(words, flag[:]...)
		}
	}
	return shellescape.QuoteCommand(append([]string{"tardy"}, words...))
}

// argument keeps a path from being taken for a flag.
func argument(path string) string {
	if strings.HasPrefix(path, "-") {
		return "./" + path
	}
	return path
}
