package harness

import (
	"fmt"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

func (s *session) phase() string { return "running " + result.Counted(s.result.Planned, "trial") }

// follow shows what a trial is doing, and what its programs print.
func (s *session) follow(p *plan.Plan, event trace.Event, finished int64) {
	title := ""
	if s.result.Planned > 1 {
		title = fmt.Sprintf("%s seed %d", p.Name, p.Seed)
	}
	if event.Type == trace.Log && s.options.OnOutput != nil {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.options.OnOutput(Output{Trial: title, Program: event.Program, Line: event.Message})
		return
	}
	doing := timeline.Doing(p, event)
	if doing != "" && title != "" {
		doing = fmt.Sprintf("%d done; %s: %s", finished, title, doing)
	}
	if doing != "" {
		s.progress(s.phase(), doing)
	}
}

// followClean shows a run without faults that the judges need before a scenario's first trial.
func (s *session) followClean(p *plan.Plan, event trace.Event) {
	doing := timeline.Doing(p, event)
	if doing != "" {
		s.progress(s.phase(), fmt.Sprintf("first %s without its faults: %s", p.Name, doing))
	}
}
