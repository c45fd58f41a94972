package run

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/judge/departure"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Compare gives a failed trial its difference from the clean runs in those folders. No verdict rests on that, so a trace
// that cannot be read is only noted.
func (q *Queue) Compare(done *Done, cleanDirs []string) {
	var runs []departure.Clean
	for _, dir := range append([]string{done.Dir}, cleanDirs...) {
		events, err := trace.Read(q.Out.Path(dir, trace.FileName))
		if err != nil {
			done.Notes = append(slices.Clip(done.Notes), "it could not be compared with a clean run: "+err.Error())
			return
		}
		runs = append(runs, departure.Clean{Dir: dir, Events: events})
	}
	done.Departure = departure.Of(done.Plan, runs[0].Events, done.Findings, runs[1:])
}

// Compare calls Queue.Compare with the scenario's clean runs. If it has none, its first failure makes one.
func (s *Subject) Compare(ctx context.Context, q *Queue, done *Done, watcher Watcher) {
	if done.Verdict != result.Fail || len(done.Findings) == 0 || len(done.Plan.Faults) == 0 {
		return
	}
	dirs, note := s.cleanDirs(ctx, q, done.Plan, watcher)
	if note != "" {
		done.Notes = append(done.Notes, note)
	}
	if len(dirs) > 0 {
		q.Compare(done, dirs)
	}
}

// cleanDirs returns the folders of the clean runs, or a note on why there are none.
func (s *Subject) cleanDirs(ctx context.Context, q *Queue, p *plan.Plan, watcher Watcher) (dirs []string, note string) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.clean != nil {
		return s.clean.Dirs, ""
	}
	// Another trial would replace what a person has asked to keep.
	if s.control == nil && s.compared == nil && !q.Settings.Keep {
		// Its error is among its reasons.
		s.compared, _ = q.Watch(ctx, Job{Plan: p.Derive((*plan.Plan).WithoutFaults), Inputs: s.Inputs, Purpose: result.ForClean}, watcher)
	}
	run := cmp.Or(s.control, s.compared)
	switch {
	case run == nil || ctx.Err() != nil:
		return nil, ""
	case run.isClean():
		return []string{run.Dir}, ""
	case len(run.Findings) > 0:
		return nil, "it fails without its faults too, so there is no clean run to compare it with; see " + run.Path
	}
	return nil, "the run without faults to compare it with came to nothing: " + strings.Join(run.Reasons, "; ")
}
