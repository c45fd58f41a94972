package run

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/endstate"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

const cleanRuns = 3

// Learn runs the job's plan without its faults a few times, which must pass. Runs on one control plane and on two vary in
// different ways, so it makes both where it can.
func Learn(ctx context.Context, job Job, workers []*Worker) ([]*Done, *endstate.Baseline, error) {
	job.Purpose = "clean"
	job.Clean = true
	job.Plan = job.Plan.Derive(func(p *plan.Plan) {
		p.WithoutFaults()
		delete(p.Judges, "same-end")
	})
	runs := make([]*Done, cleanRuns)
	workers = workers[:min(len(workers), cleanRuns-1)]
	group, ctx := errgroup.WithContext(ctx)
	for first, worker := range workers {
		group.Go(func() error {
			for i := first; i < cleanRuns; i += len(workers) {
				done, err := worker.Run(ctx, job)
				if err != nil {
					return err
				}
				if done.Verdict != result.Pass {
					return unclean(done)
				}
				runs[i] = done
			}
			return nil
		})
	}
	err := group.Wait()
	if err != nil {
		return nil, nil, err
	}
	var states []endstate.State
	for _, run := range runs {
		states = append(states, run.Ending)
	}
	return runs, endstate.NewBaseline(states), nil
}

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
	switch {
	case len(exits) == 0 || exits[0].Pod != "":
	case exits[0].TimedOut:
		hint = "If it runs until it is stopped, it is an operator (--operator); if it is only slow, raise its timeout (--timeout)"
	case exits[0].Code == 0 && run.Plan.Roles().IsOperator(exits[0].Program):
		hint = "It runs to an end, so it is a gate: leave out --operator"
	}
	return input.Errorf("%s does not pass even without faults, so there is nothing to compare with:\n  %s\n%s. The trial is in %s",
		run.Plan.Name, strings.Join(lines, "\n  "), hint, run.Path)
}
