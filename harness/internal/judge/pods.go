package judge

import (
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/result"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// longRunning returns the names of the operators and of the containers of pods, in order.
func (h *evidence) longRunning() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(h.Roles)), func(program string) bool { return !h.IsLongRunning(program) })
}

// inWorkload returns a test for the programs that run in the workload's pods.
func (h *evidence) inWorkload(id object.ID) func(program string) bool {
	return func(program string) bool { return h.Joins[program] != nil && h.Joins[program].Object == id }
}

// stateAt returns the workload's last change before an event, or nil.
func (h *evidence) stateAt(id object.ID, seq int64) *trace.Event {
	var last *trace.Event
	for state := range h.of(trace.Workload) {
		if state.Object == id && state.Seq < seq {
			last = state
		}
	}
	return last
}

// failedJobs returns, as a gate, the last attempt of each Job or pod that has failed for good.
func (h *evidence) failedJobs() []gate {
	var gates []gate
	for state := range h.of(trace.Workload) {
		// An operator may delete a Job that has failed, and make another.
		if !state.Final || !h.stateAt(state.Object, math.MaxInt64).Failed {
			continue
		}
		for _, r := range slices.Backward(h.Runs) {
			if r.Exit == nil || r.Exit.Seq > state.Seq || !h.inWorkload(state.Object)(r.Start.Program) {
				continue
			}
			// One that a fault or the kubelet ended has made no claim.
			isOwnExit := r.Exit.Fault == 0 && r.Exit.Message == ""
			isNew := !slices.ContainsFunc(gates, func(g gate) bool { return g.Exit == r.Exit })
			if isOwnExit && r.Exit.Code != 0 && h.Roles[r.Start.Program] == plan.Gate {
				if isNew {
					gates = append(gates, gate{Run: r, step: scenario.Step{Name: r.Start.Program}})
				}
				break
			}
		}
	}
	return gates
}

// unavailableWorkloads finds those that the trial gave up on, and Jobs that failed without an attempt to blame.
func unavailableWorkloads(h *judging) []suspicion {
	if h.hasWorkUndone() {
		return nil
	}
	end := h.end()
	var found []suspicion
	for state := range h.of(trace.Workload) {
		isOwn := h.inWorkload(state.Object)
		givenUp := slices.Contains(end.Unavailable, state.Object) || state.Final && !h.LastingAt(state.Seq)
		isJudged := slices.ContainsFunc(h.gates, func(g gate) bool { return isOwn(g.step.Name) }) ||
			h.first(trace.StepEnd, func(step *trace.Event) bool { return step.Object == state.Object }) != nil // it was not ready for the steps
		if !givenUp || isJudged || state != h.stateAt(state.Object, end.Seq) {
			continue
		}
		if state.Final && h.wasKilled(isOwn) {
			h.notef("%s, since the plan killed its last attempt", state.Message)
			continue
		}
		s := suspicion{timing: end, mayRecover: !state.Final, program: state.Program, cause: h.causeOf(isOwn, 0, end.Seq)}
		s.message = state.Message + h.lastSaidIn(isOwn, end.Seq) + h.leaseWait(end.Seq)
		found = append(found, s)
	}
	return found
}

func (h *evidence) wasKilled(isMeant func(program string) bool) bool {
	for _, r := range slices.Backward(h.Runs) {
		if isMeant(r.Start.Program) && r.Exit != nil {
			return r.Exit.Fault != 0
		}
	}
	return false
}

// lastSaidIn quotes the programs' last complaint, or else their last words, as the end of a sentence.
func (h *evidence) lastSaidIn(isMeant func(program string) bool, before int64) string {
	const recent = 20
	said := h.saidBetween(isMeant, 0, before)
	said = slices.DeleteFunc(said, func(m mention.Message) bool { return strings.HasPrefix(m.Text, "BackOff: ") })
	if len(said) == 0 {
		return ""
	}
	last := said[len(said)-1]
	for _, message := range said[max(0, len(said)-recent):] {
		if mention.MayComplain(message.Text) {
			last = message
		}
	}
	return "; it last said " + quote(last.Text)
}

// podsReadyTooSoon finds a pod that was Ready and refused a connection, after which a gate got no further and failed,
// or for which the server refused one of Tardy's own writes. Tardy tries those again, as a user's script would not.
func podsReadyTooSoon(h *judging) []suspicion {
	var found []suspicion
	suspect := func(refusal *trace.Event, result string) suspicion {
		message := fmt.Sprintf("%s was Ready while it refused connections to %s, and so %s; it needs a readiness probe that covers that port", refusal.Program, refusal.Object, result)
		return suspicion{program: refusal.Program, object: stableName(h.History, refusal.Object), message: message}
	}
	for refusal := range h.of(trace.WebhookRefused) {
		if h.ranThroughout(refusal, h.nextStepEnd(refusal.Seq)) {
			found = append(found, suspect(refusal, "the server refused an object of the scenario"))
		}
	}
	for _, g := range h.unexcusedGates() {
		for refusal := range h.of(trace.Unanswered) {
			if refusal.Seq < g.Start.Seq || refusal.Seq > g.Exit.Seq || h.gotOnAfter(g, refusal) || !h.ranThroughout(refusal, g.Exit.Seq) {
				continue
			}
			s := suspect(refusal, g.step.Name+" failed")
			s.timing, s.run = g.Exit, &g.Run
			found = append(found, s)
		}
	}
	return found
}

// nextStepEnd returns the Seq of the first StepEnd after a Seq, or else that of the trace's last event.
func (h *evidence) nextStepEnd(after int64) int64 {
	for end := range h.of(trace.StepEnd) {
		if end.Seq > after {
			return end.Seq
		}
	}
	return h.end().Seq
}

// gotOnAfter is true unless the gate's last write after the event failed at the server.
func (h *evidence) gotOnAfter(g gate, event *trace.Event) bool {
	for _, e := range slices.Backward(h.between(event.Seq, g.Exit.Seq)) {
		if e.Type == trace.Response && g.IsOwn(&e) && (!e.Reads() || e.Code >= http.StatusInternalServerError) {
			return e.Code < http.StatusInternalServerError
		}
	}
	return true
}

// ranThroughout is false for a container that was down, stopping or just restarted, whose pod's status only lagged behind that.
func (h *evidence) ranThroughout(event *trace.Event, until int64) bool {
	return slices.ContainsFunc(h.Runs, func(r history.Run) bool {
		wasSignalled := slices.ContainsFunc(h.between(r.Start.Seq, until), func(e trace.Event) bool {
			return e.Type == trace.FaultFired && e.Program == event.Program
		})
		return r.IsOwn(event) && r.Start.Seq < event.Seq && (r.Exit == nil || r.Exit.Seq > until) && !wasSignalled && !h.hasOldReadiness(r, event.Seq)
	})
}

// hasOldReadiness reports whether the run is a restart, whose pod had not turned Ready anew by a Seq.
func (h *evidence) hasOldReadiness(r history.Run, seq int64) bool {
	isRestart := slices.ContainsFunc(h.Runs, func(earlier history.Run) bool { return earlier.IsOwn(r.Start) && earlier.Start.Seq < r.Start.Seq })
	return isRestart && !slices.ContainsFunc(h.between(r.Start.Seq, seq), func(e trace.Event) bool {
		return e.Type == trace.Stage && e.Pod == r.Start.Pod && e.Message == trace.StageReady
	})
}

// isInWorkload reports whether a miss has held up a pod in which something runs.
func (h *evidence) isInWorkload(miss *trace.Event) bool {
	for _, join := range h.Joins {
		if slices.Contains(miss.Through, join.Object) {
			return true
		}
	}
	return false
}

// MayNeedNoFault reports whether a finding is of a race that a pod can lose by itself, and that Tardy's own steps get over
// by trying again. A run with only that can still be learned from.
func MayNeedNoFault(f result.Finding) bool { return f.Rule == "ready-too-soon" }
