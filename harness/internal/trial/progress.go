package trial

import (
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/judge"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// progress is what the trial reads from its own trace to decide when it is over.
type progress struct {
	mutex        sync.Mutex
	expectations map[string]expectation
	lingering    *judge.Lingering

	// By program: whether it has written a Lease, and whether it was stopped or cut off since.
	leaders, interrupted               map[string]bool
	ready                              bool
	newCRD, deletion, namespaceDeleted bool
}

type expectation struct {
	found string
	since time.Time
}

func newProgress(w *world.World) *progress {
	p := &progress{
		expectations: map[string]expectation{}, lingering: judge.NewLingering(w.Plan),
		leaders: map[string]bool{}, interrupted: map[string]bool{},
	}
	w.Trace.Listen(p.observe)
	w.Mirror.Listen(nil, func(update object.Update) {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.namespaceDeleted = p.namespaceDeleted || object.Text(update.New, "status", "phase") == "Terminating"
		p.newCRD = p.newCRD || update.ID.Resource == object.CRDs.Key() && !object.Is(update.Old, "Established") && p.ready
		p.deletion = p.deletion || update.New == nil && w.Mirror.Get(object.CRDs.ID("", update.ID.Resource)) != nil
	})
	return p
}

func (p *progress) observe(event trace.Event) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.lingering.Observe(event)
	switch {
	case event.Type == trace.Ready:
		p.ready = true
	case event.Type == trace.Check:
		p.expectations[event.Check] = expectation{event.Message, time.Now()}
	case event.Wrote() && event.Object.Resource == object.Leases.Key():
		p.leaders[event.Program] = true
	case event.Type == trace.Exit, event.Type == trace.FaultBegin:
		p.interrupted[event.Program] = true
	}
}

func (p *progress) leaseLost() bool {
	for program := range p.leaders {
		if p.interrupted[program] {
			return true
		}
	}
	return false
}

// leaseWait is a leader's lease and a retry period, at the usual settings.
const leaseWait = 17 * time.Second

// waitsForLease is leaseLost for those who do not hold the mutex.
func (p *progress) waitsForLease() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.leaseLost()
}
