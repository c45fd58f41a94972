package history

import (
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// duty is something that an operator did before it was interrupted, and does again when it is back at work.
type duty string

const (
	asking   duty = "make a request"
	watching duty = "watch"
	leading  duty = "lead"
)

// work is how an operator stands with its duties.
type work struct {
	did, owes map[duty]bool
	// back is when it last took up one that it owed.
	back time.Duration
	// exits counts those of its own since a fault or a step last ended.
	exits int
}

// crashLoop is the number of exits after which an operator's return is no news. Otherwise its trial would never end.
const crashLoop = 4

func (h *History) observeWork(e *trace.Event) {
	if e.Type == trace.FaultEnd || e.Type == trace.StepEnd {
		for _, w := range h.work {
			w.exits = 0
		}
	}
	if !h.Roles.IsOperator(e.Program) {
		return
	}
	if h.work[e.Program] == nil {
		h.work[e.Program] = &work{did: map[duty]bool{}, owes: map[duty]bool{}}
	}
	w := h.work[e.Program]
	f := h.FaultOf(e)
	isHit := f != nil && (e.Type == trace.Miss || e.Type == trace.FaultFired)
	switch {
	// A pod that was deleted does not come back, and its workload shows whether another does.
	case e.Type == trace.Exit && e.Message == "":
		w.interrupt(asking, watching, leading)
		if e.Fault == 0 {
			w.exits++
		}
	case isHit && (f.Traits.Severs || h.KillsServer(f)):
		w.interrupt(watching, leading)
	case isHit && f.Traits.Family == faultkind.CutOff:
		w.interrupt(leading)
	case e.Type == trace.Response:
		w.do(asking, e)
		if e.Succeeded() && e.Verb == "watch" {
			w.do(watching, e)
		}
		if e.Succeeded() && e.Object.Resource == object.Leases.Key() && (e.Verb == "update" || e.Verb == "patch") {
			w.do(leading, e)
		}
	}
}

func (w *work) interrupt(duties ...duty) {
	for _, d := range duties {
		if w.did[d] {
			w.owes[d] = true
		}
	}
}

func (w *work) do(d duty, reply *trace.Event) {
	// The requests of a run that has ended are cut off without a status.
	if reply.Code == 0 {
		return
	}
	w.did[d] = true
	if w.owes[d] && w.exits < crashLoop {
		w.back = reply.At
	}
	delete(w.owes, d)
}

// Away returns, for each operator that was interrupted and is not back at work, what it has yet to do again.
func (h *History) Away() map[string]string {
	away := map[string]string{}
	for program, w := range h.work {
		for _, d := range []duty{leading, watching, asking} {
			// One that stands by for another program has nothing to do.
			if w.owes[d] && h.Leases.Waiting(program) == "" {
				away[program] = string(d)
			}
		}
	}
	return away
}

// BackAt returns when an operator that was interrupted last took up a part of its work again, or 0.
func (h *History) BackAt() time.Duration {
	var latest time.Duration
	for _, w := range h.work {
		latest = max(latest, w.back)
	}
	return latest
}
