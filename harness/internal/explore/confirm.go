package explore

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"al.essio.dev/pkg/shellescape"

	"github.com/tardy/tardy/harness/internal/explore/shrink"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/scenario"
)

// followUp confirms and shrinks each finding that is new.
func (e *explorer) followUp(ctx context.Context, worker *run.Worker) error {
	for {
		var entry *Entry
		var ids []string
		e.locked(func() { entry, ids = e.journal.Claim() })
		if entry == nil {
			return nil
		}
		e.OnProgress(e.phase, "confirming a finding with "+entry.Candidate.String())
		again, cameBack, err := e.confirm(ctx, worker, entry, ids)
		if err == nil && len(cameBack) > 0 {
			err = e.shrink(ctx, worker, entry, again, cameBack)
		}
		if err != nil {
			return err
		}
	}
}

// confirm runs the plan again on a new control plane, after a clean run there that shows the faults are to blame.
// It returns that trial, and the ids that came back.
func (e *explorer) confirm(ctx context.Context, worker *run.Worker, entry *Entry, ids []string) (*run.Done, []string, error) {
	err := worker.Stop()
	if err != nil {
		return nil, nil, err
	}
	job := e.job(entry.Candidate, "confirm")
	clean := job
	clean.Plan = job.Plan.Derive((*plan.Plan).WithoutFaults)
	without, err := worker.Run(ctx, clean)
	if err != nil {
		return nil, nil, err
	}
	again, err := worker.Run(ctx, job)
	if err != nil {
		return nil, nil, err
	}
	cameBack := again.Among(ids)
	why := "it did not come back on a new control plane"
	if without.Verdict != result.Pass {
		cameBack = nil
		why = "the programs also fail without the fault now and then (see " + without.Path + ")"
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if len(cameBack) == 0 && (without.Starved || again.Starved) {
		e.journal.Postpone(entry, ids)
		return again, nil, e.save()
	}
	e.journal.Settle(entry, ids, cameBack)
	e.Memory.Blame(entry, cameBack...)
	if len(cameBack) == 0 {
		e.summary.Notes = append(e.summary.Notes, fmt.Sprintf("%s failed (see %s), and is not reported because %s", entry.Candidate, entry.Path, why))
	}
	return again, cameBack, e.save()
}

// shrink saves the flaw even if it is cut short.
func (e *explorer) shrink(ctx context.Context, worker *run.Worker, entry *Entry, failed *run.Done, ids []string) error {
	e.OnProgress(e.phase, "shrinking a finding with "+entry.Candidate.String())
	smallest, shrinkErr := shrink.Smallest(ctx, worker.Run, e.job(entry.Candidate, ""), failed, ids)
	var confirmedOn []string
	if smallest.Plan.Skips() {
		confirmedOn = []string{scenario.SkipClock}
	}
	if smallest.Plan.Skips() && shrinkErr == nil {
		smallest, shrinkErr = e.onRealClock(ctx, worker, smallest, ids)
		if !smallest.Plan.Skips() {
			confirmedOn = append(confirmedOn, scenario.RealClock)
		}
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if shrinkErr != nil {
		note := fmt.Sprintf("%s may not be at its smallest, as shrinking was cut short: tardy shrink %s", entry.Candidate, shellescape.Quote(smallest.Path))
		e.summary.Notes = append(e.summary.Notes, note)
	}
	flaw, err := e.SaveFlaw(smallest, ids, confirmedOn)
	e.Memory.Flaws = append(e.Memory.Flaws, flaw)
	e.saveErr = cmp.Or(e.saveErr, err)
	saveErr := e.save()
	e.OnFlaw(flaw)
	return cmp.Or(err, saveErr, shrinkErr)
}

// realPatience is the longest trial that is run again on the real clock.
const realPatience = 2 * time.Minute

// onRealClock returns the same trial on the real clock if the findings show there too, since that runs everywhere.
// Otherwise it returns the one that it was given.
func (e *explorer) onRealClock(ctx context.Context, worker *run.Worker, skipped *run.Done, ids []string) (*run.Done, error) {
	if skipped.ClockMs >= realPatience.Milliseconds() {
		return skipped, nil
	}
	job := run.Job{Plan: skipped.Plan.OnClock(""), Inputs: e.Inputs, Purpose: "confirm", Explored: true}
	if job.Plan.Judges["same-end"] {
		job.Baseline = e.baseline
	}
	done, err := worker.Run(ctx, job)
	if err != nil {
		return skipped, err
	}
	if done.Shows(ids) {
		return done, nil
	}
	skipped.Notes = append(skipped.Notes, "it did not show on the real clock, where probes and restarts come sooner (see "+done.Path+")")
	return skipped, nil
}
