package pod

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/trial/program"
)

// retryPeriod is how long a kubelet may take to notice that a back-off is over.
const retryPeriod = 15 * time.Second

// followRuns records each run of the container, until the pod is deleted.
func (n *RealNodes) followRuns(ctx context.Context, p *Pod, c corev1.Container) error {
	name := p.Programs[c.Name].Name
	seen := map[string]bool{"": true}
	for restarts := 0; ; restarts++ {
		id, err := p.awaitRun(c.Name, seen)
		if err != nil {
			return err
		}
		seen[id] = true
		p.RecordUses()
		n.NoteProbes(name, c)
		var followed *realContainer
		instance, err := p.Start(c.Name, func(onLine func(string)) (program.Running, error) {
			followed = followContainer(ctx, p, c.Name, id, onLine)
			return followed, nil
		})
		if err != nil {
			return err
		}
		p.setStarted(name, true)
		<-followed.Done()
		p.setStarted(name, false)
		key := images.Match(n.world.Plan.Images, c.Image)
		if followed.end.Reason == "StartError" && key != "" && !n.Forgives {
			n.world.Abort(n.world.Plan.Errorf("images."+key, "the container %s of %s cannot run: %s", c.Name, p.Workload, followed.end.Message))
		}
		if restarts > 0 && p.Life.Err() == nil && (followed.end.ExitCode != 0 || !p.Programs[c.Name].Role.RunsToAnEnd()) {
			n.backOffs.NoteWait(name, "back-off", program.BackOff(restarts, program.StockBackOff)+retryPeriod)
		}
		instance.Finish(ctx, p.endedFor(c, followed.end))
	}
}

// awaitRun returns the id of a run of the container that is not among those seen. It may have ended already.
func (p *Pod) awaitRun(name string, seen map[string]bool) (id string, err error) {
	err = p.Changes.Await(p.Life, func() bool {
		status := p.statusOf(name)
		id = ptr.Deref(status.LastTerminationState.Terminated, corev1.ContainerStateTerminated{}).ContainerID
		if seen[id] {
			id = status.ContainerID
		}
		return !seen[id]
	})
	return id, err
}

func (p *Pod) statusOf(name string) corev1.ContainerStatus {
	latest := p.Latest()
	for _, status := range slices.Concat(latest.Status.InitContainerStatuses, latest.Status.ContainerStatuses) {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

func (p *Pod) setStarted(program string, isStarted bool) {
	p.started.Store(program, isStarted)
	p.Changes.Announce()
}

// toBeSeen bounds the wait for a status, which a kubelet does not write while a postStart hook runs.
const toBeSeen = 5 * time.Second

// awaitStart holds a program's request until its start is in the trace, since the judges go by that order. A real
// kubelet tells of a start about a second late.
func (p *Pod) awaitStart(ctx context.Context, program string) {
	isStarted := func() bool {
		started, _ := p.started.Load(program)
		return started == true || p.Life.Err() != nil
	}
	if isStarted() {
		return
	}
	defer p.world.Meter.Work()()
	limited, cancel := context.WithTimeout(ctx, p.world.Plan.Scale(toBeSeen))
	defer cancel()
	if p.Changes.Await(limited, isStarted) != nil && ctx.Err() == nil {
		p.setStarted(program, true) // so that its next request is not held too
	}
}

// endedFor returns what the trace is to say of a container that the kubelet has stopped, and is zero for any other.
func (p *Pod) endedFor(c corev1.Container, end corev1.ContainerStateTerminated) (run program.Run) {
	latest := p.Latest()
	seconds := func(count *int64) time.Duration { return time.Duration(ptr.Deref(count, 0)) * time.Second }
	outlasted := func(moment *metav1.Time, shift time.Duration) bool {
		return moment != nil && !end.FinishedAt.Time.Before(moment.Add(shift))
	}
	isRunning := func(other corev1.Container) bool { return p.statusOf(other.Name).State.Terminated == nil }
	switch {
	case end.ContainerID == "" && p.Life.Err() != nil, outlasted(latest.DeletionTimestamp, -seconds(latest.DeletionGracePeriodSeconds)):
		run.Why = ErrDeleted.Error()
	case latest.Spec.ActiveDeadlineSeconds != nil && outlasted(latest.Status.StartTime, seconds(latest.Spec.ActiveDeadlineSeconds)):
		run.Why = ErrOverdue.Error()
	case manifest.IsSidecar(c) && latest.Spec.RestartPolicy != corev1.RestartPolicyAlways && !slices.ContainsFunc(latest.Spec.Containers, isRunning):
		run.Why = ErrEnded.Error()
	default:
		return p.failedProbe(c.Name, end.StartedAt.Time)
	}
	return run
}

// probes holds the trace's name of each probe or hook, by the words of the Event with which the kubelet stops a container for it.
var probes = map[string]string{"failed liveness probe": LivenessProbe, "failed startup probe": StartupProbe, "FailedPostStartHook": PostStartHook}

func (p *Pod) failedProbe(container string, since time.Time) program.Run {
	for _, o := range p.world.Mirror.List(object.Events.ID(p.ID.Namespace, "")) {
		event := object.As[corev1.Event](o)
		isOwn := event.InvolvedObject.UID == p.Initial.UID && strings.HasSuffix(event.InvolvedObject.FieldPath, "{"+container+"}")
		for words, probe := range probes {
			if isOwn && event.LastTimestamp.After(since) && strings.Contains(event.Message, words) {
				return program.Run{Probe: probe, Output: []string{event.Message}}
			}
		}
	}
	return program.Run{}
}
