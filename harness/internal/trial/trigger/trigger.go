// Package trigger waits for the moments at which faults begin and end, and steps go on.
package trigger

import (
	"context"
	"fmt"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/clock"
	"github.com/tardy/tardy/harness/internal/trial/check"
	"github.com/tardy/tardy/harness/scenario"
)

// maxHold frees a program if taking effect turns out to need that very program.
const maxHold = 10 * time.Second

// Trigger is one of a plan's triggers. It fires once.
type Trigger struct {
	// Program, if set before any program starts, limits a log trigger to that program's output.
	Program string

	spec  scenario.Trigger
	board *Board
	log   *regexp.Regexp
	check *check.Check
	// holds says that the request that fires it waits for Release.
	holds bool

	armed atomic.Bool
	// isDue says that the step in its since has finished.
	isDue    atomic.Bool
	checking atomic.Bool
	count    atomic.Int64
	found    atomic.Pointer[string]
	overdue  atomic.Pointer[string]

	fire     func()
	fired    chan struct{}
	Release  func()
	released chan struct{}
}

func once() (chan struct{}, func()) {
	channel := make(chan struct{})
	return channel, sync.OnceFunc(func() { close(channel) })
}

// Arm makes requests, misses and lines of output count from now on.
func (t *Trigger) Arm() { t.armed.Store(true) }

// counts reports whether requests and lines of output count by now.
func (t *Trigger) counts() bool { return t.armed.Load() && (t.spec.Since == "" || t.isDue.Load()) }

// Fire makes the trigger fire, whatever it waits for.
func (t *Trigger) Fire() { t.fire() }

// Fired reports whether its event has happened. Its then may still be running.
func (t *Trigger) Fired() bool {
	select {
	case <-t.fired:
		return true
	default:
		return false
	}
}

// Certain reports whether Wait will return with nothing more happening in the cluster.
func (t *Trigger) Certain() bool { return t.Fired() || t.spec.After != nil || !t.spec.AtMost.IsZero() }

// Wait returns once the trigger has fired and its then has passed. The caller then acts, and calls Release.
func (t *Trigger) Wait(ctx context.Context) error {
	w := t.board.checks.World
	if !t.spec.AtMost.IsZero() {
		stop := w.Clock.AfterFunc(t.spec.AtMost.Min, t.giveUp)
		defer stop()
	}
	if t.spec.After != nil {
		stop := w.Clock.AfterFunc(t.spec.After.Min, t.fire)
		defer stop()
	}
	if t.check != nil {
		// What a step just did must be in the mirror, or the check would see the state before it.
		err := w.Sync(ctx)
		if err != nil {
			return err
		}
		t.check.Refresh()
		t.checking.Store(true)
		if t.check.Holds() {
			t.fire()
		}
	}
	select {
	case <-t.fired:
		return w.Sleep(ctx, t.spec.Then.Min)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (t *Trigger) giveUp() {
	if !t.Fired() {
		t.overdue.Store(new(t.Pending()))
	}
	t.fire()
}

// Overdue says what the trigger still waited for when its atMost fired it. It is empty if that did not happen.
func (t *Trigger) Overdue() string {
	pending := t.overdue.Load()
	if pending != nil {
		return *pending
	}
	return ""
}

// Missed counts a miss. If that fires the trigger, the program is held for as long as ctx lives, like a request.
func (t *Trigger) Missed(ctx context.Context) {
	if !t.spec.Missed.IsZero() && t.armed.Load() {
		t.occurred(ctx, t.spec.Missed)
	}
}

// WantsMisses reports whether more misses are needed for it to fire.
func (t *Trigger) WantsMisses() bool { return t.count.Load() < int64(t.spec.Missed.Min) }

func (t *Trigger) occurred(ctx context.Context, nth scenario.Count) {
	if t.count.Add(1) != int64(max(1, nth.Min)) {
		return
	}
	t.fire()
	// With a then the program goes on, or the trigger would be a delay.
	if t.holds && t.spec.Then.IsZero() {
		w := t.board.checks.World
		limited, cancel := clock.WithTimeout(ctx, w.Clock, w.Plan.Scale(maxHold))
		defer cancel()
		select {
		case <-t.released:
		case <-limited.Done():
		}
	}
}

// Pending says what the trigger is still waiting for.
func (t *Trigger) Pending() string {
	found := t.found.Load()
	switch {
	case found != nil && *found != "":
		return *found
	case t.spec.Request != nil:
		return "Tardy waited in vain for " + t.spec.Request.String()
	case t.spec.Response != nil:
		return "there was no reply to " + t.spec.Response.String()
	case t.spec.Log != "":
		return "no line of output matched /" + t.spec.Log + "/"
	case !t.spec.Missed.IsZero():
		return fmt.Sprintf("%d of %d misses came", t.count.Load(), t.spec.Missed.Min)
	case t.spec.Step != "":
		return "the step " + t.spec.Step + " did not finish"
	case t.spec.Ended != "":
		return "the fault " + t.spec.Ended + " did not end"
	}
	return "its time did not come"
}
