package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/run/load"
	"github.com/tardy/tardy/harness/scenario"
)

// Use says how a cluster that stays up is used. Its callbacks must be set, and must not block.
type Use struct {
	// NoSteps leaves the scenario's steps out.
	NoSteps bool
	// OnUp is called once, when the steps have ended, with the path of a kubeconfig and the folder that has the logs.
	OnUp func(kubeconfig, folder string)
	// OnMoment gets each line of the timeline, as it happens.
	OnMoment func(result.Moment)
}

const (
	// userStep is a gate that only tells where its kubeconfig is. Whoever uses that is seen and faulted as this gate.
	userStep = "user"
	// longestStay is as long as the token in that kubeconfig lasts.
	longestStay = 24 * time.Hour
)

// Cluster runs a trial of the scenario that lasts until ctx ends, and is not judged.
func Cluster(ctx context.Context, written *scenario.Scenario, options Options, use Use) error {
	loaded, err := loadToStay(*written, options, use.NoSteps)
	if err == nil {
		err = options.check([]load.Loaded{loaded})
	}
	if err != nil {
		return err
	}
	options.warn([]load.Loaded{loaded})
	p, err := plan.Draw(loaded.Scenario, options.Seed)
	if err != nil {
		return err
	}
	if options.NoFaults {
		p.WithoutFaults()
	}
	// There is no Begin, which would replace the summaries of an earlier run with those of one that has no result.
	s := &Session{options: options}
	s.Queue = run.NewQueue(1, s.Progress)
	s.Queue.Settings = run.Settings{KindImage: options.KindImage, Context: options.Context, Keep: options.Keep}
	err = s.Queue.Prepare(ctx, []*plan.Plan{p})
	if err == nil {
		s.Queue.Out, err = result.Open(options.Out)
	}
	if err != nil {
		return err
	}
	s.Progress(fmt.Sprintf("starting the cluster of %s, with the seed %d", p.Name, p.Seed), "")
	stay := &stay{Session: s, plan: p, use: use}
	job := run.Job{Plan: p, Inputs: loaded.Inputs, Last: true, StaysUp: true}
	_, err = s.Queue.Watch(ctx, job, run.Watcher{Output: true, OnEvent: stay.follow, OnFolder: func(path string) { stay.folder = path }})
	switch {
	case ctx.Err() != nil:
		err = nil
	case err == nil:
		err = errors.New("the cluster has been up for a day, which is the limit")
	}
	return errors.Join(err, s.Queue.Stop())
}

func loadToStay(s scenario.Scenario, options Options, noSteps bool) (load.Loaded, error) {
	const why = "a cluster that stays up has the real clock, since a skipping one would not wait for you"
	if options.Clock == scenario.SkipClock {
		return load.Loaded{}, input.Errorf("%s; leave out --clock", why)
	}
	if noSteps {
		s.Steps = nil
	}
	hold := scenario.Command{Shell: fmt.Sprintf(`echo "$KUBECONFIG"; exec sleep %.0f`, longestStay.Seconds())}
	s.Steps = append(slices.Clip(s.Steps), scenario.Step{Name: userStep, Timeout: longestStay, Program: scenario.Program{Run: hold}})
	s.Timeout = longestStay
	options.Clock = scenario.RealClock
	loaded, err := load.One(&s, Loading(options))
	if err != nil {
		return loaded, err
	}
	if s.Clock == scenario.SkipClock {
		loaded.Warnings = append(loaded.Warnings, why)
	}
	// Such pods are Running and Ready, which would mislead. A trial that is judged notes that at its end.
	isMapped := func(image string) bool { return images.Match(loaded.Sample.Images, image) != "" }
	idle := slices.DeleteFunc(manifest.Images(loaded.Inputs.Workloads()), isMapped)
	if len(idle) > 0 && loaded.Sample.Can(capability.StandInKubelet) {
		loaded.Warnings = append(loaded.Warnings, "nothing runs in the containers with these images, unless --image NAME=VALUE says what: "+strings.Join(idle, ", "))
	}
	return loaded, nil
}

// stay follows the trial of a cluster that stays up.
type stay struct {
	*Session
	plan   *plan.Plan
	use    Use
	folder string
	// zero is when the setup was in place, from which the timeline counts.
	zero time.Duration
	isUp bool
}

func (s *stay) follow(event trace.Event) {
	text := timeline.Describe(s.plan, event)
	switch {
	case event.Type == trace.Ready:
		s.zero = event.At
	case event.Type == trace.Log && event.Program != userStep:
		Tell(s.Session, s.options.OnOutput, Output{Program: event.Program, Line: event.Message})
	case event.Type == trace.Log && !s.isUp:
		s.isUp = true
		s.use.OnUp(event.Message, s.folder)
	case event.Type == trace.StepEnd && event.Failed:
		what := cmp.Or(event.Message, "the step "+event.Step+" has failed")
		Tell(s.Session, s.options.OnWarning, what+"; the cluster stays up, without any later steps")
	case text != "" && (event.Type != trace.Exit || event.Program != userStep):
		s.use.OnMoment(result.Moment{AtMs: max(0, event.At-cmp.Or(s.zero, event.At)).Milliseconds(), Text: text})
	}
}
