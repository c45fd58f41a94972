package fault

import (
	"context"
	"slices"
	"strconv"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// replicas follows the pods of the program that a fault names.
type replicas struct {
	mutex sync.Mutex
	// started holds the pods in the order of their first start, and running how many of its containers run in each.
	started []string
	running map[string]int
	// leader is the pod that has last written a Lease, unless it has exited since.
	leader  string
	changed chan struct{}
}

// inReplica lets a kind of fault take the key replica.
func inReplica(newEffect func(*fault) (effect, error)) func(*fault) (effect, error) {
	return func(f *fault) (effect, error) {
		if f.spec.Replica != "" {
			f.followReplicas()
		}
		return newEffect(f)
	}
}

func (f *fault) followReplicas() {
	f.traits.OnRunning = true // there is no pod to pick before that
	r := &replicas{running: map[string]int{}, changed: make(chan struct{}, 1)}
	f.replicas = r
	f.World.Trace.Listen(func(e trace.Event) {
		if e.Pod != "" && f.counts(e.Program) {
			r.observe(e)
		}
	})
}

func (r *replicas) observe(e trace.Event) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	switch {
	case e.Type == trace.Start:
		if !slices.Contains(r.started, e.Pod) {
			r.started = append(r.started, e.Pod)
		}
		r.running[e.Pod]++
	case e.Type == trace.Exit:
		r.running[e.Pod]--
		if r.leader == e.Pod {
			r.leader = ""
		}
	case e.Wrote() && e.Object.Resource == object.Leases.Key():
		r.leader = e.Pod
	default:
		return
	}
	world.Wake(r.changed)
}

// pick returns the pod that is meant, or "" if that does not run now. With no key it is the leader, or else the first.
func (r *replicas) pick(key string) string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if key == "leader" || key == "" && r.leader != "" {
		return r.leader
	}
	number, _ := strconv.Atoi(key) // it has been validated
	running := slices.DeleteFunc(slices.Clone(r.started), func(pod string) bool { return r.running[pod] == 0 })
	if number >= len(running) {
		return ""
	}
	return running[number]
}

// pickReplica returns once the fault has its pod.
func (f *fault) pickReplica(ctx context.Context) error {
	for {
		f.pod = f.replicas.pick(f.spec.Replica)
		if f.pod != "" {
			f.record(trace.Event{Type: trace.FaultStep, Message: "the fault is in the pod " + f.pod + " alone"})
			return nil
		}
		select {
		case <-f.replicas.changed:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}
