package judge

import (
	"cmp"
	"slices"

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

// Open judges a trial that was saved, from its plan and its trace alone.
func Open(dir string) (*Judged, error) {
	files, err := saved.Read(dir)
	if err != nil {
		return nil, err
	}
	j := Trial(files.Plan, files.Events)
	header := files.Events[0]
	j.Path, j.Dir = dir, dir
	j.Scenario, j.Seed, j.Started = header.Scenario, header.Seed, header.Time
	j.DurationMs = cmp.Or(j.End().Real, j.End().At).Milliseconds()
	return j, nil
}

// AsWritten returns the findings that the trial would have if a user had written its faults, and not explore.
func (j *Judged) AsWritten() []result.Finding {
	events := slices.Clone(j.Events)
	events[0].Explored = false
	return Trial(j.Plan, events).Findings
}
