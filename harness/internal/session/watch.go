package session

import (
	"fmt"

	"github.com/tardy/tardy/harness/internal/judge/timeline"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/run"
	"github.com/tardy/tardy/harness/internal/trial"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

func (b *batch) phase() string { return "running " + result.Counted(len(b.jobs), "trial") }

// watcher shows what a trial is doing and what its programs print, and lets a person into it.
func (b *batch) watcher(j job, p *plan.Plan) run.Watcher {
	title := ""
	if len(b.jobs) > 1 {
		title = fmt.Sprintf("%s seed %d", p.Name, p.Seed)
	}
	w := run.Watcher{Output: b.options.OnOutput != nil, OnDebug: func(waiting program.Process) { Tell(b.Session, b.options.OnDebug, waiting) }}
	w.OnEvent = func(event trace.Event) {
		doing := timeline.Doing(p, event)
		switch {
		case event.Type == trace.Log && w.Output:
			Tell(b.Session, b.options.OnOutput, Output{Trial: title, Program: event.Program, Line: event.Message})
		case doing != "" && title != "":
			b.Progress(b.phase(), fmt.Sprintf("%d done; %s: %s", b.finished.Load(), title, doing))
		case doing != "":
			b.Progress(b.phase(), doing)
		}
	}
	if b.options.OnPause != nil {
		w.OnFailure = func(done *run.Done, scene trial.Scene) error { return b.pause(j, done, scene) }
	}
	return w
}

// cleanWatcher shows a run without faults that the judges need before a scenario's first trial.
func (b *batch) cleanWatcher(j job) run.Watcher {
	return b.Doings(j.Sample, b.phase(), fmt.Sprintf("first %s without its faults: ", j.Name))
}

// Doings returns a watcher that shows what a trial is doing as the detail of a phase, after a prefix.
func (s *Session) Doings(p *plan.Plan, phase, prefix string) run.Watcher {
	return run.Watcher{OnEvent: func(event trace.Event) {
		doing := timeline.Doing(p, event)
		if doing != "" {
			s.Progress(phase, prefix+doing)
		}
	}}
}
