package trial

import (
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/record/history"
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

	// history has one reader and one writer at a time.
	mutex   sync.Mutex
	history *history.History
	// kept holds the events without the programs' output, if a gate may have to be judged on the way.
	kept              []trace.Event
	keeps             bool
	ready, stepFailed bool
	// newCRD says that one became served after the setup, and deletion that a custom resource was deleted.
	newCRD, deletion, namespaceDeleted bool
}

func newProgress(w *world.World, header trace.Event, keeps bool) *progress {
	p := &progress{world: w, changed: make(chan struct{}, 1), disturbed: make(chan struct{}), history: history.New(w.Plan), keeps: keeps}
	p.observe(header)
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
	if event.Type != trace.Log {
		p.take(event)
	}
}

func (p *progress) take(event trace.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	wasPending := p.history.Pending()
	p.history.Observe(&event)
	if p.keeps {
		p.kept = append(p.kept, event)
	}
	if wasPending != p.history.Pending() {
		p.wake()
	}
	switch event.Type {
	case trace.Ready:
		p.ready = true
	case trace.Check, trace.Conditions, trace.Workload, trace.Start, trace.Exit, trace.FaultEnd:
		p.wake()
	case trace.StepEnd:
		p.stepFailed = p.stepFailed || event.Failed
	case trace.Miss, trace.FaultFired:
		// Nearly every program reads discovery, and gets on whatever that lacks.
		inDiscovery := event.Path != "" && event.Object.Resource == ""
		if p.world.Roles().IsOperator(event.Program) && !inDiscovery {
			p.disturb()
		}
		p.wake()
	default:
	}
}

func (p *progress) fill(s *finish.Snapshot) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	s.Read(p.history)
	if p.newCRD && p.deletion && p.world.Plan.CollectsGarbage() {
		s.Unavoidable += collectorPeriod
	}
	if p.namespaceDeleted {
		s.Unavoidable += namespaceGrace
	}
	if p.namespaceDeleted && s.RestAfter > 0 {
		s.RestAfter = max(s.RestAfter, namespaceGrace+time.Second)
	}
}

// ask returns what a function reads in the history so far.
func ask[T any](p *progress, read func(*history.History) T) T {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return read(p.history)
}

func (p *progress) events() []trace.Event {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return slices.Clip(p.kept)
}

func (p *progress) hasFailedStep() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.stepFailed
}
