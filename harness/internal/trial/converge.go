package trial

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/poll"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/fault"
	"github.com/tardy/tardy/harness/scenario"
)

const lookInterval = 5 * time.Millisecond

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }

// converge waits, after the steps, until there is nothing more to learn, and returns the trace's last event.
func (t *trial) converge(ctx context.Context, steps stepsOutcome) (trace.Event, error) {
	stepsEnded := time.Now()
	if len(t.Plan.Operators) == 0 && slices.ContainsFunc(t.Plan.Steps, scenario.Step.IsGate) {
		if len(t.Plan.Expect)+len(t.Plan.Always) == 0 && *t.Plan.Settle == 0 && !t.comparesEnding(steps) && t.options.OnEnding == nil {
			return trace.Event{}, nil
		}
		t.faults.Hurry()
	}
	for {
		status := t.faults.Status()
		// A sync costs a real cluster a request, so it only confirms an end that is in sight.
		if _, inSight := t.look(status, latest(stepsEnded, status.LastChange), steps); inSight && !status.Busy && !t.isLearning(stepsEnded) {
			if err := t.Sync(ctx); err != nil {
				return trace.Event{}, err
			}
			end, over := t.look(status, latest(stepsEnded, status.LastChange), steps)
			if over && t.options.Baseline != nil {
				t.compareEnding() // its last look may be older than the last change
				end, over = t.look(status, latest(stepsEnded, status.LastChange), steps)
			}
			if over {
				for _, refusal := range t.applier.Refused() {
					t.Trace.Notef("an object that was due never arrived: %v", refusal)
				}
				return end, nil
			}
		}
		if err := poll.Sleep(ctx, lookInterval); err != nil {
			return trace.Event{}, err
		}
	}
}

// look decides whether the trial is over, given that faults and steps have been quiet since a time.
func (t *trial) look(status fault.Status, quiet time.Time, steps stepsOutcome) (end trace.Event, over bool) {
	p := t.progress
	p.mutex.Lock()
	defer p.mutex.Unlock()
	holding, excused := quiet, false
	for i, expectation := range t.Plan.Expect {
		switch state := p.expectations[plan.Index("expect", i)]; {
		case !expectation.DespiteFaults && (status.Lasting || !steps.allRan):
			excused = excused || state.found != ""
		case state.found != "":
			end.Unmet = append(end.Unmet, state.found)
		default:
			holding = latest(holding, state.since)
		}
	}
	switch state := p.expectations[trace.SameEnd]; {
	case status.Lasting || !t.comparesEnding(steps):
		excused = excused || state.found != ""
	case state.found != "":
		end.Differences = strings.Split(state.found, "\n")
	default:
		holding = latest(holding, state.since)
	}
	allowed := t.recoverWithin(status)
	inTime := time.Since(quiet) < allowed
	switch {
	case len(end.Unmet)+len(end.Differences) > 0:
		end.Message = allowed.Round(100 * time.Millisecond).String()
		// An operator still has its time to explain, even where recoverWithin is shorter.
		return end, !inTime && (!status.Lasting || time.Since(quiet) >= t.Plan.ExplainWithin)
	case time.Since(holding) < *t.Plan.Settle:
		return end, false
	case status.Lasting && excused && len(t.Plan.Operators) > 0:
		// The operators get time to run into the fault, and then to say so.
		return end, time.Since(quiet) > t.Plan.ExplainWithin+lookInterval && (!status.Unfired || !inTime)
	}
	return end, !inTime || len(p.lingering.Findings()) == 0
}

// recoverWithin is the plan's, or by default 10 s, twice the faults' length for back-offs, and the waits that a correct
// program cannot avoid. The progress's mutex is held.
func (t *trial) recoverWithin(status fault.Status) time.Duration {
	if t.Plan.RecoverWithin > 0 {
		return t.Plan.RecoverWithin
	}
	allowed := 10*time.Second + 2*status.Length
	if t.progress.leaseLost() {
		allowed += leaseWait
	}
	if t.progress.newCRD && t.progress.deletion && t.Plan.CollectsGarbage() {
		allowed += 30 * time.Second // how often the garbage collector reads discovery
	}
	if t.progress.namespaceDeleted {
		allowed += 5 * time.Second // the namespace controller's grace period
	}
	return t.Plan.Scale(allowed)
}
