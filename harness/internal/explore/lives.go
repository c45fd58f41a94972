package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/explore/agenda"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/life"
	"github.com/tardy/tardy/harness/internal/explore/strategy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/preflight"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
)

// course is one life, and how far its exploration has come. The explorer's mutex guards it.
type course struct {
	life.Life
	// lessons is nil until its clean runs have been made.
	*lessons
	plans  []strategy.Candidate
	agenda *agenda.Agenda
	// isTaken says that its clean runs have begun, and isLearned that they have ended.
	isTaken, isLearned bool
	// rank counts the lives of its name that come before it.
	rank int
	// spent is what its plans have had, counted in brief ones.
	spent int
	// conduct sums up a clean run, if the life is a test.
	conduct string
}

// lessons is what is known of a life without faults. It grows with what confirming shows, and count says how often it has.
type lessons struct {
	inputs *preflight.Inputs
	clean  *run.Clean
	count  int
	// cleanRun holds a test's own writes in one of those runs.
	cleanRun []trace.Event
}

// courseOf returns the course of the candidate's life. It needs the mutex.
func (e *explorer) courseOf(c strategy.Candidate) *course {
	return e.courses[slices.IndexFunc(e.courses, func(l *course) bool { return l.Label == c.Life })]
}

func (e *explorer) wants(name string) bool {
	if e.hasTests() {
		return name == life.Test
	}
	if len(e.options.Lives) > 0 {
		return slices.Contains(e.options.Lives, name)
	}
	isAskedFor := name == life.Change && e.changed != "" || name == life.Upgrade && e.from != nil
	return name == life.Install || name == life.Restart || isAskedFor || e.base.Affords(livesNeed)
}

// livesNeed is about how much idle time the clean runs of the lives wait through.
const livesNeed = 30 * time.Minute

// headStart gives the install the first turns, and the plans of each life that many before the next of its name is learned.
const headStart = 2

// addLives lists the lives that are wanted. That of restart has the steps of the install, and so its clean runs.
func (e *explorer) addLives(install *course) {
	var skipped []string
	source := life.Source{Plan: e.base, Manifests: install.inputs.Manifests(), Profile: e.profile, Changed: e.changed, From: e.from, Release: install.inputs.ReleaseOf(e.base)}
	derived := append(life.Derive(source), e.failedInLog(e.testLives())...)
	for i, l := range derived {
		if !e.wants(l.Name) {
			skipped = append(skipped, l.Name)
			continue
		}
		rank := i - slices.IndexFunc(derived, func(other life.Life) bool { return other.Name == l.Name })
		added := &course{Life: l, rank: rank, spent: rank * headStart}
		if rank == 0 {
			e.spent[l.Name] = headStart
		}
		// What showed a finding in an earlier run comes first, and so does what a log points to.
		if e.memory.HasSuspectIn(l.Label) || e.isSuggested(l) {
			added.spent, e.spent[l.Name] = -headStart, 0
		}
		e.courses = append(e.courses, added)
		if l.Name == life.Restart {
			added.lessons, added.isTaken, added.isLearned = install.lessons, true, true
			e.plan(added, strategy.AtRest(l.Plan, e.profile, e.options.Faults...))
		}
	}
	if len(skipped) > 0 && len(e.options.Lives) == 0 {
		e.notef("on the real clock the other lives take minutes each to learn, so they are tried only if you ask: --lives %s", strings.Join(slices.Compact(skipped), ","))
	}
	for _, name := range e.options.Lives {
		if name != life.Install && !slices.ContainsFunc(derived, func(l life.Life) bool { return l.Name == name }) {
			e.notef("there is nothing to make the life %s of; it needs %s", name, life.Needs[name])
		}
	}
}

// learnLife makes a life's clean runs and its plans, or says why it is left out.
func (e *explorer) learnLife(ctx context.Context, l *course) error {
	if l.Name == life.Test {
		return e.learnTest(ctx, l)
	}
	var install run.Clean
	e.locked(func() { install = *e.courses[0].clean })
	inputs, err := preflight.Prepare(l.Plan)
	var clean *run.Clean
	if err == nil {
		inputs.Learn(e.courses[0].inputs.Learned())
		inputs.Images.KeepBuildsOf(&e.courses[0].inputs.Images)
		job := run.Job{Plan: l.Plan, Inputs: inputs}
		if !l.HasOtherSetup {
			job.KnownSteps = l.First + 1
		}
		clean, err = e.Queue.LearnMore(ctx, job, &install)
	}
	unclean, isUnclean := errors.AsType[*run.UncleanError](err)
	isLeftOut := isUnclean || input.IsError(err)
	if err != nil && (ctx.Err() != nil || !isLeftOut) {
		return err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch {
	case isUnclean:
		e.leaveOut(l, unclean.Run)
	case err != nil:
		e.notef("the life %q is left out: %s", l.Label, strings.ReplaceAll(l.Plan.Secrets().Redact(err.Error()), "\n", "; "))
	case !clean.Baseline.ChecksOut() && install.Baseline.ChecksOut():
		e.notef("the life %q is left out, since its runs without faults do not end alike (see %s)", l.Label, clean.Runs[0].Path)
	default:
		hasSlowStart := slices.ContainsFunc(clean.Traces(), func(events []trace.Event) bool { return events[len(events)-1].SlowStart })
		if !hasSlowStart { // its scenarios then need no slow pods, which kind would refuse
			l.Plan = l.Plan.Derive(func(p *plan.Plan) { p.Cluster.SlowPods = e.base.Cluster.SlowPods })
		}
		learned := clean.Apply(l.Plan)
		phases := learn.Phases(learned, l.First, clean.Traces())
		e.digest(clean)
		l.lessons = &lessons{inputs: inputs, clean: clean}
		plans := strategy.InPhases(learned, e.profile, phases, l.Repeated, e.options.Faults...)
		if l.Name == life.Delete && l.rank == 0 {
			plans = append(plans, strategy.HalfMade(learned, e.profile, phases[0], e.options.Faults...)...)
		}
		if l.Name == life.Share {
			plans = strategy.Overtaken(learned, e.profile, l.First, e.options.Faults...)
		}
		if len(e.plan(l, plans)) == 0 && len(e.options.Faults) == 0 {
			e.notef("the life %q has no plans, since no operator writes anything in it", l.Label)
		}
	}
	return nil
}

// leaveOut notes that a life does not pass without faults. It also warns of what a user would want to know even without
// a race: a crash, or a deletion that never ends.
func (e *explorer) leaveOut(l *course, clean *run.Done) {
	for _, f := range clean.Findings {
		isStuck := f.Rule == "step-fails" && l.Plan.StepIndex(f.Object) > l.First && l.Plan.Steps[l.Plan.StepIndex(f.Object)].Wait != nil
		if isStuck || f.Judge == "restarts" || f.Judge == "honest-exit" {
			e.cleanWarnings = append(e.cleanWarnings, result.Warning{Finding: f, Plans: []string{l.Label + ": no fault"}})
		}
	}
	e.notef("the life %q is left out, since it does not pass without faults: %s (see %s)", l.Label, whyNotPassed(clean), clean.Path)
}

// whyNotPassed returns the trial's first reason, or else its first finding, as one short line.
func whyNotPassed(done *run.Done) string {
	why := slices.Clone(done.Reasons)
	for _, f := range done.Findings {
		why = append(why, f.Message)
	}
	return fmt.Sprintf("%.300s", strings.ReplaceAll(why[0], "\n", " "))
}

// unreached returns the labels of the lives that the budget had no time to learn.
func (e *explorer) unreached() []string {
	var labels []string
	for _, l := range e.courses {
		if !l.isLearned {
			labels = append(labels, l.Label)
		}
	}
	return labels
}

func (e *explorer) notef(format string, args ...any) {
	e.summary.Notes = append(e.summary.Notes, fmt.Sprintf(format, args...))
}
