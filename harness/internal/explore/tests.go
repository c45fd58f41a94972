package explore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/testlog"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/testsuite"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/names"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

// hasTests reports whether the user's own tests are the workload. Each of them is then a life, and there is no other.
func (e *explorer) hasTests() bool { return len(e.base.Tests()) > 0 }

func (e *explorer) checkTests() error {
	if e.hasTests() && (len(e.options.Lives) > 0 || e.options.Change != "" || e.options.From != "") {
		return input.Errorf("--lives, --change and --from have no meaning where tests are the workload; pick tests by the command's own flags")
	}
	return nil
}

// findTests stands in for the install's clean runs, since there may be nothing to install before a test does that.
func (e *explorer) findTests(ctx context.Context) error {
	install := e.courses[0]
	install.Plan, install.clean = e.base, &run.Clean{MadeUp: e.base.MadeUp, Baseline: endstate.NewBaseline(endstate.State{})}
	e.lacks = (&run.Done{}).Lacks // no trial has shown yet that the cluster lacks anything
	return install.inputs.Tests.Load(ctx, e.base, e.Progress)
}

// testLives returns one for each test. A test cleans up after itself, so by default its end is not compared.
func (e *explorer) testLives() []life.Life {
	var lives []life.Life
	for _, i := range e.base.Tests() {
		step := e.base.Steps[i]
		suite := e.courses[0].inputs.Tests.All()[step.Name]
		for _, note := range suite.Notes {
			e.warn(e.base.Secrets().Redact(note))
		}
		tests := suite.Tests
		if len(tests) == 0 || step.Only != "" {
			tests = []testsuite.Test{{Name: step.Only}}
		}
		for _, test := range tests {
			p := e.base.WithOneTest(i, test.Name)
			p.Judges = map[string]bool{plan.SameEnd: false, plan.NoHarm: false}
			maps.Copy(p.Judges, e.base.Judges)
			label := life.Test + " " + cmp.Or(test.Name, step.Name)
			if len(e.base.Tests()) > 1 && test.Name != "" {
				label += " of " + step.Name
			}
			lives = append(lives, life.Life{Name: life.Test, Label: label, Plan: p})
		}
	}
	return lives
}

func testOf(p *plan.Plan) string { return p.Steps[len(p.Steps)-1].Name }

// learnTest makes a test's clean runs and its plans. One run is enough to leave it out.
func (e *explorer) learnTest(ctx context.Context, l *course) error {
	install := e.courses[0]
	var madeUp []string
	e.locked(func() { madeUp = install.clean.MadeUp })
	job := run.Job{Plan: l.Plan.Derive(func(p *plan.Plan) { p.WithoutFaults(); p.MadeUp = madeUp }), Inputs: install.inputs, Purpose: result.ForClean}
	runs, err := e.passingRuns(ctx, l, job, 1)
	if runs == nil || !e.isWorthPlans(l, runs[0]) {
		return err
	}
	more, err := e.passingRuns(ctx, l, job, 1)
	if more == nil {
		return err
	}
	clean := &run.Clean{Runs: append(runs, more...), RestAfter: l.Plan.RestAfter}
	clean.MadeUp = names.MadeUp(madeUp, clean.Traces()...)
	job.Plan = clean.Apply(job.Plan)
	// A program whose workload has a made-up name gets a stable one only in runs that know the pattern.
	if !slices.Equal(programsOf(clean.Runs[0]), programsOf(clean.Runs[1])) {
		clean.Runs, err = e.passingRuns(ctx, l, job, 2)
	}
	for _, done := range clean.Runs {
		clean.Dirs = append(clean.Dirs, done.Dir)
	}
	if clean.Runs != nil && l.Plan.NeedsCleanRuns() {
		clean, err = e.Queue.LearnMore(ctx, job, clean)
	}
	unclean, isUnclean := errors.AsType[*run.UncleanError](err)
	if isUnclean && ctx.Err() == nil {
		e.locked(func() { e.leaveTestOut(l, unclean.Run) })
		return nil
	}
	if err != nil || clean.Runs == nil {
		return err
	}
	profile := learn.From(job.Plan, install.inputs.Manifests(), clean.Traces())
	test := learn.InTest(job.Plan, clean.Traces())
	e.mutex.Lock()
	defer e.mutex.Unlock()
	install.clean.MadeUp = slices.Compact(slices.Sorted(slices.Values(slices.Concat(install.clean.MadeUp, clean.MadeUp))))
	l.lessons = &lessons{inputs: install.inputs, clean: clean, cleanRun: requestsOf(clean.Runs[0].Events, test.Program)}
	if len(l.Plan.Images) > 0 && len(profile.Callers) == 0 {
		e.warn(fmt.Sprintf("no operator sent a request during the %s; check the names of the images (see %s)", l.Label, clean.Runs[0].Path))
	}
	e.digest(clean)
	if len(e.plan(l, strategy.InTest(job.Plan, profile, test, e.options.Faults...))) == 0 && len(e.options.Faults) == 0 {
		e.notef("the %s has no plans, since nothing happens in the cluster that it could race with", l.Label)
	}
	return nil
}

// passingRuns returns that many clean runs of a test, or else nil, with a note if there is no error.
func (e *explorer) passingRuns(ctx context.Context, l *course, job run.Job, count int) (runs []*run.Done, err error) {
	for starved := 0; len(runs) < count; {
		done, err := e.Session.Queue.Run(ctx, job) // a failure is one here, whether or not it is like a log
		switch {
		case err != nil:
			return nil, err
		case done.Verdict == result.Pass:
			runs = append(runs, done)
		case done.Starved && starved < starvedRuns:
			starved++
		default:
			e.locked(func() { e.leaveTestOut(l, done) })
			return nil, nil
		}
	}
	return runs, nil
}

// starvedRuns is how many of a test's clean runs may be lost to a busy machine.
const starvedRuns = 2

func (e *explorer) leaveTestOut(l *course, done *run.Done) {
	if done.Starved {
		e.summary.Doubts = append(e.summary.Doubts, fmt.Sprintf("the machine was too busy to learn the %s (see %s)", l.Label, done.Path))
		return
	}
	note := fmt.Sprintf("the %s is left out, since it does not pass without faults: %s (see %s)", l.Label, whyNotPassed(done), done.Path)
	if e.choseClock {
		note += "; if it cannot run on the skipping clock, give --clock real"
	}
	e.warn(note)
}

// isWorthPlans is false, with a note, for a test that has skipped, or that does just what an earlier one does.
func (e *explorer) isWorthPlans(l *course, done *run.Done) bool {
	output, _ := trace.Output(done.Events, testOf(l.Plan))
	conduct := learn.Conduct(done.Plan, done.Events)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	twin := slices.IndexFunc(e.courses, func(other *course) bool {
		return other.conduct == conduct && other.lessons != nil && other.Name == life.Test
	})
	switch {
	case l.Plan.Steps[len(l.Plan.Steps)-1].Only != "" && testlog.Skipped(output):
		e.notef("the %s is left out, since it skips (see %s)", l.Label, done.Path)
	case twin >= 0:
		e.notef("the %s has no plans, since it and the operators send the same kinds of request as in the %s", l.Label, e.courses[twin].Label)
	default:
		l.conduct = conduct
		return true
	}
	return false
}

func programsOf(done *run.Done) []string {
	return slices.Sorted(maps.Keys(trace.Roles(done.Plan, done.Events)))
}

// requestsOf returns a program's requests and what the server stored of them, which is little to keep for each test.
func requestsOf(events []trace.Event, program string) []trace.Event {
	var own []trace.Event
	for _, e := range events {
		if e.Program == program && (e.Type == trace.Commit || e.Type == trace.Request && !e.Reads()) {
			own = append(own, e)
		}
	}
	return own
}
