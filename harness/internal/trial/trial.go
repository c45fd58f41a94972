// Package trial runs one plan on a cluster and writes its trace. It judges nothing.
package trial

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/cluster"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/internal/trial/fault"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
	"github.com/tardy/tardy/harness/internal/trial/workload"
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
	// StaysUp is for tardy cluster, whose last step hands the cluster to the user. That step runs even if something before
	// it has failed, and a container that cannot run does not end the trial.
	StaysUp bool
	// These go into the trace's header.
	Explored, Strict bool
	WithoutFaults    []result.Finding
	Usual            map[string]time.Duration
	// Baseline, if set, is how the objects must end up. OnEnding, if set, gets how they did.
	Baseline *endstate.Baseline
	OnEnding func(endstate.State)
	// RestAfter is how long nothing new must happen before the trial ends, if that is longer than the plan says.
	RestAfter time.Duration
	// KnownSteps counts the first steps, at whose points of rest the plan's own restAfter is enough.
	KnownSteps int
	// Judges says what the trial has to know of its verdict before it can end.
	Judges Judges
	// FollowFor is how long a trial on the skipping clock that has given up is watched, to say whether it would recover.
	FollowFor time.Duration
	// OnEvent, if set, sees each event of the trace as it happens.
	OnEvent func(trace.Event)
	// OnEnd, if set, is called when the trace is complete and everything still runs. It may freeze the trial.
	OnEnd func(freeze func() (Scene, error)) error
	// Debug names a program that waits for a debugger at each start, of which OnDebug is told.
	Debug   string
	OnDebug func(program.Process)
}

// Judges answers questions about a trial that is under way. Lingering may be nil, and so may Excuse outside explore.
type Judges struct {
	// Lingering reports whether something would be held against the programs that may yet go away.
	Lingering func(*history.History) bool
	// Excuse says whether a gate's last run was right to fail, and whether the gate has written nothing.
	Excuse func(events []trace.Event, gate string) (isExcused, onlyWaited bool)
}

func (o Options) header() trace.Event {
	return trace.Event{
		Type: trace.Header, Seq: 1, Scenario: o.Plan.Name, Seed: o.Plan.Seed,
		Explored: o.Explored, Strict: o.Strict, WithoutFaults: o.WithoutFaults, Usual: o.Usual,
	}
}

type trial struct {
	*world.World
	options Options

	manifests manifest.Set
	scratch   string
	router    *route.Router
	applier   *apply.Applier
	pods      *pod.Observer
	runtime   pod.Runtime
	// kubelet is the runtime, or nil where the kubelets are real.
	kubelet   *kubelet.Kubelet
	workloads *workload.Tracker
	install   installation
	checks    *check.Set
	board     *trigger.Board
	faults    *fault.Set
	programs  *program.Registry
	// launchers holds what starts each operator, by its name.
	launchers map[string]func(context.Context) error
	// triggers holds those of wait steps and operators, and judged the checks that are recorded, by path.
	triggers  map[string]*trigger.Trigger
	judged    map[string]*check.Check
	progress  *progress
	pace      pace
	skewNoted sync.Once
	// steps is set once they have ended.
	steps finish.Steps
	// overdue holds a test for each thing that a step or the start gave up on, of whether it has come about since.
	overdue []func() bool
	// leftUndone says that a gate was right to fail, and that its work is not done.
	leftUndone bool
	names      *names.Table

	comparison *comparison
	// lastRest is set if the steps have ended at a point of rest.
	lastRest *finish.Steps
}

var errTimeout = errors.New("the trial's timeout has passed")

// Run returns an error only if the trial could not be carried out: what the programs did is in the trace.
func Run(ctx context.Context, options Options) error {
	err := options.Plan.Save(options.Dir)
	if err != nil {
		return err
	}
	trialClock := clockOf(options.Cluster)
	recorder, err := trace.Create(filepath.Join(options.Dir, trace.FileName), trialClock, options.header())
	if err != nil {
		return err
	}
	recorder.Hide(options.Plan.Secrets(), func() error { return options.Plan.Save(options.Dir) })
	if options.OnEvent != nil {
		options.OnEvent(trace.Event{Type: trace.Header})
		recorder.Listen(options.OnEvent)
	}
	ctx, abort := context.WithCancelCause(clock.Into(ctx, trialClock))
	defer abort(nil)
	failure := options.Cluster.Failure()
	defer context.AfterFunc(failure, func() { abort(context.Cause(failure)) })()
	prepared := &preparation{options: options, Cluster: options.Cluster, Access: options.Cluster.Access()}
	runErr := prepared.runTrial(ctx, recorder)
	closeErr := recorder.Close()
	tearDownErr := prepared.cleanUp()
	scrubErr := recorder.Scrub()
	return recorder.Secrets.RedactError(errors.Join(runErr, closeErr, tearDownErr, scrubErr))
}

// runTrial records the trace's last event, unless the trial could not be carried out.
func (t *preparation) runTrial(ctx context.Context, recorder *trace.Recorder) error {
	began := time.Now()
	err := t.prepare(ctx)
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		return cmp.Or(t.machineFailure(errors.Is(err, context.Canceled)), err)
	}
	running := newTrial(world.New(ctx, t.Plan, t.Cluster, t.Mirror, clock.From(ctx), recorder, t.work), t.options, t.manifests, t.scratch)
	t.cleanups = append(t.cleanups, running.tearDown)
	running.pace.began = began
	defer running.pace.stop()
	end, err := running.run(running.Context())
	err = cmp.Or(context.Cause(running.Context()), err)
	if errors.Is(err, errTimeout) {
		end, err = trace.Event{TimedOut: true}, nil
	}
	isInterrupted := errors.Is(err, context.Canceled)
	if !isInterrupted {
		err = cmp.Or(t.takenPort(running.programs), err)
	}
	err = cmp.Or(t.machineFailure(isInterrupted), err)
	if err != nil {
		return err
	}
	return running.conclude(end)
}

func (t *trial) run(ctx context.Context) (end trace.Event, err error) {
	for _, phase := range []func(context.Context) error{
		t.assemble, t.applySetup,
		// What is measured and judged begins with the setup in place.
		t.startMeter, t.followChecks,
		// The faults are on before anything starts that is to run into them.
		t.startFaults, t.startSkipping, t.startPods, t.startOperators,
	} {
		err := phase(ctx)
		if err != nil {
			return end, err
		}
	}
	steps, err := t.runSteps(ctx)
	if err == nil && t.options.StaysUp && !steps.AllSucceeded {
		last := len(t.Plan.Steps) - 1
		_, err = t.runStep(ctx, plan.Index("steps", last), t.Plan.Steps[last])
	}
	if err == nil {
		end, err = t.converge(ctx, steps)
	}
	if err != nil {
		return end, err
	}
	return end, t.reportImages()
}

// conclude ends the trace, and shows the trial to whoever wants to look at it while everything still runs.
func (t *trial) conclude(end trace.Event) error {
	t.programs.Flush()
	end.Type = trace.End
	err := t.recordEnd(t.Context(), end)
	if err != nil || t.options.OnEnd == nil {
		return err
	}
	err = errors.Join(t.Trace.Flush(), t.Trace.Scrub())
	if err != nil {
		return err
	}
	return t.options.OnEnd(t.freeze)
}

func (t *trial) tearDown() error {
	t.router.Stop()
	t.End()
	t.pods.Close()
	if t.kubelet != nil {
		defer t.kubelet.Close()
	}
	return t.programs.Close()
}
