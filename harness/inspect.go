package harness

import (
	"errors"
	"runtime"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/scenario"
)

type (
	// Scene is a failed trial that is being kept as it is: a Kubeconfig for its cluster, and its Processes.
	Scene = trial.Scene
	// Process is one run of a Program, with its PID and its Log.
	Process = program.Process
)

// Output is a line that a program has printed.
type Output struct {
	// Trial is its scenario and seed. It is empty in a run of one trial.
	Trial         string
	Program, Line string
}

// AttachingNeeds returns a command that has to be run before this user's debugger can attach to a program, or "".
func AttachingNeeds() string { return process.AttachingNeeds() }

// inspects reports whether a person will look into a trial, so that only one can run at a time.
func (o Options) inspects() bool { return o.OnPause != nil || o.Debug != "" }

func (o Options) checkInspection(scenarios []load.Loaded) error {
	switch {
	case o.inspects() && o.Parallel > 1:
		return input.Errorf("--parallel: with --pause-on-failure or --debug, trials run one at a time")
	case o.Debug == "":
		return nil
	case runtime.GOOS != "linux":
		return input.Errorf("--debug works only on Linux; use --pause-on-failure")
	case o.Clock == scenario.SkipClock:
		return input.Errorf("--debug needs the real clock, since a process can have only one tracer; leave out --clock")
	}
	for _, s := range scenarios {
		isThere, programs := s.Inputs.HasProgram(s.Sample, o.Debug)
		if !isThere {
			return input.Errorf("--debug: the scenario %s has no program %q%s", s.Name, o.Debug, input.Suggest(o.Debug, programs))
		}
		if slices.ContainsFunc(s.Operators, func(operator scenario.Operator) bool { return operator.Name == o.Debug && operator.Workload != "" }) {
			return input.Errorf("--debug: %s runs in a pod on a real node, where Tardy cannot stop it", o.Debug)
		}
	}
	return nil
}

// addInspection lets a person into the job's trial.
func (s *session) addInspection(next *run.Job, q *queue, j job) {
	next.Debug = s.options.Debug
	next.OnDebug = func(waiting Process) {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if s.options.OnDebug != nil {
			s.options.OnDebug(waiting)
		}
	}
	if s.options.OnPause == nil {
		return
	}
	next.OnFailure = func(done *run.Done, scene Scene) error {
		q.paused = true
		done.Again = s.commandFor(done.Plan, j.again(done.Plan)...)
		err := s.saveBeforePause(q, done.Trial)
		if err != nil {
			return err
		}
		s.announce(done.Trial)
		s.options.OnPause(scene)
		return nil
	}
}

// saveBeforePause writes the verdict and the summaries, since a pause may last for hours and end in a kill.
func (s *session) saveBeforePause(q *queue, paused Trial) error {
	soFar := s.result
	soFar.Trials = append(q.judged(), paused)
	return errors.Join(s.save(paused), report.Save(s.Out, &soFar))
}
