package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/scenario"
)

// exitExcuse is a reason why an operator's exit is to be expected.
type exitExcuse struct {
	name string
	// reason returns it in words, or "" if it does not apply.
	reason func(*history, run) string
}

var exitExcuses = []exitExcuse{
	{"killed", wasKilled},
	{"pod-ended", podEnded},
	{"mount-changed", mountChanged},
	{"lost-lease", lostLease},
	{"said-why", saidWhy},
	{"new-credentials", newCredentials},
	{"waited-in-vain", waitedInVain},
	{"probed-under-fault", probedUnderFault},
	{"dependency-away", dependencyAway},
}

// unexpectedExits finds operators that exit for no reason that the plan explains.
func unexpectedExits(h *hearing) []suspicion {
	unexplained := map[string][]run{}
	for _, r := range h.runs {
		if !h.isRestarted(r) {
			continue
		}
		excuse, why := h.whyExited(r)
		if excuse == "" {
			unexplained[r.exit.Program] = append(unexplained[r.exit.Program], r)
			continue
		}
		h.applied(excuse)
		if r.exit.Pod != "" && r.exit.Message != "" {
			continue // its pod has gone, as pods do
		}
		h.notef("%s was restarted after it exited %d, which is expected: %s", r.exit.Program, r.exit.Code, why)
	}
	var found []suspicion
	for _, operator := range slices.Sorted(maps.Keys(unexplained)) {
		runs := unexplained[operator]
		// One exit that load cannot account for is enough.
		first := runs[max(0, slices.IndexFunc(runs, func(r run) bool { return !h.gaveUpStarved(r) }))]
		message := exited(first.exit)
		heading := h.panicOf(first)
		if heading != "" {
			message = fmt.Sprintf("%s exited %d with %s", operator, first.exit.Code, quote(heading))
		}
		if len(runs) > 1 {
			message += fmt.Sprintf(" and %s more", times(len(runs)-1))
		}
		found = append(found, h.suspectExit(first, message+", and nothing in the plan explains that"))
	}
	return found
}

// isRestarted reports whether the run is an operator's and has ended, or is an init container's and has failed.
// A Job is judged only when it ends.
func (h *history) isRestarted(r run) bool {
	if r.exit == nil {
		return false
	}
	join := h.joins[r.exit.Program]
	if join == nil || h.roles.IsOperator(r.exit.Program) {
		return h.roles.IsOperator(r.exit.Program)
	}
	isJudged := slices.ContainsFunc(h.gates, func(g gate) bool { return g.exit == r.exit })
	return r.exit.Code != 0 && !isJudged && !strings.HasSuffix(join.Object.Resource, "jobs.batch")
}

func (h *history) whyExited(r run) (excuse, reason string) {
	for _, e := range exitExcuses {
		reason := e.reason(h, r)
		if reason != "" {
			return e.name, reason
		}
	}
	return "", ""
}

func wasKilled(_ *history, r run) string {
	if r.exit.Fault == 0 {
		return ""
	}
	return "the plan killed it"
}

// podEnded passes on what the launcher knew, such as that the pod was deleted.
func podEnded(_ *history, r run) string { return r.exit.Message }

// mountGrace is how long a container may take to notice a changed file. Some look only once a minute.
const mountGrace = 90 * time.Second

func mountChanged(h *history, r run) string {
	name := r.exit.Program
	since := r.start.Seq
	// A pod's start is seen late, and its mounts change late, so what changed during the run before counts too.
	if slices.ContainsFunc(h.plan.Operators, func(o scenario.Operator) bool { return o.Name == name && o.Workload != "" }) {
		since = 0
		for _, earlier := range h.runs {
			if earlier.start.Program == name && earlier.start.Seq < r.start.Seq {
				since = earlier.start.Seq
			}
		}
	}
	for _, e := range slices.Backward(h.between(since, r.exit.Seq)) {
		isRecent := r.start.Pod == "" || h.losses.Left(h.plan.Scale(mountGrace), e.At, r.exit.At) > 0
		if e.Type == trace.Mount && r.isOwn(&e) && isRecent {
			return fmt.Sprintf("its mounted %s (%s)", e.Message, e.Object)
		}
	}
	return ""
}

func lostLease(h *history, r run) string {
	name := r.exit.Program
	leads := slices.ContainsFunc(h.between(r.start.Seq, r.exit.Seq), func(e trace.Event) bool {
		return e.Program == name && e.Object.Resource == object.Leases.Key()
	})
	for _, f := range h.faultsThatHit(r) {
		cutOff := h.roles.Means(f.spec.Outage, name) || h.roles.Means(f.spec.Pause, name) || h.roles.Means(f.spec.Silent, name) || h.killsServer(f)
		hitLease := slices.ContainsFunc(f.hitsBy(name, r.exit.Seq), func(hit *trace.Event) bool { return hit.Object.Resource == object.Leases.Key() })
		if leads && (cutOff || hitLease) {
			return fmt.Sprintf("it lost its lease to the fault %q", f.spec)
		}
	}
	return ""
}

// newCredentials is an excuse because a restart is a sound way to read a new token or CA.
func newCredentials(h *history, r run) string {
	for _, f := range h.faults {
		isOwn := f.spec.RotateCA != "" || h.roles.Means(f.spec.RotateToken, r.exit.Program)
		if isOwn && f.begin != nil && f.begin.Seq > r.start.Seq && f.begin.Seq < r.exit.Seq {
			return fmt.Sprintf("it had started before the fault %q, and so had the old credentials", f.spec)
		}
	}
	return ""
}

// reasonLines is how many messages before an exit can be taken as its reason.
const reasonLines = 3

func lastMessages(exit *trace.Event) []mention.Message {
	said := mention.Lines(exit.Output)
	return said[max(0, len(said)-reasonLines):]
}

// saidWhy is an excuse because leaving it to the restart to try again is a sound way to wait.
func saidWhy(h *history, r run) string {
	said := lastMessages(r.exit)
	for _, f := range h.faultsThatHit(r) {
		if f.explainedBy(said, f.subjects(r.exit.Seq)) {
			return fmt.Sprintf("it ran into the fault %q and said so", f.spec)
		}
	}
	return ""
}

// longWait is less than the limits that libraries put on their own start, such as two minutes for a cache to fill.
const longWait = time.Minute

// waitedInVain is for a program that kept saying what it lacked, and whose last words are only that its time was up.
func waitedInVain(h *history, r run) string {
	for _, f := range h.faultsThatHit(r) {
		hits := slices.DeleteFunc(f.hitsBy(r.exit.Program, r.exit.Seq), func(hit *trace.Event) bool { return hit.Seq < r.start.Seq })
		if len(hits) == 0 || r.exit.At-hits[0].At < longWait || !f.onDuring(r.exit.Seq, r.exit.Seq) && r.exit.At-f.end.At > longWait {
			continue
		}
		if f.explainedBy(h.saidBetween(only(r.exit.Program), r.start.Seq, r.exit.Seq), f.subjects(r.exit.Seq)) {
			return fmt.Sprintf("it named the fault %q, and gave up after waiting for a minute or more", f.spec)
		}
	}
	return ""
}

func (h *history) faultsThatHit(r run) []*faultHistory {
	return slices.DeleteFunc(slices.Clone(h.faults), func(f *faultHistory) bool {
		return len(f.hitsBy(r.exit.Program, r.exit.Seq)) == 0 || !f.onDuring(r.start.Seq, r.exit.Seq)
	})
}

// WhyExited says why an operator's exit, given by its Seq, is expected, or is "".
func WhyExited(p *plan.Plan, events []trace.Event, exit int64) string {
	h := read(p, events)
	for _, r := range h.runs {
		if h.isRestarted(r) && r.exit.Seq == exit {
			_, reason := h.whyExited(r)
			return reason
		}
	}
	return ""
}

// panicOf returns the heading of the Go panic that ended the run, which says more than its stack's last line.
func (h *history) panicOf(r run) string {
	var panics mention.Panics
	for _, e := range h.between(r.start.Seq, r.exit.Seq) {
		if e.Type != trace.Log || !r.isOwn(&e) {
			continue
		}
		heading := panics.Next(e.Message)
		if strings.HasPrefix(heading, "panic: ") || strings.HasPrefix(heading, "fatal error: ") {
			return heading
		}
	}
	return ""
}
