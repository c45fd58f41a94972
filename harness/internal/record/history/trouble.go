package history

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// trouble follows what is not in order: expectations, workloads, and the comparison with the clean runs.
type trouble struct {
	// since holds when each began, and longest how long each has lasted at most. Their keys are those of a header's Usual.
	since, longest map[string]time.Duration
	// probedAt holds, by the same keys, the end of the initial delay before which no kubelet finds a workload Ready.
	probedAt map[string]time.Duration
	// ready is the end of the setup, and stepEnded that of Tardy's last step that changed the cluster.
	ready, stepEnded time.Duration
	// stepWaits says that such a step is under way, or has failed.
	stepWaits bool
}

func newTrouble() trouble {
	return trouble{since: map[string]time.Duration{}, longest: map[string]time.Duration{}, probedAt: map[string]time.Duration{}}
}

const workloadKey = "workload "

func (h *History) observeTrouble(e *trace.Event) {
	t := &h.trouble
	switch {
	case e.Type == trace.Ready:
		t.ready = e.At
	case e.Type == trace.Workload:
		t.set(workloadKey+e.Program, e)
	case e.Type == trace.Check && (strings.HasPrefix(e.Check, "expect") || e.Check == trace.SameEnd):
		t.set(e.Check, e)
	case e.Type == trace.Probe && e.Delay > 0:
		key := workloadKey + plan.WorkloadOf(e.Program)
		t.probedAt[key] = cmp.Or(t.probedAt[key], e.At+e.Delay)
	case (e.Type == trace.StepBegin || e.Type == trace.StepEnd) && h.Plan.ChangesCluster(e.Check):
		t.stepEnded = e.At
		t.stepWaits = e.Type == trace.StepBegin || e.Failed
	case e.Type == trace.Change && t.ready > 0 && !e.Heartbeat && !object.IsRoutine(e.Object.Resource):
		// Even a clean run is unlike its own end for as long as objects change.
		t.longest[trace.SameEnd] = e.At - t.ready
	}
}

func (t *trouble) set(key string, state *trace.Event) {
	since, isOn := t.since[key]
	switch {
	case state.Failed && !isOn:
		t.since[key] = state.At
	case !state.Failed && isOn:
		delete(t.since, key)
		t.longest[key] = max(t.longest[key], state.At-since)
	}
}

// HeldUpSince returns since when something has been out of order for longer than it is without a fault, or Forever.
// That time may still be to come. The programs can have nothing to do before Tardy's own steps have given them their
// work, so a check counts only from then.
func (h *History) HeldUpSince() time.Duration {
	t := &h.trouble
	earliest := Forever
	for key, since := range t.since {
		if !t.stepWaits || strings.HasPrefix(key, workloadKey) {
			earliest = min(earliest, max(since+h.Header.Usual[key], t.probedAt[key], t.stepEnded))
		}
	}
	return earliest
}

// Usual returns what a header is to say of the clean runs with those histories.
func Usual(clean ...*History) map[string]time.Duration {
	usual := map[string]time.Duration{}
	for _, h := range clean {
		for key, lasted := range h.trouble.longest {
			usual[key] = max(usual[key], lasted)
		}
		for id, conditions := range h.Conditions {
			for _, condition := range conditions {
				if h.Written[id] && mention.Condition(condition).Alarming {
					usual[h.conditionKey(id, condition)] = Forever
				}
			}
		}
	}
	return usual
}

// IsUsual reports whether a clean run ends with the same alarming condition, which is then no fault's doing.
func (h *History) IsUsual(id object.ID, condition object.Condition) bool {
	return h.Header.Usual[h.conditionKey(id, condition)] > 0
}

func (h *History) conditionKey(id object.ID, condition object.Condition) string {
	return fmt.Sprintf("%s %s=%s %s", h.Names.ID(id), condition.Type, condition.Status, condition.Reason)
}
