package judge

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

var exitExcuses = []excuse{
	// The plan sent it a signal in the last 30 s, or SIGHUP in the last second.
	{"killed", atExit(killedBy), wasStopped},
	// Its pod was deleted, and it exited within the grace period.
	{"pod-ended", atExit(func(exit *trace.Event) string { return exit.Message }), wasStopped},
	// One of its mounts changed in the last 90 s, and it did not panic. Or in that time it wrote an object that its pod needs, and exited 0.
	{"mount-changed", mountChanges, didNotPanic},
	// It ran into a fault, had not renewed its Lease for half the Lease's length or for 10 s, and exited while the fault was felt or
	// within 30 s more.
	{"lost-lease", leaseThreats, missedItsRenewals},
	// It ran into a fault, and exited while that was felt or within a minute more. One of its last three messages names the cause, or
	// any does if it waited for a minute.
	{"said-why", ownHits, saidWhy},
	// Its token or the cluster's CA was replaced, or stopped working, in the last 90 s. It had started before that, and did not panic.
	{"new-credentials", rotations, didNotPanic},
	// It ran into a fault, and the kubelet gave up on a probe while that was felt.
	{"probed-under-fault", probedHits, wasProbed},
	// It runs in a pod, and in the last 30 s another workload was not up or an object was missing. Its last messages name that thing
	// or a failed connection, and it recovered.
	{"dependency-away", absentDependencies, namedDependency},
}

// atExit is for what the launcher knew, which has kept its own window: that the plan's signal ended the program, or
// that its pod was deleted.
func atExit(reasonOf func(exit *trace.Event) string) func(*evidence, gate) []cause {
	return func(_ *evidence, g gate) []cause {
		if reasonOf(g.Exit) == "" {
			return nil
		}
		return []cause{{from: g.Start.At, until: g.Exit.At, reason: reasonOf(g.Exit)}}
	}
}

func killedBy(exit *trace.Event) string {
	if exit.Fault == 0 {
		return ""
	}
	return "the plan killed it"
}

func wasStopped(_ *evidence, g gate, _ cause) bool { return g.Exit.Fault != 0 || g.Exit.Message != "" }

// didNotPanic is the evidence for an exit that needs no words.
func didNotPanic(h *evidence, g gate, _ cause) bool { return h.panicOf(g.Run) == "" }

// toNoticeFile is how long a program may take to notice a changed file. Some look only once a minute.
const toNoticeFile = 90 * time.Second

func mountChanges(h *evidence, g gate) []cause {
	name := g.Start.Program
	since := g.Start.Seq
	// On a real node a pod's start is seen late, and its mounts change late, so what changed during the run before counts too.
	if h.Plan.IsOnRealNode(name) {
		since = 0
		for _, earlier := range h.Runs {
			if earlier.Start.Program == name && earlier.Start.Seq < g.Start.Seq {
				since = earlier.Start.Seq
			}
		}
	}
	var causes []cause
	for _, e := range slices.Backward(h.between(since, g.Exit.Seq)) {
		if e.Type == trace.Mount && g.IsOwn(&e) {
			causes = append(causes, h.after(&e, toNoticeFile, fmt.Sprintf("its mounted %s (%s)", e.Message, e.Object)))
		}
		// A restart gets it the new content sooner than the kubelet would.
		if e.Type == trace.Commit && g.IsOwn(&e) && g.Exit.Code == 0 && h.podNeeds(name, e.Object) {
			causes = append(causes, h.after(&e, toNoticeFile, fmt.Sprintf("it had written %s, which its pod reads at the start", e.Object)))
		}
	}
	return causes
}

func (h *evidence) podNeeds(program string, id object.ID) bool {
	return slices.ContainsFunc(h.events, func(e trace.Event) bool {
		isSource := e.Type == trace.Uses && (e.Verb == trace.UseRequired || e.Verb == trace.UseOptional)
		return isSource && e.Object == id && plan.WorkloadOf(e.Program) == plan.WorkloadOf(program)
	})
}

// rotations are causes because a restart is a sound way to read a new token or CA, when the file changes or when the
// old one stops working.
func rotations(h *evidence, g gate) []cause {
	var causes []cause
	for _, f := range h.Faults {
		if !f.Traits.RenewsCredentials || !h.isAimedAt(f, g.Start.Program) || f.Begin.Seq < g.Start.Seq {
			continue
		}
		for _, e := range append(f.HitsBy(g.Start.Program, g.Exit.Seq), f.Begin, cmp.Or(f.End, f.Begin)) {
			causes = append(causes, h.after(e, toNoticeFile, fmt.Sprintf("it had started before the fault %q, and so had the old credentials", f.Spec)))
		}
	}
	return causes
}

// toShutDown is how long a program that has decided to exit may take over that.
const toShutDown = 30 * time.Second

func leaseThreats(h *evidence, g gate) []cause {
	return h.eachHit(g.Run, toShutDown, "it lost its lease to the fault %q")
}

// longestRenewal is client-go's usual deadline for renewing a Lease. No leader gives up before that, or half of its Lease.
const longestRenewal = 10 * time.Second

// missedItsRenewals looks for a gap in the run's renewals that lasted until it exited, or until its last write of the
// Lease, with which a leader that steps down releases that.
func missedItsRenewals(h *evidence, g gate, c cause) bool {
	var renewals []trace.Event
	for _, e := range h.between(g.Start.Seq, g.Exit.Seq) {
		if e.Succeeded() && !e.Reads() && g.IsOwn(&e) && e.Object.Resource == object.Leases.Key() {
			renewals = append(renewals, e)
		}
	}
	end := g.Exit.At
	for _, renewal := range slices.Backward(renewals[max(0, len(renewals)-2):]) {
		deadline := min(cmp.Or(h.Leases.Length(renewal.Object)/2, longestRenewal), longestRenewal)
		if end-renewal.At >= deadline && end >= c.from {
			return true
		}
		end = renewal.At
	}
	return false
}

// longWait is less than the limits that libraries put on their own start, such as two minutes for a cache to fill.
const longWait = time.Minute

func ownHits(h *evidence, g gate) []cause {
	return h.eachHit(g.Run, longWait, "it ran into the fault %q and said so")
}

// reasonLines is how many messages before an exit can be taken as its reason.
const reasonLines = 3

func lastMessages(exit *trace.Event) []mention.Message {
	said := mention.Lines(exit.Output)
	return said[max(0, len(said)-reasonLines):]
}

// saidWhy is evidence because leaving it to the restart to try again is a sound way to wait. A program that has waited
// for long may have said earlier what it lacks, and in the end only that its time is up.
func saidWhy(h *evidence, g gate, c cause) bool {
	said := lastMessages(g.Exit)
	if g.Exit.At-max(c.from, g.Start.At) >= longWait {
		said = append(h.saidBetween(only(g.Start.Program), g.Start.Seq, g.Exit.Seq), said...)
	}
	subjects := subjectsOf(c.fault, g.Exit.Seq)
	return isExplainedBy(c.fault, said, subjects) || slices.ContainsFunc(said, func(m mention.Message) bool {
		return c.fault.Spec.Mentions == "" && m.Names(subjects...) && repeatsRefusal(h, g, c, m)
	})
}

// repeatsRefusal reports whether the message has the server's refusal of a request that the fault hit. That is the cause,
// however it is worded: a create that was held until its object had come is told that this exists.
func repeatsRefusal(h *evidence, g gate, c cause, m mention.Message) bool {
	hits := c.fault.HitsBy(g.Start.Program, g.Exit.Seq)
	return slices.ContainsFunc(h.between(g.Start.Seq, g.Exit.Seq), func(reply trace.Event) bool {
		isRepeated := reply.Type == trace.Response && reply.Code >= http.StatusBadRequest && reply.Message != "" && strings.Contains(m.Text, reply.Message)
		return isRepeated && slices.ContainsFunc(hits, func(hit *trace.Event) bool { return hit.Request == reply.Request })
	})
}

// toProbe is the time for a probe that was sent under a fault to be answered.
const toProbe = time.Second

// probedHits are causes because a restart is what a liveness probe is for.
func probedHits(h *evidence, g gate) []cause {
	return h.eachHit(g.Run, toProbe, "its "+strings.ToLower(g.Exit.Probe)+" failed under the fault %q")
}

func wasProbed(_ *evidence, g gate, _ cause) bool { return g.Exit.Probe != "" }
