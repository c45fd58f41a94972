package fault

import (
	"context"
	"net/http"
	"slices"
	"sync"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/mention"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/cluster/proxy"
	"github.com/tardy/tardy/harness/internal/record/trace"
	"github.com/tardy/tardy/harness/internal/trial/world"
)

// unready has the runtime leave pods Running and not Ready, or at an earlier stage.
type unready struct {
	*fault
	target target
	// kept holds the uids of the pods that have reached the stage in at.
	kept sync.Map
}

func newUnready(f *fault) (effect, error) {
	t, err := parseTarget(f.spec.Unready)
	u := &unready{fault: f, target: t}
	f.subjects = []mention.Subject{f.World.Subject(t.id)}
	if f.spec.From == nil {
		f.turnOn()
	}
	f.Kubelet.AddHold(u.holds)
	return u, err
}

func podID(pod *object.Object) object.ID { return object.Pods.ID(pod.GetNamespace(), pod.GetName()) }

// hasKubeletStatus reports whether the pod's status says more than the server does on creating and on binding it.
func hasKubeletStatus(pod *object.Object) bool {
	isUnschedulable := slices.ContainsFunc(object.Conditions(pod), func(c object.Condition) bool { return c.Type == "PodScheduled" && c.Status == "False" })
	return isUnschedulable || object.Text(pod, "status", "startTime") != ""
}

func (u *unready) pods() []*object.Object {
	return slices.DeleteFunc(u.World.Mirror.List(u.target.id), func(pod *object.Object) bool {
		_, isKept := u.kept.Load(pod.GetUID())
		return !u.target.covers(podID(pod), pod.GetLabels()) || u.spec.At != "" && !isKept
	})
}

// signs returns the pod and its owners, whose status shows it too, and the miss of whoever looks at them.
func (u *unready) signs(pod *object.Object) ([]object.ID, miss) {
	ids := append([]object.ID{podID(pod)}, u.World.Mirror.Owners(pod)...)
	m := miss{outcome: podID(pod).String() + " is not Ready", subjects: u.subjectsOfEach(ids)}
	if u.spec.At != "" {
		m.outcome = podID(pod).String() + " is at " + u.spec.At
	}
	return ids, m
}

func (u *unready) labelsOf(id object.ID) map[string]string {
	o := u.World.Mirror.Get(id)
	if o != nil {
		return o.GetLabels()
	}
	return nil
}

func (u *unready) holds(pod *object.Object, stage string) <-chan struct{} {
	if stage != u.spec.At || !u.isActing() || !u.target.covers(podID(pod), pod.GetLabels()) {
		return nil
	}
	u.kept.Store(pod.GetUID(), true)
	ids, m := u.signs(pod)
	if u.Kubelet.Runs(pod) && u.firstTime(string(pod.GetUID())) {
		u.count(past, trace.Event{Program: world.Kubelet, Object: ids[0], Message: ids[len(ids)-1].String() + " is kept from being Ready", Subjects: m.subjects, Through: ids})
	}
	for _, id := range ids {
		u.missedByWatches(id, u.labelsOf(id), m)
	}
	return u.over
}

func (u *unready) intercept(r *proxy.Request, next proxy.Forward) (*proxy.Response, error) {
	holding := u.isActing()
	response, err := next(r)
	if !holding || err != nil || response.Code() != http.StatusOK || r.Verb != "get" && !r.Lists() {
		return response, err
	}
	for _, pod := range u.pods() {
		ids, m := u.signs(pod)
		if slices.ContainsFunc(ids, func(id object.ID) bool { return r.Selects(id, u.labelsOf(id)) }) && u.mayShowStage(r.Context(), pod) {
			u.missedByList(r, m)
			break
		}
	}
	return response, nil
}

// mayShowStage is false if the kubelet has decided to keep the pod, and has yet to write its status. A miss by a reply that
// could not show the stage would let the fault end before any program has seen it.
func (u *unready) mayShowStage(ctx context.Context, pod *object.Object) bool {
	if u.spec.At == "" || hasKubeletStatus(pod) || u.World.Sync(ctx) != nil {
		return true
	}
	current := u.World.Mirror.Get(podID(pod))
	return current == nil || hasKubeletStatus(current)
}

// awaitReadiness returns when no running pod is in the wrong state, other than one that another fault holds.
func (u *unready) awaitReadiness(ctx context.Context, ready bool) error {
	u.Kubelet.Revisit()
	condition := "ContainersReady"
	if u.World.Plan.Can(capability.RealNodes) {
		condition = "Ready" // a readiness gate leaves the other alone
	}
	return u.World.Mirror.Await(ctx, func() bool {
		return !slices.ContainsFunc(u.pods(), func(pod *object.Object) bool {
			running := object.Text(pod, "status", "phase") == "Running" && pod.GetDeletionTimestamp() == nil
			// A pod in which something runs may have reasons of its own not to be Ready.
			isClusters := u.World.Plan.Can(capability.RealNodes) && !u.Kubelet.Runs(pod)
			if ready && u.Kubelet.Runs(pod) || isClusters {
				return false
			}
			return running && object.Is(pod, condition) != ready && (!ready || !u.Kubelet.Held(pod))
		})
	})
}

func (u *unready) begin(ctx context.Context) (string, error) {
	if u.spec.At != "" {
		return u.target.verb("gets", "get") + " no further than " + u.spec.At, nil
	}
	return u.target.verb("does not turn Ready", "do not turn Ready"), u.awaitReadiness(ctx, false)
}

func (u *unready) end(ctx context.Context) (string, error) {
	if u.spec.At != "" {
		u.Kubelet.Revisit()
		return u.target.verb("gets", "get") + " past " + u.spec.At, nil
	}
	return u.target.verb("turns Ready", "turn Ready"), u.awaitReadiness(ctx, true)
}
