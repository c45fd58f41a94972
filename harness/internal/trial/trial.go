// Package trial runs one plan on a cluster and writes its trace. It judges nothing.
package trial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/internal/trial/fault"
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Options say what to run, where.
type Options struct {
	// Plan has its names resolved, so that it can be judged again where its manifests are not.
	Plan    *plan.Plan
	Inputs  *preflight.Inputs
	Cluster cluster.Cluster
	// Dir is the trial's folder, which exists.
	Dir string
	// Keep leaves ${work} in Dir.
	Keep bool
	// More says that another trial is likely to follow on this cluster.
	More bool
	// Explored says that explore chose the faults.
	Explored bool
	// Baseline, if set, is how the objects must end up. OnEnding, if set, makes this a clean run, and gets how they did.
	Baseline *endstate.Baseline
	OnEnding func(endstate.State)
	// OnEvent, if set, sees each event of the trace as it happens.
	OnEvent func(trace.Event)
}

type trial struct {
	*world.World
	options Options

	manifests manifest.Set
	scratch   string
	router    *route.Router
	applier   *apply.Applier
	kubelet   *kubelet.Kubelet
	checks    *check.Set
	board     *trigger.Board
	faults    *fault.Set
	programs  map[string]*program.Program
	// triggers holds those of wait steps and operators, and judged the checks that are recorded, by path.
	triggers map[string]*trigger.Trigger
	judged   map[string]*check.Check
	progress *progress
	// takenPorts holds, by operator, a port that something listened on before the trial.
	takenPorts map[string]string

	ending      *endstate.Watch
	comparing   sync.Mutex
	differences *string

	// cleanups run in reverse, once nothing of the trial runs any more.
	cleanups []func() error
}

var errTimeout = errors.New("the trial's timeout has passed")

// Run returns an error only if the trial could not be carried out: what the programs did is in the trace.
func Run(ctx context.Context, options Options) (err error) {
	planned, err := options.Plan.YAML()
	if err == nil {
		err = os.WriteFile(filepath.Join(options.Dir, plan.FileName), planned, 0o644)
	}
	if err != nil {
		return fmt.Errorf("cannot write the plan: %w", err)
	}
	recorder, err := trace.Create(filepath.Join(options.Dir, trace.FileName), trace.Event{Scenario: options.Plan.Name, Seed: options.Plan.Seed, Explored: options.Explored})
	if err != nil {
		return err
	}
	if options.OnEvent != nil {
		options.OnEvent(trace.Event{Type: trace.Header})
		recorder.Listen(options.OnEvent)
	}
	t := &trial{options: options, faults: &fault.Set{}, World: &world.World{Cluster: options.Cluster, Client: options.Cluster.Client(), Trace: recorder}}
	ctx = t.Begin(ctx)
	failure := options.Cluster.Failure()
	defer context.AfterFunc(failure, func() { t.Abort(context.Cause(failure)) })()

	end, err := t.run(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if errors.Is(err, errTimeout) {
		end, err = trace.Event{TimedOut: true}, nil
	}
	// A control plane that has just died looks like the program's failure, until one asks it.
	if dead := cmp.Or(t.fullDisk(), t.controlPlaneFailure()); dead != nil {
		err = dead
	}
	if !errors.Is(err, context.Canceled) {
		err = cmp.Or(t.takenPort(), err)
	}
	if end.Type = trace.End; err == nil {
		t.Record(end)
	}
	return errors.Join(err, recorder.Close(), t.tearDown(), recorder.Scrub())
}

func (t *trial) run(ctx context.Context) (end trace.Event, err error) {
	for _, phase := range []func(context.Context) error{
		t.notePorts, t.fillPlan, t.loadImages, t.resetCluster, t.refuseOthers, t.assemble, t.applySetup, t.followChecks, t.followEnding, t.faults.Start, t.startOperators,
	} {
		if err := phase(ctx); err != nil {
			return end, err
		}
	}
	steps, err := t.runSteps(ctx)
	if err == nil {
		end, err = t.converge(ctx, steps)
	}
	if err == nil {
		t.reportEnding()
	}
	return end, err
}

func (t *trial) tearDown() error {
	if t.router != nil {
		t.router.Stop()
	}
	t.End()
	var err error
	for _, cleanup := range slices.Backward(t.cleanups) {
		err = errors.Join(err, cleanup())
	}
	return err
}

func (t *trial) controlPlaneFailure() error {
	failure := t.Cluster.Failure()
	ctx, cancel := context.WithTimeout(failure, t.options.Plan.Scale(30*time.Second))
	defer cancel()
	err := poll.Until(ctx, func() error {
		return t.Client.Discovery.RESTClient().Get().AbsPath("/livez/ping").MaxRetries(0).Do(ctx).Error()
	})
	if cause := context.Cause(failure); cause != nil || err == nil {
		return cause
	}
	return fmt.Errorf("the API server does not answer: %w", err)
}
