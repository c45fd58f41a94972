package trigger

import (
	"context"
	"fmt"
	"regexp"
	"sync"

	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/scenario"
)

// Board shows what happens in a trial to all its triggers.
type Board struct {
	checks *check.Set

	mutex    sync.RWMutex
	triggers []*Trigger
}

// NewBoard returns an empty board.
func NewBoard(checks *check.Set) *Board { return &Board{checks: checks} }

// Add returns the trigger for spec. One that holds makes the request that fires it wait for Release.
// For no spec, and for never, it returns nil.
func (b *Board) Add(spec *scenario.Trigger, holds bool) (t *Trigger, err error) {
	if spec == nil || spec.Never {
		return nil, nil
	}
	t = &Trigger{spec: *spec, board: b, holds: holds}
	t.fired, t.fire = once()
	t.released, t.Release = once()
	if spec.Log != "" {
		t.log, err = regexp.Compile(spec.Log)
	}
	if spec.Check != (scenario.Check{}) {
		t.check, err = b.checks.Follow(spec.Check, func(state check.State) {
			t.found.Store(&state.Found)
			if state.Holds() && t.checking.Load() {
				t.fire()
			}
		})
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.triggers = append(b.triggers, t)
	return t, err
}

// all returns the triggers so far. Those that are added later do not change it.
func (b *Board) all() []*Trigger {
	b.mutex.RLock()
	defer b.mutex.RUnlock()
	return b.triggers
}

// Request is called before the server sees the request, and returns when it may go on.
func (b *Board) Request(r *proxy.Request) {
	b.checks.CountSent(r)
	b.observe(r, func(spec scenario.Trigger) *scenario.Request { return spec.Request })
}

// Response is called before the program sees the reply, and returns when it may.
func (b *Board) Response(r *proxy.Request) {
	b.observe(r, func(spec scenario.Trigger) *scenario.Request { return spec.Response })
}

// Refused is called with a request that got an error, so that a trigger which waits for its reply can say so.
func (b *Board) Refused(r *proxy.Request, code int) {
	for _, t := range b.all() {
		if t.spec.Response != nil && check.Matches(b.checks.World.Roles(), t.spec.Response, r) {
			t.found.Store(new(fmt.Sprintf("%s was last answered with %d", t.spec.Response, code)))
		}
	}
}

func (b *Board) observe(r *proxy.Request, patternOf func(scenario.Trigger) *scenario.Request) {
	// Matching comes first, so that the request that begins a fault cannot also end it.
	var matched []*Trigger
	for _, t := range b.all() {
		pattern := patternOf(t.spec)
		if pattern != nil && t.counts() && check.Matches(b.checks.World.Roles(), pattern, r) {
			matched = append(matched, t)
		}
	}
	for _, t := range matched {
		t.occurred(r.Context(), patternOf(t.spec).Nth)
	}
}

// Log is called with each line of a program's output.
func (b *Board) Log(program, line string) {
	if b.checks.World.Roles().Counts(program, "") {
		b.fireWhere(func(t *Trigger) bool {
			return t.log != nil && t.counts() && (t.Program == "" || t.Program == program) && !t.Fired() && t.log.MatchString(line)
		})
	}
}

// StepFinished is called when a step has finished, well or not, and returns when the next may begin.
func (b *Board) StepFinished(ctx context.Context, name string) {
	for _, t := range b.all() {
		if t.spec.Since == name {
			t.isDue.Store(true)
		}
	}
	for _, t := range b.all() {
		if t.spec.Step == name && t.armed.Load() {
			t.occurred(ctx, scenario.Count{})
		} else if t.spec.Step == name {
			t.fire()
		}
	}
}

// FaultEnded is called when a fault with a name has ended.
func (b *Board) FaultEnded(name string) {
	b.fireWhere(func(t *Trigger) bool { return name != "" && t.spec.Ended == name })
}

func (b *Board) fireWhere(matches func(*Trigger) bool) {
	for _, t := range b.all() {
		if matches(t) {
			t.fire()
		}
	}
}
