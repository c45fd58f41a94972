package judge

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// gateExcuse is a reason why a gate that did not succeed did nothing wrong. These apply only to faults that explore
// chose, since nobody promised that the gate would get through those.
type gateExcuse struct {
	name, reason string
	applies      func(*history, gate, *faultHistory) bool
}

var gateExcuses = []gateExcuse{
	{"gate-held", "its own request was being held", isHeld},
	{"still-waiting", "it was still waiting, and said for what", isStillWaiting},
	{"own-write-failed", "its own write failed, and it said so", ownWriteFailed},
	{"cut-off", "it was cut off from the API server, and said so", wasCutOff},
	{"out-of-patience", "the fault outlasted its patience, and it named the cause", ranOutOfPatience},
	{"operator-away", "it waited for an operator that the fault kept from working for longer", waitedForAbsentOperator},
}

// excuseOf returns the gate's excuse, or nil.
func (h *history) excuseOf(g gate) *gateExcuse {
	if !h.explored || g.exit.Code == 0 {
		return nil
	}
	for _, f := range h.faults {
		for i, excuse := range gateExcuses {
			if f.firedBefore(g.exit.Seq) && excuse.applies(h, g, f) {
				return &gateExcuses[i]
			}
		}
	}
	return nil
}

func isHeld(_ *history, g gate, f *faultHistory) bool {
	held := slices.ContainsFunc(f.hitsBy(g.step.Name, g.exit.Seq), func(hit *trace.Event) bool { return hit.Held })
	return held && g.exit.TimedOut && f.endSeq() > g.exit.Seq
}

func isStillWaiting(h *history, g gate, f *faultHistory) bool {
	return g.exit.TimedOut && f.spec.Lasting() && h.namedBy(g, f)
}

func ownWriteFailed(h *history, g gate, f *faultHistory) bool {
	failsRequests := faultkind.Of(f.spec.Kind()).Ends == faultkind.AfterRequest
	return failsRequests && !g.exit.TimedOut && !f.spec.Lasting() && f.hits[0].Program == g.step.Name && h.namedBy(g, f)
}

func wasCutOff(h *history, g gate, f *faultHistory) bool {
	cutsOff := f.spec.Outage != "" || h.killsServer(f)
	return cutsOff && !g.exit.TimedOut && len(f.hitsBy(g.step.Name, g.exit.Seq)) > 0 && h.namedBy(g, f)
}

func ranOutOfPatience(h *history, g gate, f *faultHistory) bool {
	if g.exit.TimedOut || f.spec.Lasting() {
		return false
	}
	// A back-off may take as long again as the fault did.
	inTime := f.end == nil || h.had(f.end.At, g.exit.At) <= f.end.At-f.hits[0].At
	return inTime && h.namedBy(g, f) && h.wasPatient(g, f)
}

// waitedForAbsentOperator asks for no cause to be named, since a gate cannot see why an operator does nothing.
func waitedForAbsentOperator(h *history, g gate, f *faultHistory) bool {
	if g.exit.TimedOut || len(h.roles.With(plan.Operator)) == 0 || !h.wasWaiting(g.run) {
		return false
	}
	began := f.hits[0]
	isOver := f.endSeq() < g.exit.Seq
	switch {
	case h.killsServer(f):
		// While the server is down, the gate does see why.
		return isOver && h.had(f.end.At, g.exit.At) <= faultkind.ToReconnect
	case !h.roles.IsOperator(began.Program):
		return false
	case f.spec.Silent != "":
		return h.had(began.At, g.exit.At) <= faultkind.ToNoticeSilence(h.plan.Skips())
	case f.spec.Kill == "" && f.spec.Pause == "" && f.spec.Reject == nil:
		return false
	case f.spec.Reject == nil && h.leaseWait(g.exit.Seq) != "":
		return true
	}
	// A back-off may take as long again as the fault did.
	return f.spec.Until != nil && !f.spec.Lasting() && (!isOver || h.had(f.end.At, g.exit.At) <= f.end.At-began.At)
}

func (h *history) namedBy(g gate, f *faultHistory) bool {
	return f.explainedBy(mention.Lines(g.exit.Output), h.subjectsFor(g, f))
}

// hasExcusedGate reports whether a gate was right to fail. What it left undone is then held against nobody.
func (h *history) hasExcusedGate() bool {
	return slices.ContainsFunc(h.gates, func(g gate) bool { return h.excuseOf(g) != nil })
}

// unexcusedGates returns the gates that did not succeed and have no excuse, and notes the excuses of the others.
func (h *hearing) unexcusedGates() []gate {
	var failed []gate
	for _, g := range h.gates {
		excuse := h.excuseOf(g)
		if excuse != nil {
			h.applied(excuse.name)
			h.notef("%s, which is no finding: %s", exited(g.exit), excuse.reason)
			addOnce(&h.outcome.Excuses, g.step.Name+" did not succeed, but "+excuse.reason)
		} else if g.exit.Code != 0 || g.exit.TimedOut {
			failed = append(failed, g)
		}
	}
	return failed
}
