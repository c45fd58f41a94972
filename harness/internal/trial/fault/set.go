package fault

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/apply"
	"github.com/tardy/tardy/harness/internal/trial/finish"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/program"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
	"github.com/tardy/tardy/harness/internal/trial/world"
	"github.com/tardy/tardy/harness/scenario"
)

// Parts are those of a trial that faults act on.
type Parts struct {
	World    *world.World
	Board    *trigger.Board
	Applier  *apply.Applier
	Router   *route.Router
	Programs *program.Registry
	Kubelet  pod.Runtime
	// Manifests may be added to, until the setup is applied.
	Manifests manifest.Set
	// RunStep runs the step at a path of the plan, which is no gate.
	RunStep func(ctx context.Context, path string, step scenario.Step) (ok bool, err error)
	// OnChange is called when the Status may have changed. It must not wait.
	OnChange func()
}

// Set is all the faults of a trial.
type Set struct {
	Parts
	faults []*fault

	watchMutex sync.Mutex
	watches    map[*proxy.Request]bool
}

func pathOf(number int) string { return plan.Index("faults", number-1) }

// NewSet makes the plan's faults. It comes before the setup, which some of them shape.
func NewSet(parts Parts) (*Set, error) {
	s := &Set{Parts: parts, watches: map[*proxy.Request]bool{}}
	for i, spec := range s.World.Plan.Faults {
		f := &fault{
			Set: s, spec: spec, traits: faultkind.Of(spec.Kind()), named: plan.ProgramOf(spec), number: i + 1,
			told: map[string]bool{}, release: func() {},
			spent: make(chan struct{}), begun: make(chan struct{}), over: make(chan struct{}),
		}
		var fromErr, untilErr, err error
		f.from, fromErr = s.Board.Add(spec.From, true)
		f.until, untilErr = s.Board.Add(spec.Until, true)
		f.effect, err = effects[spec.Kind()](f)
		err = errors.Join(fromErr, untilErr, err)
		if err != nil {
			return nil, err
		}
		s.faults = append(s.faults, f)
	}
	return s, nil
}

// Start begins the faults that are on before any program runs, and has those with a from wait for it.
func (s *Set) Start(ctx context.Context) error {
	for _, f := range s.faults {
		if f.from == nil && !f.traits.OnRunning {
			err := f.begin(ctx)
			if err != nil {
				return err
			}
		}
	}
	for _, f := range s.faults {
		if f.from != nil {
			f.from.Arm()
		}
		if f.from != nil || !f.traits.OnRunning {
			s.World.Go(f.run)
		}
	}
	return nil
}

// StartOnPrograms begins the faults without a from that act on what runs. Those aimed at a gate wait for it.
func (s *Set) StartOnPrograms(ctx context.Context) error {
	for _, f := range s.faults {
		if f.from != nil || !f.traits.OnRunning {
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
		f.endOvertime(r)
		in, ok := f.effect.(interceptor)
		if ok && (f.traits.Reach != faultkind.OwnPrograms || !s.isFromTest(r)) {
			inner := next
			next = func(r *proxy.Request) (*proxy.Response, error) { return in.intercept(r, inner) }
		}
	}
	return next(r)
}

// isFromTest reports whether a request is one of the user's tests'. No fault fails, holds or delays those.
func (s *Set) isFromTest(r *proxy.Request) bool { return s.World.Roles()[r.Program] == plan.Test }

func (s *Set) setWatching(r *proxy.Request, open bool) {
	s.watchMutex.Lock()
	defer s.watchMutex.Unlock()
	s.watches[r] = true
	if !open {
		delete(s.watches, r)
	}
}

func (s *Set) openWatches() []*proxy.Request {
	s.watchMutex.Lock()
	defer s.watchMutex.Unlock()
	return slices.Collect(maps.Keys(s.watches))
}

// Status sums the faults up, for deciding when the trial is over.
func (s *Set) Status() finish.Faults {
	var status finish.Faults
	for _, f := range s.faults {
		f.addTo(&status)
	}
	return status
}

func (f *fault) addTo(status *finish.Faults) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	switch {
	case f.phase == waiting:
		status.Busy = status.Busy || f.from != nil && f.from.Certain()
	case f.phase == stalled:
	case f.phase == beginning:
		status.Busy = true
	case f.phase == active && f.spec.Lasting() && !isClosed(f.over):
		status.Lasting = true
		status.Unfired = status.Unfired || f.firstMiss == 0
	case f.phase == active:
		status.Busy = status.Busy || f.until != nil || f.spec.Times.IsZero() || isClosed(f.spent)
	case f.firstMiss != 0:
		status.Length += max(0, f.endedAt-f.firstMiss)
	default:
		status.Length += f.endedAt - f.beganAt // it may have held a program up in a way that Tardy cannot see
	}
	if f.firstMiss != 0 {
		status.ToNotice = max(status.ToNotice, f.toNotice)
	}
	status.LastChange = max(status.LastChange, f.firstMiss, f.endedAt)
}

// EndWaiting is called when no operator or gate is left. It ends the faults that wait for one of them to do something.
func (s *Set) EndWaiting() {
	left := s.World.Roles().With(plan.System)
	for _, f := range s.faults {
		if f.until != nil && !slices.ContainsFunc(left, f.counts) && (!f.spec.Until.Missed.IsZero() || f.spec.Until.Log != "") {
			f.until.Fire()
		}
	}
}
