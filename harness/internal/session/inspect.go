package session

import (
	"errors"
	"runtime"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/report"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/scenario"
)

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
		if s.Sample.IsOnRealNode(o.Debug) {
			return input.Errorf("--debug: %s runs in a pod on a real node, where Tardy cannot stop it", o.Debug)
		}
	}
	return nil
}

// pause lets a person into a trial that has failed. It saves the verdict and the summaries first, since a pause may last
// for hours and end in a kill.
func (b *batch) pause(j job, done *run.Done, scene trial.Scene) error {
	b.paused = true
	done.Again = b.Lines.command(done.Plan, j.again(done.Plan)...)
	soFar := b.Result
	soFar.Trials = append(b.judged(), done.Trial)
	err := errors.Join(b.Save(done.Trial), report.Save(b.Queue.Out, &soFar))
	if err != nil {
		return err
	}
	b.announce(done.Trial)
	b.options.OnPause(scene)
	return nil
}
