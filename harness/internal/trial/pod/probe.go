package pod

import (
	"context"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
)

// probeError is a failure for which the kubelet ends a container.
type probeError struct {
	probe string
	cause error
}

func (e *probeError) Error() string { return fmt.Sprintf("%s failed: %v", e.probe, e.cause) }

// The probes, as Events name them.
const (
	startupProbe   = "Startup probe"
	livenessProbe  = "Liveness probe"
	readinessProbe = "Readiness probe"
)

// A probe that has not passed yet is tried after firstPause, and then less and less often.
const (
	firstPause   = 20 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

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
	return &probeError{probe: "PostStartHook", cause: err}
}

// probeMargin lets the last probe that the kubelet would make be answered.
const probeMargin = 500 * time.Millisecond

// awaitStartup gives the container as long as the kubelet would.
func (r *running) awaitStartup(ctx context.Context) error {
	probe := r.spec.StartupProbe
	if probe == nil {
		return nil
	}
	w := r.worker.World
	limited, cancel := w.Meter.Limit(ctx, w.Plan.Limit(seconds(probe.InitialDelaySeconds+probe.PeriodSeconds*probe.FailureThreshold)+probeMargin))
	defer cancel()
	err := r.awaitPass(limited, startupProbe, probe)
	if w.IsSuspended() {
		return context.Cause(ctx)
	}
	if err != nil && ctx.Err() == nil {
		return &probeError{probe: startupProbe, cause: err}
	}
	return err
}

// awaitPass tries early and often, or on the skipping clock at the real times. If ctx ends first it returns the last failure.
func (r *running) awaitPass(ctx context.Context, name string, probe *corev1.Probe) error {
	w := r.worker
	last := context.DeadlineExceeded
	passes := int32(0)
	if w.World.Plan.Skips() {
		_ = w.World.Sleep(ctx, r.began+firstProbe(probe)-w.World.Clock.Now()) // the first round sees its end
	}
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		isEarly := w.World.Clock.Now()-r.began < seconds(probe.InitialDelaySeconds)
		err := r.probe(ctx, probe)
		switch {
		case ctx.Err() != nil:
			return last
		case err != nil:
			passes = 0
			last = err
		// A pod may count on its initial delay to get its webhook up, so it is not made Ready sooner without that.
		case !isEarly || w.Serves(ctx, w.pod, w.sandbox.Address):
			passes++
		}
		if passes >= probe.SuccessThreshold {
			return nil
		}
		if err != nil && w.World.Clock.Now()-r.began >= max(time.Second, seconds(probe.InitialDelaySeconds)) {
			w.warn("Unhealthy", name+" failed: "+err.Error())
		}
		if w.World.Plan.Skips() {
			pause = seconds(probe.PeriodSeconds)
		}
		_ = w.World.Sleep(ctx, pause) // the next round sees its end
	}
}

// awaitFailure probes at the real period, and returns the failure that reaches the threshold, or why ctx ended.
func (r *running) awaitFailure(ctx context.Context, name string, probe *corev1.Probe, first time.Duration) error {
	w := r.worker
	failures := int32(0)
	for pause := first; ; pause = seconds(probe.PeriodSeconds) {
		limited, cancel := w.World.Meter.Limit(ctx, w.World.Plan.Scale(pause))
		<-limited.Done()
		cancel()
		err := r.probe(ctx, probe)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil || w.World.IsSuspended() {
			failures = 0
			continue
		}
		failures++
		w.warn("Unhealthy", name+" failed: "+err.Error())
		if failures >= probe.FailureThreshold {
			return &probeError{probe: name, cause: err}
		}
	}
}

func (r *running) followReadiness(ctx context.Context) error {
	probe := r.spec.ReadinessProbe
	for probe != nil && r.awaitPass(ctx, readinessProbe, probe) == nil {
		r.setProbed(true)
		_ = r.awaitFailure(ctx, readinessProbe, probe, seconds(probe.PeriodSeconds)) // an Event has said why
		r.setProbed(false)
	}
	<-ctx.Done()
	return context.Cause(ctx)
}

func (r *running) followLiveness(ctx context.Context) error {
	probe := r.spec.LivenessProbe
	if probe == nil {
		return nil
	}
	return r.awaitFailure(ctx, livenessProbe, probe, firstProbe(probe))
}
