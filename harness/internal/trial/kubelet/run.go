package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/faultkind"
	"github.com/tardy/tardy/harness/internal/host/container"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/pod"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// running is one run of a container.
type running struct {
	*container.Container
	*member
	instance *program.Instance
	// began is when it started, on the trial's clock.
	began time.Duration
	// stopping is set once it is being terminated.
	stopping atomic.Bool
}

// start returns once the container has what it needs, and runs.
func (m *member) start(life context.Context) (*running, error) {
	w := m.worker
	err := m.program.AwaitTurn(life, w.id.Name)
	if err != nil {
		return nil, err
	}
	required, _ := manifest.EnvironmentSources(w.id.Namespace, m.spec)
	err = w.observed.AwaitSources(life, required, func(missing string) {
		m.setWaiting("CreateContainerConfigError", missing)
		m.setTried()
		w.warn("Failed", "Error: "+missing)
	})
	if err != nil {
		return nil, err
	}
	spec, err := m.describe(life)
	if err != nil {
		return nil, err
	}
	err = w.listenForAPI(m.apiPort)
	if err != nil {
		return nil, err
	}
	for _, source := range m.sources() {
		w.world.Omissions.Mounted(m.program.Name, source.Object)
	}
	return m.launch(spec)
}

// sources returns the objects from which the container has files or variables.
func (m *member) sources() []manifest.Source {
	w := m.worker
	mounted := slices.DeleteFunc(manifest.UsedVolumes(w.pod), func(v corev1.Volume) bool {
		return !slices.ContainsFunc(m.spec.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == v.Name })
	})
	files, optionalFiles := manifest.VolumeSources(w.id.Namespace, mounted...)
	variables, optionalVariables := manifest.EnvironmentSources(w.id.Namespace, m.spec)
	return slices.Concat(files, optionalFiles, variables, optionalVariables)
}

func (m *member) launch(spec container.Spec) (*running, error) {
	w := m.worker
	defer w.world.Meter.Work()()
	r := &running{member: m}
	spec.Stopped = m.program.AwaitsDebugger()
	kept := &runLog{}
	w.change(func() {
		m.previousLog = m.log
		m.log = kept
		m.isUp = true
	})
	var err error
	r.instance, err = w.observed.Start(m.spec.Name, func(onLine func(string)) (program.Running, error) {
		r.Container, err = w.sandbox.Start(spec, func(line string) {
			kept.add(w.world.Clock.Wall(), line)
			onLine(line)
		})
		return r.Container, err
	})
	_, isUnrunnable := errors.AsType[*container.UnrunnableError](err)
	switch {
	case isUnrunnable:
		return nil, m.errorf("cannot run: %v", err)
	case err != nil:
		return nil, fmt.Errorf("starting the container %s of %s: %w", m.spec.Name, w.id, err)
	}
	r.began = w.world.Clock.Now()
	w.change(func() { m.current = r })
	w.NoteProbes(m.program.Name, m.spec)
	go func() {
		<-r.Done()
		kept.end()
	}()
	return r, nil
}

// errorf returns a mistake in what the scenario maps the container's image to.
func (m *member) errorf(format string, args ...any) error {
	p := m.worker.world.Plan
	return p.Errorf("images."+images.Match(p.Images, m.spec.Image), "the container %s of %s %s", m.spec.Name, m.worker.observed.Workload, fmt.Sprintf(format, args...))
}

// leastGrace is what the kubelet gives a container after SIGTERM, however long its hook took.
const leastGrace = 2 * time.Second

// terminate stops the container as the kubelet does, or at once if the trial is over.
func (r *running) terminate(trial context.Context, cause error) {
	defer r.Kill()
	r.stopping.Store(true)
	w := r.worker
	if trial.Err() != nil {
		return
	}
	grace := w.graceFor(cause)
	began := w.world.Clock.Now()
	r.awaitLeave(trial, grace)
	left := grace - (w.world.Clock.Now() - began)
	if r.spec.Lifecycle != nil && r.spec.Lifecycle.PreStop != nil && left > 0 {
		limited, cancel := w.world.Meter.Limit(trial, left)
		err := r.runHook(limited, r.spec.Lifecycle.PreStop)
		cancel()
		if err != nil {
			w.warn("FailedPreStopHook", "PreStopHook failed: "+err.Error())
		}
	}
	if r.DiesUnlikeFirstProcess(r.stopSignal) && grace > leastGrace {
		w.world.Trace.Notef("%s has no handler for %s, and stops at once; as process 1 of a real container it would ignore that signal, and last until its grace period is over",
			r.program.Name, cmp.Or(unix.SignalName(r.stopSignal), r.stopSignal.String()))
	}
	r.Signal(r.stopSignal)
	limited, cancel := w.world.Meter.Limit(trial, max(leastGrace, grace-(w.world.Clock.Now()-began)))
	defer cancel()
	r.await(limited, r.Done())
	r.Signal(syscall.SIGKILL)
	r.await(trial, r.Done())
}

// awaitLeave returns once no fault keeps the container of a deleted pod running, or its grace period is over.
func (r *running) awaitLeave(trial context.Context, grace time.Duration) {
	w := r.worker
	current := w.world.Mirror.Get(w.id)
	if current == nil || current.GetDeletionTimestamp() == nil || grace <= 0 {
		return
	}
	released := w.HeldAt(current, faultkind.Stopping)
	if released == nil {
		return
	}
	limited, cancel := w.world.Meter.Limit(trial, grace)
	defer cancel()
	select {
	case <-released:
	case <-r.Done():
	case <-limited.Done():
	}
}

// graceFor returns how long a container has from now on to stop. When the whole pod stops, its containers have one
// grace period between them.
func (w *worker) graceFor(cause error) time.Duration {
	failed, isProbe := errors.AsType[*probeError](cause)
	switch {
	case isProbe:
		return w.grace(failed.grace)
	case errors.Is(cause, pod.ErrGone):
		return 0
	}
	now := w.world.Clock.Now()
	w.stoppingSince.CompareAndSwap(nil, &now)
	return w.grace(nil) - (now - *w.stoppingSince.Load())
}

// grace returns the pod's grace period, unless a probe has its own.
func (w *worker) grace(ofProbe *int64) time.Duration {
	return time.Duration(ptr.Deref(cmp.Or(w.observed.Latest().DeletionGracePeriodSeconds, ofProbe, w.pod.Spec.TerminationGracePeriodSeconds), 0)) * time.Second
}

// maxMessage is the kubelet's limit on a termination message.
const maxMessage = 4096

func (m *member) terminationLog() string {
	return filepath.Join(m.worker.folder, "termination-log."+m.spec.Name)
}

func (m *member) terminationMessage() string {
	content, _ := os.ReadFile(m.terminationLog()) // without one there is no message
	return strings.ToValidUTF8(strings.TrimSpace(string(content[max(0, len(content)-maxMessage):])), "")
}
