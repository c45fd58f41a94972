package judge

import (
	"math"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// gateExcuses apply only to faults that explore chose, since nobody promised that a gate would get through those.
var gateExcuses = []excuse{
	// It reached its timeout while the fault was on. Its own create was being held, or it had named a fault that never ends.
	{"still-waiting", faultsThatAreOn, isStillWaiting},
	// Its own request was rejected, lost its reply or was cut off. It said so, and exited while the fault was felt or within a minute
	// more.
	{"request-failed", failedRequests, gaveUpAndNamed},
	// It waited, named the cause, and gave up while a fault that ends was felt. A stale mount is no such fault, since every kubelet
	// has those.
	{"out-of-patience", faultsThatEnd, waitedAndNamed},
	// It waited for an operator that was killed, evicted, rewound, paused, silenced, held or refused repeatedly, and gave up while that was felt
	// or a Lease ran out.
	{"operator-away", absentOperators, onlyWaited},
}

// eachFired returns a cause for each fault that fired before the gate's exit, and that the test is true of.
func (h *evidence) eachFired(g gate, reason string, test func(*history.Fault) bool) []cause {
	var causes []cause
	for _, f := range h.Faults {
		if f.FiredBefore(g.Exit.Seq) && test(f) {
			causes = append(causes, h.felt(f, f.Hits[0], 0, reason))
		}
	}
	return causes
}

func faultsThatAreOn(h *evidence, g gate) []cause {
	return h.eachFired(g, "it was still waiting, and said for what or had no answer", func(f *history.Fault) bool { return f.EndSeq() > g.Exit.Seq })
}

func isStillWaiting(h *evidence, g gate, c cause) bool {
	isHeld := slices.ContainsFunc(c.fault.HitsBy(g.step.Name, g.Exit.Seq), func(hit *trace.Event) bool { return hit.Held })
	return g.Exit.TimedOut && (isHeld || c.fault.Spec.Lasting() && h.namedBy(g, c.fault))
}

// failedRequests returns the faults that failed a request of the gate's own, or cut it off.
func failedRequests(h *evidence, g gate) []cause {
	return slices.DeleteFunc(h.eachHit(g.Run, longWait, "its own request failed under the fault %q, and it said so"), func(c cause) bool {
		failsOne := c.fault.Traits.Family == faultkind.Failure && !c.fault.Spec.Lasting()
		return !failsOne && !c.fault.Traits.Severs && !h.KillsServer(c.fault)
	})
}

func gaveUpAndNamed(h *evidence, g gate, c cause) bool {
	return !g.Exit.TimedOut && h.namedBy(g, c.fault)
}

// faultsThatEnd leaves out a mount that lags. Every kubelet's do, so a gate that cannot outlast that fails without any fault.
func faultsThatEnd(h *evidence, g gate) []cause {
	return h.eachFired(g, "the fault outlasted its patience, and it named the cause", func(f *history.Fault) bool {
		return !f.Spec.Lasting() && !slices.ContainsFunc(f.Spec.Refs(), func(ref faultkind.Ref) bool { return ref.To == faultkind.Mount })
	})
}

func waitedAndNamed(h *evidence, g gate, c cause) bool {
	return gaveUpAndNamed(h, g, c) && h.wasPatient(g, c.fault)
}

// absentOperators returns the faults that kept an operator from working, and the wait for a Lease that follows from them.
func absentOperators(h *evidence, g gate) []cause {
	if len(h.Roles.With(plan.Operator)) == 0 {
		return nil
	}
	causes := h.eachFired(g, "it waited for an operator that the fault kept from working for longer", func(f *history.Fault) bool {
		if h.KillsServer(f) {
			return f.EndSeq() < g.Exit.Seq // while the server is down, the gate does see why
		}
		isOneOff := f.Traits.Ends == faultkind.AfterRequest && f.Spec.Until == nil
		return f.Traits.Stalls && !isOneOff && !f.Spec.Lasting() && h.Roles.IsOperator(f.Hits[0].Program)
	})
	for i, c := range causes {
		if c.fault.End != nil && h.leaseWait(g.Exit.Seq) != "" {
			causes[i].until = max(c.until, c.fault.End.At+h.Leases.Allowance())
		}
	}
	return causes
}

// onlyWaited asks for no cause to be named, since a gate cannot see why an operator does nothing.
func onlyWaited(h *evidence, g gate, _ cause) bool { return !g.Exit.TimedOut && h.wasWaiting(g.Run) }

func (h *evidence) namedBy(g gate, f *history.Fault) bool {
	return isExplainedBy(f, mention.Lines(g.Exit.Output), h.subjectsFor(g, f))
}

// excuseOf returns the name of the gate's excuse and the reason in words, or "". A gate that is run again has had its
// excuse for all that happened before, and the time to recover besides.
func (h *evidence) excuseOf(g gate) (name, reason string) {
	if !h.Header.Explored || g.Exit.Code == 0 {
		return "", ""
	}
	var since time.Duration
	for rerun := range h.of(trace.Rerun) {
		if rerun.Program == g.step.Name && rerun.Seq < g.Start.Seq {
			since = rerun.At
		}
	}
	return h.excuse(gateExcuses, g, since)
}

// hasWorkUndone reports whether a gate was right to fail, and could not be run again. The trial is then like one whose
// steps were skipped.
func (h *evidence) hasWorkUndone() bool {
	return slices.ContainsFunc(h.gates, func(g gate) bool {
		name, _ := h.excuseOf(g)
		return name != ""
	})
}

// unexcusedGates returns the gates that did not succeed and have no excuse, and notes the excuses of the others.
func (h *judging) unexcusedGates() []gate {
	return slices.DeleteFunc(slices.Clone(h.gates), func(g gate) bool { return h.noteExcuse(g) || g.Exit.Code == 0 && !g.Exit.TimedOut })
}

// noteExcuse records the gate's excuse, and reports whether it has one.
func (h *judging) noteExcuse(g gate) bool {
	name, reason := h.excuseOf(g)
	if name != "" {
		h.applied(name)
		h.notef("%s, which is no finding: %s", exited(g.Exit), reason)
		addOnce(&h.outcome.Excuses, g.step.Name+" did not succeed, but "+reason)
	}
	return name != ""
}

// noteReruns notes the excuses for which gates were run again.
func (h *judging) noteReruns() {
	for rerun := range h.of(trace.Rerun) {
		g, found := h.lastRunOf(rerun.Program, rerun.Seq)
		if found {
			h.noteExcuse(g)
		}
	}
}

// Excuser returns what a trial of the plan asks when a gate has failed: whether, by the trace so far, that is excused,
// and whether the gate has sent no write, so that it can be run again.
func Excuser(p *plan.Plan) func(events []trace.Event, name string) (isExcused, onlyWaited bool) {
	return func(events []trace.Event, name string) (bool, bool) {
		h := read(p.Scaled(), events)
		g, found := h.lastRunOf(name, math.MaxInt64)
		if !found {
			return false, false
		}
		excuse, _ := h.excuseOf(g)
		return excuse != "", !slices.ContainsFunc(events, func(e trace.Event) bool {
			return e.Type == trace.Request && e.Program == name && !e.Reads() && !object.IsRoutine(e.Object.Resource)
		})
	}
}
