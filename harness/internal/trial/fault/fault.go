// Package fault makes things go wrong. Each kind of fault is a file with an effect, and a line in effects.
package fault

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/route"
	"github.com/tardy/tardy/harness/internal/trial/trigger"
	"github.com/tardy/tardy/harness/scenario"
)

// effects makes the effect of each kind of fault. It runs before the setup is applied.
var effects = map[string]func(*fault) (effect, error){
	"late": newLate, "reorder": newReorder, "unready": newUnready, "unserved": newUnserved, "webhookDown": newWebhookDown,
	"rotate": newRotate, "reject": newReject, "hold": newHold, "delay": newDelay, "lose": newLose, "stale": newStale,
	"expire": newExpire, "outage": inReplica(newOutage), "kill": inReplica(newKill), "pause": inReplica(newPause), "kubeconfig": newKubeconfig, "do": newDo,
	"incomplete": newIncomplete, "silent": inReplica(newSilent), "rotateToken": newRotateToken, "rotateCA": newRotateCA,
	"unreachable": newUnreachable, "dnsDown": newDNSDown, "lingers": newLingers, "rewind": newRewind, "evict": newEvict,
}

// effect is what a fault does. Both methods return when the change has taken effect, with a line for the timeline.
type effect interface {
	begin(context.Context) (string, error)
	end(context.Context) (string, error)
}

// interceptor is an effect that sees every request, whether or not its fault is on.
type interceptor interface {
	intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error)
}

// resolver is an effect that sees every lookup in DNS, from when its fault begins.
type resolver interface {
	lookUp(route.Lookup) route.Answer
}

// instant is embedded by effects that have nothing to undo.
type instant struct{}

func (instant) end(context.Context) (string, error) { return "", nil }

type phase int

const (
	waiting phase = iota
	beginning
	stalled
	active
	ended
)

// fault is one of the plan's faults during a trial.
type fault struct {
	*Set
	spec   scenario.Fault
	traits faultkind.Traits
	number int
	effect effect
	// subjects are the ways to name what it concerns. Without any, no program is expected to explain it.
	subjects []mention.Subject
	// toNotice is how long a correct program may take to find out that it has been hit.
	toNotice time.Duration
	// named is the program that it names, if any.
	named string
	// pod, unless empty, is the one pod of that program which it acts on. It is set before the fault is on.
	pod string
	// replicas is nil unless it is to pick such a pod.
	replicas *replicas

	from, until *trigger.Trigger
	// on is true from before begin until after end. An effect that shapes the setup turns it on sooner.
	on atomic.Bool
	// spent is closed by an effect that ends by itself.
	spent chan struct{}
	// begun is closed once the beginning is in the trace, and over when it is time to end.
	begun, over chan struct{}
	// release lets the trial go on, which waits for a fault that begins when the programs have started.
	release func()
	// overtime is nil unless the fault has been kept on past its end, for a gate that is at work.
	overtime atomic.Pointer[overtime]

	mutex sync.Mutex
	phase phase
	// Each of these times is 0 until its event has happened.
	beganAt, firstMiss, endedAt time.Duration
	told                        map[string]bool
}

func (f *fault) path() string { return pathOf(f.number) }

func (f *fault) record(event trace.Event) {
	event.Fault = f.number
	f.World.Record(event)
}

func (f *fault) setPhase(p phase) {
	defer f.OnChange()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.phase = p
	if p == active {
		f.beganAt = f.World.Clock.Now()
	}
	if p == ended {
		f.endedAt = f.World.Clock.Now()
	}
}

// turnOn makes the fault act, and its misses count towards its until. An effect that shapes the setup calls it before
// the fault begins.
func (f *fault) turnOn() {
	if f.until != nil {
		f.until.Arm()
	}
	f.on.Store(true)
}

// isActing reports whether the fault is on, and its time to end has not come.
func (f *fault) isActing() bool { return f.on.Load() && !isClosed(f.over) }

// fired marks a fault that needs no miss as carried out.
func (f *fault) fired(program string, subjects ...mention.Subject) {
	f.touch()
	f.record(trace.Event{Type: trace.FaultFired, Program: program, Pod: f.pod, Subjects: subjects})
}

// touch notes the time at which the fault is first run into.
func (f *fault) touch() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.firstMiss == 0 {
		f.firstMiss = f.World.Clock.Now()
		f.OnChange()
	}
}

func (f *fault) begin(ctx context.Context) error {
	err := f.World.Proceed(ctx)
	if err != nil {
		return err
	}
	f.setPhase(beginning)
	if f.replicas != nil {
		err = f.await(ctx, f.pickReplica)
		if err != nil {
			return err
		}
	}
	f.turnOn()
	r, isResolver := f.effect.(resolver)
	if isResolver {
		f.Router.OnLookup(r.lookUp)
	}
	message, err := f.effect.begin(ctx)
	if input.IsError(err) {
		return err
	}
	if err != nil {
		return fmt.Errorf("beginning the fault %q: %w", f.spec, err)
	}
	f.announce(message)
	f.setPhase(active)
	return nil
}

// announce records the beginning. An effect calls it early if its consequences could otherwise be recorded first.
func (f *fault) announce(message string) {
	if !isClosed(f.begun) {
		f.record(trace.Event{Type: trace.FaultBegin, Message: message, Subjects: f.subjects, Program: f.named})
		close(f.begun)
	}
}

// await is for an effect that cannot begin until something else has happened. Unless that is so already, nothing is
// held up for it, and the trial may end without it.
func (f *fault) await(ctx context.Context, wait func(context.Context) error) error {
	if wait(past) == nil {
		return nil
	}
	f.setPhase(stalled)
	f.releaseFrom()
	defer f.setPhase(beginning)
	return wait(ctx)
}

// run takes the fault from where it is to its end.
func (f *fault) run(ctx context.Context) error {
	if f.from != nil {
		err := f.from.Wait(ctx)
		if err != nil {
			return err
		}
	}
	if !isClosed(f.begun) {
		err := f.begin(ctx)
		if err != nil {
			return err
		}
	}
	if (f.spec.Until != nil || !f.spec.Times.IsZero()) && !f.spec.BeforeSteps {
		f.releaseFrom()
	}
	defer f.releaseFrom()
	err := f.awaitEnd(ctx)
	if err != nil {
		return err
	}
	release := f.awaitOvertime(ctx)
	defer release()
	err = f.World.Proceed(ctx)
	if err != nil {
		return err
	}
	close(f.over)
	done := f.World.Meter.Work()
	message, err := f.effect.end(ctx)
	done()
	if input.IsError(err) {
		return err
	}
	if err != nil {
		return fmt.Errorf("ending the fault %q: %w", f.spec, err)
	}
	f.on.Store(false)
	f.record(trace.Event{Type: trace.FaultEnd, Message: message})
	f.Board.FaultEnded(f.spec.Name)
	f.setPhase(ended)
	if f.until != nil {
		f.until.Release()
	}
	return nil
}

func (f *fault) releaseFrom() {
	f.release()
	if f.from != nil {
		f.from.Release()
	}
}

func (f *fault) awaitEnd(ctx context.Context) error {
	if f.spec.Until == nil && f.spec.Times.IsZero() {
		return nil
	}
	due := make(chan struct{})
	if f.until != nil {
		f.World.Go(func(ctx context.Context) error {
			defer close(due)
			return f.until.Wait(ctx)
		})
	}
	select {
	case <-due:
		pending := f.until.Overdue()
		if pending != "" {
			f.World.Trace.Notef("the fault %q ended by its atMost of %s: %s", f.spec, f.spec.Until.AtMost.Min, pending)
		}
	case <-f.spent:
	case <-ctx.Done():
	}
	return context.Cause(ctx)
}

// awaitClosed returns nil if the channel is closed, even when ctx has ended too.
func awaitClosed(ctx context.Context, channel chan struct{}) error {
	select {
	case <-channel:
	case <-ctx.Done():
	}
	if isClosed(channel) {
		return nil
	}
	return context.Cause(ctx)
}

func isClosed(channel chan struct{}) bool {
	select {
	case <-channel:
		return true
	default:
		return false
	}
}
