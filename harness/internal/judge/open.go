package judge

import (
	"cmp"
	"slices"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/saved"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Judged is a trial's result, with what it was derived from.
type Judged struct {
	result.Trial
	// Path is its folder, as this process can open it.
	Path   string
	Plan   *plan.Plan
	Events []trace.Event
	// Excuses are the notes about gates that failed, and were right to.
	Excuses []string
}

// Judge fills in the verdict and the timeline from the plan and the events.
func (j *Judged) Judge() {
	outcome := Trial(j.Plan, j.Events)
	j.Verdict = outcome.Verdict
	j.Findings = append([]result.Finding{}, outcome.Findings...)
	j.Warnings = outcome.Warnings
	j.Reasons = outcome.Reasons
	j.Notes = outcome.Notes
	j.Doubts = outcome.Doubts
	j.Excuses = outcome.Excuses
	j.Rules = outcome.Rules
	j.Starved = outcome.Starved
	j.Known = outcome.Known
	j.Explained = outcome.Explained
	j.Restarts = outcome.Restarts
	j.Excused = len(outcome.Excuses) > 0
	j.Timeline = timeline.Of(j.Plan, j.Events)
	if j.End().Real > 0 {
		j.ClockMs = j.End().At.Milliseconds()
	}
}

// Open judges a trial that was saved, from its plan and its trace alone.
func Open(dir string) (*Judged, error) {
	files, err := saved.Read(dir)
	if err != nil {
		return nil, err
	}
	header := files.Events[0]
	end := files.Events[len(files.Events)-1]
	j := &Judged{Path: dir, Plan: files.Plan, Events: files.Events, Trial: result.Trial{
		Scenario: header.Scenario, Seed: header.Seed, Started: header.Time, DurationMs: cmp.Or(end.Real, end.At).Milliseconds(), Dir: dir,
	}}
	j.Judge()
	return j, nil
}

// AsWritten returns the findings that the trial would have if a user had written its faults, and not explore.
func (j *Judged) AsWritten() []result.Finding {
	events := slices.Clone(j.Events)
	events[0].Explored = false
	return Trial(j.Plan, events).Findings
}
