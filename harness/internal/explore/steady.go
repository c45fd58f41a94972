package explore

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
)

// repeats is how many runs in a row a scenario has to show its findings in.
const repeats = 10

// mostSeeds limits what a scenario asks for that shows its findings only now and then.
const mostSeeds = 50

// tally is what came of running one plan as a user would, which is without the excuses that explore's own faults get.
type tally struct {
	plan *plan.Plan
	// runs counts those with a verdict, showed those with the wanted findings, and seen each finding.
	runs, showed int
	seen         map[string]int
	// with and without are a run that had the wanted findings and one that did not, or nil.
	with, without *run.Done
}

// steady finds a plan that shows the flaw in every run: the smallest, that one with its order pinned, or the one that was
// confirmed, whose longer waits leave less to chance. If none does, the scenario gets as many seeds as it needs.
func (q *inquiry) steady(ctx context.Context, found *Found, confirmed *run.Done) error {
	first := &tally{plan: found.Smallest.Plan, with: found.Smallest}
	err := q.repeat(ctx, found, first, true)
	best := first
	for _, other := range q.alternatives(first, confirmed) {
		if err != nil || best.showed == repeats {
			break
		}
		t := &tally{plan: other}
		err = q.repeat(ctx, found, t, true)
		if t.showed == repeats {
			best = t
			found.Smallest = t.with
		}
	}
	if err == nil {
		err = q.repeat(ctx, found, best, false)
	}
	switch {
	case err != nil:
		return err
	case best.showed == 0:
		return refutation(fmt.Sprintf("that came back once, and in none of %d more runs", repeats))
	}
	found.Runs, found.Showed = best.runs, best.showed
	found.Scenario = best.scenario(found.IDs)
	return nil
}

func (q *inquiry) alternatives(t *tally, confirmed *run.Done) []*plan.Plan {
	var plans []*plan.Plan
	if t.without != nil {
		plans = shrink.Pinned(t.plan, t.with.Events, t.without.Events)
	}
	if confirmed.Plan != t.plan {
		plans = append(plans, confirmed.Plan)
	}
	return plans
}

// repeat fills the tally, or stops at the first run without the findings.
func (q *inquiry) repeat(ctx context.Context, found *Found, t *tally, stopsAtMiss bool) error {
	job := q.jobOf(t.plan, result.ForRepeat)
	job.Explored = false
	wanted := found.IDs
	// As a user runs it, a gate that was excused fails, and the trial gets no further.
	if found.Smallest.Excused {
		wanted = nil
	}
	for starved := 0; t.runs < repeats && (t.without == nil || !stopsAtMiss); {
		runs := make([]*run.Done, min(q.Queue.Size(), repeats-t.runs))
		var work []func(context.Context) error
		for i := range runs {
			work = append(work, func(ctx context.Context) (err error) {
				runs[i], err = q.Queue.Run(ctx, job)
				return err
			})
		}
		err := q.sideBySide(ctx, work...)
		if err != nil {
			return err
		}
		for _, done := range runs {
			if done.Starved {
				starved++
			} else {
				t.add(done, done.Verdict == result.Fail && done.Shows(wanted))
			}
		}
		if starved > repeats {
			return errBusy
		}
	}
	return nil
}

func (t *tally) add(done *run.Done, shows bool) {
	t.runs++
	if t.seen == nil {
		t.seen = map[string]int{}
	}
	for _, id := range result.IDs(done.Findings) {
		t.seen[id]++
	}
	if shows {
		t.showed++
		t.with = done
	} else {
		t.without = done
	}
}

// scenario returns the plan with all that the runs found as its knownFailure. A judge that has nothing to do with the
// flaw, and finds something only now and then, is turned off.
func (t *tally) scenario(ids []string) *plan.Plan {
	judgeOf := func(id string) string { return id[:max(0, strings.LastIndex(id, "-"))] }
	return t.plan.Derive(func(p *plan.Plan) {
		for id, count := range t.seen {
			if count < t.showed && !slices.ContainsFunc(ids, func(own string) bool { return judgeOf(own) == judgeOf(id) }) {
				p.Judges = maps.Collect(maps.All(p.Judges))
				p.Judges[judgeOf(id)] = false
			}
		}
		rarest := t.runs
		for _, id := range slices.Sorted(maps.Keys(t.seen)) {
			on, isSet := p.Judges[judgeOf(id)]
			if on || !isSet {
				p.KnownFailure = append(p.KnownFailure, id)
				rarest = min(rarest, t.seen[id])
			}
		}
		p.Seeds = seedsFor(rarest, t.runs)
	})
}

// seedsFor returns how many trials it takes for a finding of that rate to show in 999 runs of 1000, or 0 if one will do.
// So few runs tell the rate only roughly, so it reckons with one miss more.
func seedsFor(showed, runs int) int {
	if showed == runs {
		return 0
	}
	missRate := float64(runs-showed+1) / float64(runs+1)
	return min(mostSeeds, int(math.Ceil(math.Log(0.001)/math.Log(missRate))))
}
