package trial

import (
	"maps"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// Waits that a correct program cannot avoid.
const (
	// collectorPeriod is how often the garbage collector reads discovery.
	collectorPeriod = 30 * time.Second
	// namespaceGrace is how long the namespace controller leaves a deleted namespace alone.
	namespaceGrace = 5 * time.Second
)

// progress is what the trial reads from its own trace, to decide what to wait for.
type progress struct {
	world *world.World
	// changed is signalled when something has happened that may end the trial.
	changed chan struct{}
	// disturbed is closed when a fault first gets in an operator's way.
	disturbed chan struct{}
	disturb   func()

	mutex             sync.Mutex
	checks            map[string]finish.Check
	leases            *trace.Leases
	pods              *finish.Pods
	lingering         Lingering
	ready, stepFailed bool
	// newCRD says that one became served after the setup, and deletion that a custom resource was deleted.
	newCRD, deletion, namespaceDeleted bool
}

func newProgress(w *world.World, lingering Lingering) *progress {
	p := &progress{
		world: w, changed: make(chan struct{}, 1), disturbed: make(chan struct{}),
		checks: map[string]finish.Check{}, leases: trace.NewLeases(), pods: finish.NewPods(), lingering: lingering,
	}
	p.disturb = sync.OnceFunc(func() { close(p.disturbed) })
	w.Trace.Listen(p.observe)
	w.Mirror.Listen(nil, p.observeChange)
	return p
}

func (p *progress) wake() { world.Wake(p.changed) }

func (p *progress) observeChange(update object.Update) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if object.Text(update.New, "status", "phase") == "Terminating" {
		p.namespaceDeleted = true
	}
	if p.ready && update.ID.Resource == object.CRDs.Key() && !object.Is(update.Old, "Established") {
		p.newCRD = true
	}
	if update.New == nil && p.world.Mirror.Get(object.CRDs.ID("", update.ID.Resource)) != nil {
		p.deletion = true
	}
}

func (p *progress) observe(event trace.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.leases.Observe(event)
	if p.pods.Observe(event) {
		p.wake()
	}
	if p.lingering != nil {
		p.lingering.Observe(event)
	}
	switch event.Type {
	case trace.Ready:
		p.ready = true
	case trace.Check:
		p.checks[event.Check] = finish.Check{Found: event.Message, Since: event.At}
		p.wake()
	case trace.StepEnd:
		p.stepFailed = p.stepFailed || event.Failed
	case trace.Conditions:
		p.wake()
	case trace.Miss, trace.FaultFired:
		// Nearly every program reads discovery, and gets on whatever that lacks.
		inDiscovery := event.Path != "" && event.Object.Resource == ""
		if p.world.Roles().IsOperator(event.Program) && !inDiscovery {
			p.disturb()
		}
	default:
	}
}

func (p *progress) fill(s *finish.Snapshot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s.Checks = maps.Clone(p.checks)
	s.Lingering = p.lingering != nil && p.lingering.Any()
	s.Unavoidable = p.leases.Allowance()
	p.pods.Fill(s)
	if p.newCRD && p.deletion && p.world.Plan.CollectsGarbage() {
		s.Unavoidable += collectorPeriod
	}
	if p.namespaceDeleted {
		s.Unavoidable += namespaceGrace
	}
}

func (p *progress) leaseAllowance() time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.leases.Allowance()
}

func (p *progress) heldSince(workload object.ID, name string) time.Duration {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.pods.HeldSince(workload, name)
}

func (p *progress) hasFailedStep() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.stepFailed
}
