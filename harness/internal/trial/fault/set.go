package fault

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/kubelet"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// Set is all the faults of a trial, and the parts of it that they act on.
type Set struct {
	World    *world.World
	Board    *trigger.Board
	Applier  *apply.Applier
	Router   *route.Router
	Kubelet  *kubelet.Kubelet
	Programs map[string]*program.Program
	// Manifests may be added to, until the setup is applied.
	Manifests manifest.Set
	// RunStep runs the step at a path of the plan, which is no gate.
	RunStep func(ctx context.Context, path string, step scenario.Step) (ok bool, err error)

	faults []*fault

	watchMutex sync.Mutex
	watches    map[*proxy.Request]bool
}

func pathOf(number int) string { return plan.Index("faults", number-1) }

// Prepare makes the plan's faults. It comes before the setup, which some of them shape.
func (s *Set) Prepare() error {
	s.watches = map[*proxy.Request]bool{}
	for i, spec := range s.World.Plan.Faults {
		f := &fault{
			Set: s, spec: spec, number: i + 1, told: map[string]bool{}, release: func() {},
			spent: make(chan struct{}), begun: make(chan struct{}), over: make(chan struct{}),
		}
		var fromErr, untilErr, err error
		f.from, fromErr = s.Board.Add(spec.From, true)
		f.until, untilErr = s.Board.Add(spec.Until, true)
		f.effect, err = effects[spec.Kind()](f)
		if err := errors.Join(fromErr, untilErr, err); err != nil {
			return err
		}
		s.faults = append(s.faults, f)
	}
	return nil
}

// Start begins the faults that are on before any program runs, and has those with a from wait for it.
func (s *Set) Start(ctx context.Context) error {
	for _, f := range s.faults {
		if f.from == nil && !f.needsPrograms {
			if err := f.begin(ctx); err != nil {
				return err
			}
		}
	}
	for _, f := range s.faults {
		if f.from != nil {
			f.from.Arm()
		}
		if f.from != nil || !f.needsPrograms {
			s.World.Go(f.run)
		}
	}
	return nil
}

// StartOnPrograms begins the faults without a from that act on what runs. Those aimed at a gate wait for it.
func (s *Set) StartOnPrograms(ctx context.Context) error {
	for _, f := range s.faults {
		if f.from != nil || !f.needsPrograms {
			continue
		}
		released := make(chan struct{})
		f.release = sync.OnceFunc(func() { close(released) })
		s.World.Go(f.run)
		select {
		case <-released:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

// Intercept passes a request through every fault, the plan's first outermost.
func (s *Set) Intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	if r.Verb == "watch" {
		s.setWatching(r, true)
		context.AfterFunc(r.Context(), func() { s.setWatching(r, false) })
	}
	for _, f := range slices.Backward(s.faults) {
		if in, ok := f.effect.(interceptor); ok {
			inner := next
			next = func(r *proxy.Request) (*proxy.Response, error) { return in.intercept(r, inner) }
		}
	}
	return next(r)
}

func (s *Set) setWatching(r *proxy.Request, open bool) {
	s.watchMutex.Lock()
	defer s.watchMutex.Unlock()
	if s.watches[r] = true; !open {
		delete(s.watches, r)
	}
}

func (s *Set) openWatches() []*proxy.Request {
	s.watchMutex.Lock()
	defer s.watchMutex.Unlock()
	return slices.Collect(maps.Keys(s.watches))
}

// Status sums up the faults, for deciding when the trial is over.
type Status struct {
	// Busy says that a fault is on and will end, or is certain to begin.
	Busy bool
	// Lasting says that a fault is on for good, and Unfired that no program has run into such a one.
	Lasting, Unfired bool
	// LastChange is when a fault last ended or was first run into.
	LastChange time.Time
	// Length is for how long programs were held up by the faults that have ended.
	Length time.Duration
}

// Status returns the status now.
func (s *Set) Status() Status {
	var status Status
	for _, f := range s.faults {
		f.mutex.Lock()
		switch {
		case f.phase == waiting:
			status.Busy = status.Busy || f.from != nil && f.from.Certain()
		case f.phase == stalled:
		case f.phase == beginning:
			status.Busy = true
		case f.phase == active && f.spec.Lasting() && !isClosed(f.over):
			status.Lasting, status.Unfired = true, status.Unfired || f.firstMiss.IsZero()
		case f.phase == active:
			status.Busy = status.Busy || f.until != nil || f.spec.Times.IsZero() || isClosed(f.spent)
		case !f.firstMiss.IsZero():
			status.Length += max(0, f.endedAt.Sub(f.firstMiss))
		}
		status.LastChange = slices.MaxFunc([]time.Time{status.LastChange, f.firstMiss, f.endedAt}, time.Time.Compare)
		f.mutex.Unlock()
	}
	return status
}

// Hurry is called when no operator or gate is left. It ends the faults that wait for one of them to do something.
func (s *Set) Hurry() {
	for _, f := range s.faults {
		if f.until != nil && !f.counts(scenario.ControllerManager) && (!f.spec.Until.Missed.IsZero() || f.spec.Until.Log != "") {
			f.until.Fire()
		}
	}
}
