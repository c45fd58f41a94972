package kubelet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/pod"
)

// probeError is a failure for which the kubelet ends a container.
type probeError struct {
	probe string
	cause error
	// grace is the probe's own grace period in seconds, or nil.
	grace *int64
}

func (e *probeError) Error() string { return fmt.Sprintf("%s failed: %v", e.probe, e.cause) }

// The probes, as Events name them.
const (
	startupProbe   = pod.StartupProbe
	livenessProbe  = pod.LivenessProbe
	readinessProbe = "Readiness probe"
)

// A probe that has not passed yet is tried after firstPause, and then less and less often, down to its own period.
const firstPause = 20 * time.Millisecond

// nextTry returns the pause after a probe has failed for that long.
func nextTry(failing time.Duration, probe *corev1.Probe) time.Duration {
	return min(max(firstPause, failing/8), seconds(probe.PeriodSeconds))
}

func seconds(count int32) time.Duration { return time.Duration(count) * time.Second }

// firstProbe is when the kubelet first tries a probe, at the latest.
func firstProbe(probe *corev1.Probe) time.Duration {
	return seconds(probe.InitialDelaySeconds + probe.PeriodSeconds)
}

// watch runs the container's postStart hook and its probes. It returns when one of them calls for a restart, or ctx ends.
func (r *running) watch(ctx context.Context) error {
	err := r.postStart(ctx)
	r.setTried()
	if err != nil {
		return err
	}
	err = r.awaitStartup(ctx)
	if err != nil {
		return err
	}
	r.setProbed(r.spec.ReadinessProbe == nil)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return r.followReadiness(ctx) })
	group.Go(func() error { return r.followLiveness(ctx) })
	return group.Wait()
}

func (r *running) postStart(ctx context.Context) error {
	if r.spec.Lifecycle == nil || r.spec.Lifecycle.PostStart == nil {
		return nil
	}
	err := r.runHook(ctx, r.spec.Lifecycle.PostStart)
	if err == nil || ctx.Err() != nil {
		return context.Cause(ctx)
	}
	r.worker.warn("FailedPostStartHook", "PostStartHook failed: "+err.Error())
	return &probeError{probe: pod.PostStartHook, cause: err}
}

// probeMargin lets the last probe that the kubelet would make be answered.
const probeMargin = 500 * time.Millisecond

// awaitStartup gives the container as long as the kubelet would.
func (r *running) awaitStartup(ctx context.Context) error {
	probe := r.spec.StartupProbe
	if probe == nil {
		return nil
	}
	w := r.worker.world
	limited, cancel := w.Meter.Limit(ctx, w.Plan.Limit(seconds(probe.InitialDelaySeconds+probe.PeriodSeconds*probe.FailureThreshold)+probeMargin))
	defer cancel()
	err := r.awaitPass(limited, startupProbe, probe)
	if w.IsSuspended() {
		return context.Cause(ctx)
	}
	if err != nil && ctx.Err() == nil {
		return &probeError{probe: startupProbe, cause: err, grace: probe.TerminationGracePeriodSeconds}
	}
	return err
}

// awaitPass probes as early as a kubelet may, which is at the end of the initial delay. If ctx ends first it returns the
// last failure.
func (r *running) awaitPass(ctx context.Context, name string, probe *corev1.Probe) error {
	w := r.worker
	last := context.DeadlineExceeded
	delay := r.began + seconds(probe.InitialDelaySeconds) - w.world.Clock.Now()
	if delay > 0 {
		r.recordProbe(trace.Event{Probe: name, Delay: delay})
		_ = w.world.Sleep(ctx, delay) // the first round sees its end
	}
	since := w.world.Clock.Now()
	for passes := int32(0); ; {
		err := r.probe(ctx, probe)
		switch {
		case ctx.Err() != nil:
			return last
		case err != nil:
			passes = 0
			last = err
		default:
			passes++
		}
		if passes >= probe.SuccessThreshold {
			return nil
		}
		if err != nil && w.world.Clock.Now()-r.began >= time.Second {
			w.warn("Unhealthy", name+" failed: "+err.Error())
		}
		_ = w.world.Sleep(ctx, nextTry(w.world.Clock.Now()-since, probe)) // the next round sees its end
	}
}

// awaitFailure probes at the real period, and returns the failure that reaches the threshold, or why ctx ended. The
// trace says meanwhile whether the container is on its way there.
func (r *running) awaitFailure(ctx context.Context, name string, probe *corev1.Probe, first time.Duration, isInDoubt bool) error {
	w := r.worker
	failures := int32(0)
	for pause := first; ; pause = seconds(probe.PeriodSeconds) {
		limited, cancel := w.world.Meter.Limit(ctx, w.world.Plan.Scale(pause))
		<-limited.Done()
		cancel()
		err := r.probe(ctx, probe)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil || w.world.IsSuspended() {
			if failures > 0 || isInDoubt {
				r.recordProbe(trace.Event{Probe: name})
			}
			failures = 0
			isInDoubt = false
			continue
		}
		failures++
		w.warn("Unhealthy", name+" failed: "+err.Error())
		isFinal := failures >= probe.FailureThreshold
		// A readiness probe's limit only makes the pod unready, which its workload then shows.
		r.recordProbe(trace.Event{Probe: name, Failed: !isFinal || name == livenessProbe, Final: isFinal && name == livenessProbe, Limit: r.limitOf(probe)})
		if isFinal {
			return &probeError{probe: name, cause: err, grace: probe.TerminationGracePeriodSeconds}
		}
	}
}

// limitOf returns how long a container that never passes a probe may run.
func (r *running) limitOf(probe *corev1.Probe) time.Duration {
	grace := r.worker.grace(probe.TerminationGracePeriodSeconds)
	return firstProbe(probe) + seconds(probe.FailureThreshold*(probe.PeriodSeconds+probe.TimeoutSeconds)) + grace
}

func (r *running) recordProbe(event trace.Event) {
	event.Type = trace.Probe
	event.Program = r.program.Name
	event.Pod = r.worker.id.Name
	r.worker.world.Record(event)
}

func (r *running) followReadiness(ctx context.Context) error {
	probe := r.spec.ReadinessProbe
	for probe != nil && r.awaitPass(ctx, readinessProbe, probe) == nil {
		r.setProbed(true)
		err := r.awaitFailure(ctx, readinessProbe, probe, seconds(probe.PeriodSeconds), false) // an Event has said why
		if errors.Is(err, pod.ErrDeleted) {
			break // it goes on serving while it terminates
		}
		r.setProbed(false)
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

// followLiveness also looks ahead, so that a trial need not wait for the kubelet's first probe to know that the container
// passes it. A failure of those looks does not count.
func (r *running) followLiveness(ctx context.Context) error {
	probe := r.spec.LivenessProbe
	if probe == nil {
		return nil
	}
	w := r.worker.world
	r.recordProbe(trace.Event{Probe: livenessProbe, Failed: true, Limit: r.limitOf(probe)})
	since := w.Clock.Now()
	for w.Sleep(ctx, nextTry(2*(w.Clock.Now()-since), probe)) == nil && w.Clock.Now()-since < firstProbe(probe) {
		if r.probe(ctx, probe) == nil {
			break
		}
	}
	// From here on the kubelet's own probes tell.
	left := firstProbe(probe) - (w.Clock.Now() - since)
	if left > 0 {
		r.recordProbe(trace.Event{Probe: livenessProbe})
	}
	return r.awaitFailure(ctx, livenessProbe, probe, max(0, left), left <= 0)
}
