package history

import (
	"maps"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Run is a program from one start to its exit, which is nil while it runs.
type Run struct {
	Start, Exit *trace.Event
	// Condemned is the probe's failure for which the kubelet stopped it, if any.
	Condemned *trace.Event
	// crashedAfter is how long the run before it had lasted, if that was a container's and crashed.
	crashedAfter time.Duration
}

// IsOwn reports whether the event is of the same program, in the same pod.
func (r Run) IsOwn(e *trace.Event) bool { return e.Program == r.Start.Program && e.Pod == r.Start.Pod }

// probe is one probe of one container.
type probe struct{ program, pod, name string }

func (h *History) observeRun(e *trace.Event) {
	switch e.Type {
	case trace.Start:
		started := Run{Start: e}
		last := h.lastRun(e)
		if e.Pod != "" && last.Exit != nil && last.Exit.Code != 0 && last.Exit.Fault == 0 && last.Exit.Message == "" {
			started.crashedAfter = last.Exit.At - last.Start.At
		}
		h.Runs = append(h.Runs, started)
	case trace.Exit:
		h.lastRun(e).Exit = e
		maps.DeleteFunc(h.probing, func(key probe, _ *trace.Event) bool { return key.program == e.Program && key.pod == e.Pod })
	case trace.Probe:
		key := probe{e.Program, e.Pod, e.Probe}
		delete(h.probing, key)
		if e.Failed {
			h.probing[key] = e
			h.longestProbe = max(h.longestProbe, e.Limit)
		}
		if e.Final {
			h.lastRun(e).Condemned = e
		}
	default:
	}
}

// lastRun returns the latest run of the event's program and pod, or else one that is part of nothing.
func (h *History) lastRun(e *trace.Event) *Run {
	for i, r := range slices.Backward(h.Runs) {
		if r.IsOwn(e) {
			return &h.Runs[i]
		}
	}
	return &Run{}
}

// IsRunning reports whether the program ran at a Seq, in any pod.
func (h *History) IsRunning(program string, seq int64) bool {
	return slices.ContainsFunc(h.Runs, func(r Run) bool {
		return r.Start.Program == program && r.Start.Seq < seq && (r.Exit == nil || r.Exit.Seq > seq)
	})
}

// longestProof limits how long a container that has crashed must stay up.
const longestProof = 10 * time.Second

// ProvenAt returns when each container that has crashed will have stayed up for twice as long as it did before.
func (h *History) ProvenAt() time.Duration {
	var latest time.Duration
	for _, r := range h.Runs {
		if r.Exit == nil && r.crashedAfter > 0 {
			latest = max(latest, r.Start.At+min(2*r.crashedAfter, longestProof))
		}
	}
	return latest
}

// A Job waits firstJobPause after a failure, and twice as long after each further one. It is given jobRetries.
const (
	firstJobPause = 10 * time.Second
	jobRetries    = 3
)

// Unavoidable returns the waits that the trace shows even a correct program to have: for a Lease, and for a Job's back-off.
func (h *History) Unavoidable() time.Duration {
	failures := 0
	for _, r := range h.Runs {
		join := h.Joins[r.Start.Program]
		if r.Exit != nil && r.Exit.Code != 0 && join != nil && manifest.IsJob(join.Object) {
			failures++
		}
	}
	return h.Leases.Allowance() + firstJobPause*(1<<min(failures, jobRetries)-1)
}
