package judge

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// doubt is a reason why a suspicion may be no fault of the programs. It makes the trial inconclusive.
type doubt struct {
	name string
	// isLoad says that the same plan may give a verdict on a quieter machine.
	isLoad bool
	// about returns the reason, or "".
	about func(*evidence, suspicion) string
}

var doubts = []doubt{
	// One of Tardy's limits ran out although the programs got less than three quarters of it.
	{"starved", true, starved},
	// A program failed while it was waiting, and had lost much of its time to a busy machine. Tardy cannot extend a program's own
	// timeout.
	{"own-timeout", true, ownTimeout},
	// An expectation is unmet after a step was cut short on a busy machine.
	{"after-starved-step", true, afterStarvedStep},
	// An operator printed more than Tardy keeps, and its explanation may have been lost.
	{"dropped-output", false, droppedOutput},
	// The server refused something that Tardy did in the kubelet's place, or an object that was due to arrive.
	{"refused", false, refused},
	// A program or a check waits for a Job or a pod that cannot end, because nothing runs in it.
	{"idle-pod", false, idlePod},
}

const tooBusy = "the machine was too busy, or the API server too slow, for that to mean anything"

func starved(_ *evidence, s suspicion) string {
	if s.starved || s.timing != nil && s.timing.Starved {
		return tooBusy
	}
	return ""
}

// ownTimeout is for a program that gave up by a limit of its own, which Tardy cannot stretch.
func ownTimeout(h *evidence, s suspicion) string {
	if s.run == nil || s.timing == nil || !h.gaveUpStarved(*s.run) {
		return ""
	}
	lost := h.Losses.Between(s.run.Start.At, s.run.Exit.At)
	took := s.run.Exit.At - s.run.Start.At
	return fmt.Sprintf("it lost %s of its %s to a busy machine or a slow API server, so a timeout of its own may have run out", tenths(lost), tenths(took))
}

// gaveUpStarved reports whether the program failed while it was waiting for something, and had lost much of its time.
func (h *evidence) gaveUpStarved(r history.Run) bool {
	if r.Exit.Code == 0 || r.Exit.TimedOut || h.operatorIsStuck() {
		return false
	}
	took := r.Exit.At - r.Start.At
	lost := h.Losses.Between(r.Start.At, r.Exit.At)
	lostLately := h.Losses.Between(r.Exit.At-took/2, r.Exit.At)
	lostMuch := lostLately >= max(took/6, 250*time.Millisecond) || lost >= max(took/2, 2*time.Second)
	return lostMuch && h.wasWaiting(r)
}

// afterStarvedStep is for what a step would have brought about, had it been given the time.
func afterStarvedStep(h *evidence, s suspicion) string {
	if s.timing != h.end() || h.operatorIsStuck() {
		return ""
	}
	for _, g := range h.gates {
		if g.Exit.Starved || h.gaveUpStarved(g.Run) {
			return g.step.Name + " had been cut short on a busy machine"
		}
	}
	for end := range h.of(trace.StepEnd) {
		if end.Starved {
			return cmp.Or(end.Step, end.Program) + " had been cut short on a busy machine"
		}
	}
	return ""
}

// operatorIsStuck reports whether an expectation had all its time, and an operator is still without what it asked for.
// That accounts for a failure better than any load does.
func (h *evidence) operatorIsStuck() bool {
	end := h.end()
	if len(end.Unmet) == 0 || end.Starved {
		return false
	}
	return slices.ContainsFunc(h.openMisses(h.Roles.IsOperator, 0, end.Seq), func(miss *trace.Event) bool { return miss.ByName })
}

func droppedOutput(h *evidence, s suspicion) string {
	// A gate's last lines are always kept.
	isOwn := func(dropped *trace.Event) bool { return dropped.Program == s.program && dropped.Seq < s.timing.Seq }
	if s.judge != explains || !h.Roles.IsOperator(s.program) || h.first(trace.Dropped, isOwn) == nil {
		return ""
	}
	return "it printed more than Tardy keeps, and the explanation may be among what was left out"
}

func refused(h *evidence, s suspicion) string {
	if s.timing == nil {
		return ""
	}
	refusals := h.refusalsAt(s.timing.Seq)
	if len(refusals) == 0 {
		return ""
	}
	return refusals[0].Message
}

// refusalsAt returns what the server had refused Tardy by then, of objects that had not changed since.
func (h *evidence) refusalsAt(seq int64) []*trace.Event {
	var open []*trace.Event
	events := h.between(0, seq)
	for i := range events {
		e := &events[i]
		if e.Type == trace.Refused || e.Type == trace.Change {
			open = slices.DeleteFunc(open, func(refusal *trace.Event) bool {
				return refusal.Object == e.Object && (e.Type == trace.Refused || e.Revision > refusal.Revision)
			})
		}
		if e.Type == trace.Refused && e.Failed {
			open = append(open, e)
		}
	}
	return open
}

// idlePod is for a wait on a pod, or on its Job, that cannot end because nothing runs in it.
func idlePod(h *evidence, s suspicion) string {
	if s.timing == nil || s.awaited.Resource == "" {
		return ""
	}
	var idle []trace.Event
	for _, e := range h.between(0, s.timing.Seq) {
		if e.Type == trace.IdlePod || e.Type == trace.Change && e.Verb == "delete" {
			idle = slices.DeleteFunc(idle, func(pod trace.Event) bool { return pod.Object == e.Object })
		}
		if e.Type == trace.IdlePod && e.Failed && slices.ContainsFunc(e.Through, s.awaited.Covers) {
			idle = append(idle, e)
		}
	}
	if len(idle) == 0 {
		return ""
	}
	outermost := idle[0].Through[len(idle[0].Through)-1]
	return fmt.Sprintf("%s can never end, since nothing runs in its pod; map its image in images, patch the pod's status in a step, or use --cluster kind", outermost)
}
