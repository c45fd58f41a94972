package run

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// A baseline is made of at least fewestRuns, and of more for as long as it does not check out.
const (
	fewestRuns = 3
	mostRuns   = 5
)

// Clean is what runs without faults have shown.
type Clean struct {
	Runs []*Done
	// Dirs holds their folders within the results, and outlasts Runs.
	Dirs     []string
	Baseline *endstate.Baseline
	Usual    map[string]time.Duration
	// RestAfter and MadeUp are for the keys of those names.
	RestAfter time.Duration
	MadeUp    []string
	// Restless says that the programs never came to rest.
	Restless bool
}

// Apply returns the plan with what was learned.
func (c *Clean) Apply(p *plan.Plan) *plan.Plan {
	learned := p.RestingAfter(c.RestAfter)
	learned.MadeUp = c.MadeUp
	return learned
}

// Learn runs the job's plan without its faults a few times, which must pass. Runs on one control plane and on two vary in
// different ways, so it makes both where it can.
func (q *Queue) Learn(ctx context.Context, job Job, watcher Watcher) (*Clean, error) {
	return q.learn(ctx, job, watcher, &Clean{RestAfter: job.Plan.RestAfter, MadeUp: job.Plan.MadeUp}, fewestRuns)
}

// LearnMore is Learn for a plan that goes on from one whose clean runs have been made. Two runs that agree are enough
// then, since the earlier ones have shown how these programs' names and pauses vary.
func (q *Queue) LearnMore(ctx context.Context, job Job, earlier *Clean) (*Clean, error) {
	return q.learn(ctx, job, Watcher{}, &Clean{RestAfter: earlier.RestAfter, MadeUp: earlier.MadeUp, Restless: earlier.Restless}, fewestRuns-1)
}

func (q *Queue) learn(ctx context.Context, job Job, watcher Watcher, c *Clean, fewest int) (*Clean, error) {
	job.Purpose = result.ForClean
	job.Strict = false
	job.Plan = job.Plan.Derive(func(p *plan.Plan) {
		p.WithoutFaults()
		p.WithoutComparing()
	})
	for restarts := 0; len(c.Runs) < fewest || len(c.Runs) < mostRuns && !c.Baseline.ChecksOut(); {
		count := min(q.size, fewest-1, max(1, fewest-len(c.Runs)))
		runs, err := q.runSideBySide(ctx, c.next(job), watcher, count)
		if err != nil {
			return nil, err
		}
		if c.Baseline == nil && job.Plan.RestAfter == 0 && !c.Restless {
			c.learnRest(runs)
		}
		c.add(runs)
		// The objects were read under names that have turned out not to be stable.
		if c.learnNames() && restarts < mostRuns {
			restarts++
			c.Runs = nil
		}
	}
	return c, nil
}

// next returns the job for more runs. The first wait for longer than the others, so that whatever goes on changing
// differs between them, and is left out of the baseline.
func (c *Clean) next(job Job) Job {
	given := job.Plan.RestAfter
	job.Plan = c.Apply(job.Plan)
	job.RestAfter = max(plan.LeastRest, c.RestAfter)
	switch {
	case len(c.Runs) > 0 || !keepsRunning(job.Plan):
	case given > 0 || c.Restless || c.Baseline != nil: // with a baseline, earlier runs have shown RestAfter
		job.RestAfter *= 2
	default:
		job.RestAfter = plan.PatientRest
	}
	job.Plan.Timeout += time.Duration(1+len(job.Plan.Rests())) * (plan.RestLimit(job.RestAfter) - plan.RestLimit(c.RestAfter))
	return job
}

func keepsRunning(p *plan.Plan) bool { return len(p.Operators)+len(p.Images) > 0 }

func (q *Queue) runSideBySide(ctx context.Context, job Job, watcher Watcher, count int) ([]*Done, error) {
	runs := make([]*Done, count)
	group, ctx := errgroup.WithContext(ctx)
	for i := range runs {
		group.Go(func() (err error) {
			runs[i], err = q.Watch(ctx, job, watcher)
			if err == nil && !runs[i].isClean() {
				return &UncleanError{runs[i], unclean(runs[i])}
			}
			return err
		})
	}
	return runs, group.Wait()
}

func (d *Done) isClean() bool {
	others := slices.DeleteFunc(slices.Clone(d.Findings), judge.MayNeedNoFault)
	return d.Verdict == result.Pass || d.Verdict == result.Fail && len(others) == 0
}

// learnRest makes trials wait a little longer than the longest pause. Programs that never rest have none to go by.
func (c *Clean) learnRest(patient []*Done) {
	if !keepsRunning(patient[0].Plan) {
		return
	}
	var pause time.Duration
	for _, run := range patient {
		h := history.Of(run.Plan, run.Events)
		c.Restless = c.Restless || run.Events[len(run.Events)-1].At-h.Activity() < plan.PatientRest
		pause = max(pause, h.LongestPause())
	}
	if c.Restless {
		pause = 0
	}
	c.RestAfter = max(c.RestAfter, (pause*12/10 + time.Second).Round(time.Second))
}

func (c *Clean) add(runs []*Done) {
	c.Runs = append(c.Runs, runs...)
	var states []endstate.State
	var histories []*history.History
	c.Dirs = nil
	for _, run := range c.Runs {
		c.Dirs = append(c.Dirs, run.Dir)
		states = append(states, run.Ending)
		histories = append(histories, history.Of(run.Plan, run.Events))
	}
	c.Baseline = endstate.NewBaseline(states...)
	c.Usual = history.Usual(histories...)
}

// learnNames reports whether the runs show more made-up names than were known.
func (c *Clean) learnNames() bool {
	before := c.MadeUp
	c.MadeUp = names.MadeUp(before, c.Traces()...)
	return slices.ContainsFunc(c.MadeUp, func(pattern string) bool { return !slices.Contains(before, pattern) })
}

// Traces returns those of the runs.
func (c *Clean) Traces() [][]trace.Event {
	var traces [][]trace.Event
	for _, run := range c.Runs {
		traces = append(traces, run.Events)
	}
	return traces
}

// Control returns the job without its faults, as one more run that the baseline can be learned from.
func Control(job Job) Job {
	job.Plan = job.Plan.Derive((*plan.Plan).WithoutFaults)
	job.RestAfter = max(plan.LeastRest, job.Plan.RestAfter)
	job.FollowFor = 0
	return job
}

// UncleanError says that a run without faults did not pass.
type UncleanError struct {
	Run *Done
	error
}

// Unwrap returns the mistake in the user's input that this is, unless the machine was too busy.
func (e *UncleanError) Unwrap() error { return e.error }

const shownLines = 10

func unclean(run *Done) error {
	if run.Starved && len(run.Findings) == 0 {
		return fmt.Errorf("the machine is too busy to learn from a run without faults: %s; use a quieter one, or raise --time-scale", strings.Join(run.Reasons, "; "))
	}
	lines := slices.Clone(run.Reasons)
	for _, finding := range run.Findings {
		lines = append(lines, finding.Judge+": "+finding.Message)
	}
	output := slices.DeleteFunc(slices.Clone(run.Events), func(e trace.Event) bool { return e.Type != trace.Log })
	for _, line := range output[max(0, len(output)-shownLines):] {
		lines = append(lines, fmt.Sprintf("%s | %s", line.Program, line.Message))
	}
	hint := "Give it what it needs as setup (-f), or fix it first"
	exits := slices.DeleteFunc(slices.Clone(run.Events), func(e trace.Event) bool { return e.Type != trace.Exit })
	lacksFile := func(exit trace.Event) bool {
		return exit.Pod != "" && exit.Code != 0 && strings.Contains(strings.ToLower(strings.Join(exit.Output, "\n")), "no such file or directory")
	}
	switch {
	case slices.ContainsFunc(exits, lacksFile):
		hint = "If its image has files that a local build lacks, add them as in images: {NAME: {go: FOLDER, files: {/path/in/image: PATH}}}"
	case len(exits) == 0 || exits[0].Pod != "":
	case exits[0].TimedOut:
		hint = "If it runs until it is stopped, it is an operator (--operator); if it is only slow, raise its timeout (--timeout)"
	case exits[0].Code == 0 && run.Plan.Roles().IsOperator(exits[0].Program):
		hint = "It runs to an end, so it is a gate: leave out --operator"
	}
	return input.Errorf("%s does not pass even without faults, so there is nothing to compare with:\n  %s\n%s. The trial is in %s",
		run.Plan.Name, strings.Join(lines, "\n  "), hint, run.Path)
}
