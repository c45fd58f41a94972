package kubelet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/input"
	"github.com/tardy/tardy/harness/internal/host/process"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// kind is the part that a container plays in its pod.
type kind int

const (
	initial kind = iota
	sidecar
	regular
)

// member is one container of a pod, through all its restarts.
type member struct {
	worker *worker
	spec   corev1.Container
	kind   kind
	// program is nil if the container's image is not mapped.
	program *program.Program
	// apiPort tells its requests from those of the containers that run beside it.
	apiPort uint16
	// stopSignal is its image's, or else SIGTERM.
	stopSignal syscall.Signal
	// tried is closed after its first attempt to start, and started once it has first passed its startup probe.
	tried, started       chan struct{}
	setTried, setStarted func()
	// terminalNoted is for the note that a terminal has kept the clock from skipping.
	terminalNoted sync.Once

	// The worker's mutex guards these.
	status           corev1.ContainerStatus
	log, previousLog *runLog
	isUp             bool
	// current is nil unless it runs.
	current *running
}

func (w *worker) addMembers() {
	for i, spec := range slices.Concat(w.pod.Spec.InitContainers, w.pod.Spec.Containers) {
		m := &member{worker: w, spec: spec, kind: regular, program: w.observed.Programs[spec.Name], apiPort: otherAPIPorts + uint16(i), stopSignal: syscall.SIGTERM}
		m.tried = make(chan struct{})
		m.started = make(chan struct{})
		m.setTried = sync.OnceFunc(func() { close(m.tried) })
		m.setStarted = sync.OnceFunc(func() { close(m.started) })
		m.status = corev1.ContainerStatus{Name: spec.Name, Image: spec.Image, Started: new(false)}
		switch {
		case manifest.IsSidecar(spec):
			m.kind = sidecar
		case i < len(w.pod.Spec.InitContainers):
			m.kind = initial
			m.apiPort = usualAPIPort
		}
		if m.program != nil && m.program == w.observed.Main {
			w.main = m
			m.apiPort = usualAPIPort
		}
		w.members = append(w.members, m)
	}
}

func (m *member) await(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// succeeded must be called with the worker's mutex held, or once keep has returned.
func (m *member) succeeded() bool {
	return m.status.State.Terminated != nil && m.status.State.Terminated.ExitCode == 0
}

// keep runs the container, and again after each exit that calls for a restart, until life ends.
func (m *member) keep(life context.Context) {
	w := m.worker
	defer m.setTried()
	if m.program == nil {
		m.pretend(life)
		return
	}
	var loop crashLoop
	for restarts := 0; life.Err() == nil; restarts++ {
		run, lasted, err := m.runOnce(life, restarts)
		if w.Forgives && input.IsError(err) {
			m.setWaiting("RunContainerError", err.Error())
			m.setTried()
			w.warn("Failed", "Error: "+err.Error())
			<-life.Done()
			return
		}
		if err != nil && (life.Err() == nil || input.IsError(err)) {
			w.world.Abort(err)
		}
		if err != nil || !m.restartsAfter(run.Code) && (run.Probe == "" || !m.restartsAfter(1)) {
			return
		}
		m.backOff(life, loop.next(lasted))
	}
}

// crashLoop counts the restarts that the kubelet holds against a container.
type crashLoop int

// forgottenAfter is how long a container has to run for its back-off to start afresh.
const forgottenAfter = 10 * time.Minute

// next returns the count at the end of a run that has lasted that long.
func (c *crashLoop) next(lasted time.Duration) int {
	if lasted > forgottenAfter {
		*c = 0
	}
	*c++
	return int(*c) - 1
}

// pretend is for a container in which nothing runs. It is Ready, or if it is meant to end, it has succeeded.
// In an idle pod that would end a Job at once, so there it runs until it is stopped.
func (m *member) pretend(life context.Context) {
	var run program.Run
	if m.worker.isIdle() && m.kind == regular {
		run.Exit = process.ExitOf(syscall.WaitStatus(syscall.SIGTERM))
	}
	if run.Code != 0 || m.restartsAfter(0) {
		m.setRunning(0)
		m.setProbed(true)
		m.setTried()
		<-life.Done()
	}
	m.setEnded(run, "")
}

func (m *member) restartsAfter(code int) bool {
	policy := m.worker.pod.Spec.RestartPolicy
	switch {
	case m.kind == sidecar:
		return true
	case code != 0:
		return policy != corev1.RestartPolicyNever
	}
	return m.kind == regular && policy == corev1.RestartPolicyAlways
}

// backOff is the plan's, unless a Job counts the restarts. It would give up in seconds where it really takes minutes.
func (m *member) backOff(life context.Context, restarts int) {
	w := m.worker
	longest := w.world.Plan.BackOff
	if w.pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure && slices.ContainsFunc(w.observed.Through, manifest.IsJob) {
		longest = cmp.Or(longest, program.StockBackOff)
	}
	pause := program.BackOff(restarts, longest)
	w.NoteWait(m.program.Name, "back-off", pause)
	if pause == 0 || life.Err() != nil {
		return
	}
	ended := m.setWaiting("CrashLoopBackOff", fmt.Sprintf("back-off %s restarting failed container=%s pod=%s", pause, m.spec.Name, w.id.Name))
	w.warn("BackOff", fmt.Sprintf("Back-off restarting failed container %s in pod %s", m.spec.Name, w.id.Name))
	err := w.world.Sleep(life, pause)
	if err != nil {
		w.change(func() { m.status.State = ended })
	}
}

// runOnce returns an error if the container was not started.
func (m *member) runOnce(life context.Context, restarts int) (run program.Run, lasted time.Duration, err error) {
	trial := m.worker.world.Context()
	started, err := m.start(life)
	if err != nil {
		return run, 0, err
	}
	m.setRunning(restarts)
	// Its life ends, with a failure as the cause, when a probe or a hook fails.
	life, fail := context.WithCancelCause(life)
	defer fail(nil)
	var probing sync.WaitGroup
	probing.Go(func() { fail(started.watch(life)) })
	select {
	case <-started.Done():
	case <-life.Done():
		run = endedFor(context.Cause(life))
		started.terminate(trial, context.Cause(life))
	}
	fail(nil)
	probing.Wait()
	message := started.terminationMessage()
	if message != "" {
		run.Output = append(strings.Split(message, "\n"), run.Output...)
	}
	run = started.instance.Finish(trial, run)
	if message == "" && run.Code != 0 && m.spec.TerminationMessagePolicy == corev1.TerminationMessageFallbackToLogsOnError {
		message = strings.Join(run.Output, "\n")
	}
	m.worker.change(func() { m.isUp, m.current = false, nil })
	m.setEnded(run, message)
	return run, m.worker.world.Clock.Now() - started.began, nil
}

// endedFor returns what the trace is to say of a container that the kubelet has stopped.
func endedFor(cause error) program.Run {
	failed, isProbe := errors.AsType[*probeError](cause)
	if isProbe {
		return program.Run{Probe: failed.probe, Output: []string{failed.Error()}}
	}
	return program.Run{Exit: process.Exit{Why: cause.Error()}}
}
