package judge

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// trialTimeout says that the trial reached its own `timeout`.
const trialTimeout = "trial-timeout"

// doubtTrial adds why a trial without findings proves nothing. It reports whether a fault failed to fire.
func (h *judging) doubtTrial() (unfired bool) {
	if h.end().TimedOut {
		h.doubt(trialTimeout, fmt.Sprintf("the trial reached its timeout of %s; raise timeout, or shorten what it waits for", h.Plan.Timeout))
	}
	for _, f := range h.Faults {
		rule, reason := h.whyUnfired(f)
		if rule != "" {
			h.doubt(rule, reason)
			unfired = true
		}
	}
	return unfired
}

func (h *evidence) whyUnfired(f *history.Fault) (rule, reason string) {
	// A rewind is carried out when it kills its program, but proves nothing unless that is then shown something old.
	hits := slices.DeleteFunc(slices.Clone(f.Hits), func(hit *trace.Event) bool { return f.Traits.Missed && hit.Type != trace.Miss })
	switch {
	case slices.ContainsFunc(hits, h.concernsPrograms):
		return "", ""
	case len(hits) > 0:
		return "unwatched-pod", fmt.Sprintf("the fault %q only held up %s, in which nothing runs and which no program or check looks at", f.Spec, hits[0].Through[0])
	case f.Begin == nil:
		return "never-began", fmt.Sprintf("the fault %q never began; check its from", f.Spec)
	case !f.Traits.Missed:
		return "not-carried-out", fmt.Sprintf("the fault %q could not be carried out", f.Spec)
	}
	return "never-missed", fmt.Sprintf("no program ran into the fault %q; check that it names something that a program uses while it is on", f.Spec)
}

// concernsPrograms is false for a hit that held up a pod which is only an object, if nobody can have noticed that.
func (h *evidence) concernsPrograms(hit *trace.Event) bool {
	if len(hit.Through) == 0 || h.isInWorkload(hit) || h.Roles.OnlySystem() || !h.Plan.Can(capability.StandInKubelet) {
		return true
	}
	shows := func(looked object.ID) bool {
		isEndpoints := strings.HasPrefix(looked.Resource, "endpoint") && (looked.Namespace == "" || looked.Namespace == hit.Through[0].Namespace)
		return isEndpoints || slices.ContainsFunc(hit.Through, looked.Covers)
	}
	checked := false
	h.Plan.EachCheck(func(_ string, check *scenario.Check) { checked = checked || shows(objectsOf(*check)) })
	return checked || h.first(trace.Request, func(e *trace.Event) bool { return e.Reads() && h.Roles.Counts(e.Program, "") && shows(e.Object) }) != nil
}

// IsInDoubt reports whether a doubt is among the rules that applied to a trial, other than that a fault never fired.
func IsInDoubt(rules []string) bool {
	return slices.Contains(rules, trialTimeout) || slices.ContainsFunc(doubts, func(d doubt) bool { return slices.Contains(rules, d.name) })
}

// Unfired names the doubts that say that a fault never fired.
var Unfired = []string{
	// A fault's `from` never came.
	"never-began",
	// No program ran into a fault.
	"never-missed",
	// A fault such as `kill` could not be carried out.
	"not-carried-out",
	// A fault only held up a pod in which nothing runs, and no program or check looked at that pod.
	"unwatched-pod",
}
