package finish

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// Pods follows a trace to learn how the workloads stand, and what their pods may have to wait for.
type Pods struct {
	workloads map[object.ID]Check
	// holds has the misses of the faults that are on, which keep a pod from getting on.
	holds []trace.Event
	// jobs holds the programs that run in a Job, and failures how often one of those has failed.
	jobs     map[string]bool
	failures int
	runs     map[instance]*runs
	retries  retries
}

type instance struct{ program, pod string }

// runs is when a container last started, and how long it had run before it last crashed.
type runs struct{ started, crashedAfter time.Duration }

// NewPods returns one that has seen nothing.
func NewPods() *Pods {
	return &Pods{workloads: map[object.ID]Check{}, jobs: map[string]bool{}, runs: map[instance]*runs{}, retries: retries{}}
}

// Observe takes the next event, and reports whether that may change a decision.
func (p *Pods) Observe(e trace.Event) bool {
	key := instance{e.Program, e.Pod}
	switch {
	case e.Type == trace.Workload:
		p.workloads[e.Object] = Check{Found: map[bool]string{true: e.Message}[e.Failed], Since: e.At}
	case e.Type == trace.Join:
		p.jobs[e.Program] = manifest.IsJob(e.Object)
	case e.Type == trace.FaultEnd:
		p.holds = slices.DeleteFunc(p.holds, func(hold trace.Event) bool { return hold.Fault == e.Fault })
	// What is missing from a list or from discovery seldom keeps a program from starting.
	case e.Type == trace.FaultFired, e.Type == trace.Miss && (e.ByName || e.Held || len(e.Through) > 0):
		isSame := func(hold trace.Event) bool { return hold.Program == e.Program && slices.Equal(hold.Through, e.Through) }
		if len(p.workloads) == 0 || slices.ContainsFunc(p.holds, isSame) {
			return false
		}
		p.holds = append(p.holds, e)
	case e.Type == trace.Response && e.Pod != "":
		return p.retries.observe(e)
	case e.Type == trace.Start && e.Pod != "":
		p.runs[key] = cmp.Or(p.runs[key], &runs{})
		p.runs[key].started = e.At
	case e.Type == trace.Exit && p.runs[key] != nil:
		p.exited(e, p.runs[key])
	default:
		return false
	}
	return true
}

func (p *Pods) exited(exit trace.Event, r *runs) {
	r.crashedAfter = 0
	if exit.Fault == 0 && exit.Message == "" && exit.Code != 0 {
		r.crashedAfter = exit.At - r.started
	}
	r.started = 0
	if p.jobs[exit.Program] && exit.Code != 0 {
		p.failures++
	}
}

// HeldSince returns since when a fault that is still on has held the workload back, or 0.
func (p *Pods) HeldSince(workload object.ID, name string) time.Duration {
	for _, hold := range p.holds {
		if slices.Contains(hold.Through, workload) || plan.WorkloadOf(hold.Program) == name {
			return hold.At
		}
	}
	return 0
}

const (
	// A Job waits firstJobPause after a failure, and twice as long after each further one. It is given jobRetries.
	firstJobPause = 10 * time.Second
	jobRetries    = 3
	// longestProof limits how long a container that has crashed must stay up.
	longestProof = 10 * time.Second
)

// Fill adds to the snapshot.
func (p *Pods) Fill(s *Snapshot) {
	s.RetryUntil = p.retries.until()
	s.Workloads = maps.Clone(p.workloads)
	s.Unavoidable += firstJobPause * (1<<min(p.failures, jobRetries) - 1)
	for _, r := range p.runs {
		if r.started > 0 && r.crashedAfter > 0 {
			s.ProvenAt = max(s.ProvenAt, r.started+min(2*r.crashedAfter, longestProof))
		}
	}
}
