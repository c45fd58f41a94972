package endstate

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// service follows how many pods of each application are in service.
type service struct {
	// counts holds each number that an application has had, in order.
	counts map[Act][]int
	// applications holds the one that each pod is part of, and so each owner of a pod.
	applications map[object.ID][]Act
	// rollers holds the program that last removed a pod of an application, or wrote an owner of one.
	rollers map[Act]string
}

// applicationOf tells pods apart by the image of their first container, whatever its tag, and by the custom resource at the
// top of their owners. Without one the namespace stands for it, since an operator may roll several workloads that it does not own.
func applicationOf(id object.ID, pod *object.Object, owners []object.ID) Act {
	act := Act{Deed: trace.Disrupts, Object: object.Namespaces.ID("", id.Namespace)}
	act.Field = images.Name(object.Text(object.Items(pod, "spec", "containers")[0], "image"))
	if len(owners) > 0 && !object.IsBuiltin(owners[len(owners)-1].Resource) {
		act.Object = owners[len(owners)-1]
	}
	return act
}

func (s service) takeCommit(e trace.Event) {
	isRoll := e.Subresource != "status"
	if e.Object.Resource == object.Pods.Key() {
		isRoll = e.Verb == "delete" || e.Subresource == "eviction"
	}
	for _, act := range s.applications[e.Object] {
		if isRoll {
			s.rollers[act] = e.Program
		}
	}
}

// ObserveIdlePod takes the next change of a pod in which nothing runs. How many are down counts only while pods are slow to
// start, since a quick one is back before a program has come to the next.
func (w *Watch) ObserveIdlePod(update object.Update, owners []object.ID, isSlow bool) {
	if object.IsInService(update.Old) == object.IsInService(update.New) || slices.ContainsFunc(owners, manifest.IsJob) {
		return
	}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	s := w.deeds.service
	change := -1
	if object.IsInService(update.New) {
		change = 1
		s.join(applicationOf(update.ID, update.New, owners), update.ID, owners)
	}
	known := s.applications[update.ID]
	if len(known) == 0 {
		return
	}
	counts := s.counts[known[0]]
	if counts == nil {
		counts = []int{0}
	}
	counts = append(counts, counts[len(counts)-1]+change)
	if !isSlow {
		counts = counts[len(counts)-1:]
	}
	s.counts[known[0]] = counts
}

// join keeps the pod's application for when its owners are gone.
func (s service) join(act Act, pod object.ID, owners []object.ID) {
	s.applications[pod] = []Act{act}
	for _, owner := range owners {
		if !slices.Contains(s.applications[owner], act) {
			s.applications[owner] = append(s.applications[owner], act)
		}
	}
}

// roller returns the program that has the application's rollout in hand, or "".
func (s service) roller(act Act, stable func(object.ID) object.ID) (program string) {
	for other, roller := range s.rollers {
		other.Object = stable(other.Object)
		if other == act {
			program = max(program, roller)
		}
	}
	return program
}

// mostDown returns how many pods were missing at once. A pod is missing only if there were that many both before and at the
// end, so neither scaling nor the extra pod of a surge counts.
func mostDown(counts []int) (most int) {
	before, atEnd := counts[0], counts[len(counts)-1]
	for _, count := range counts {
		before = max(before, count)
		most = max(most, min(before, atEnd)-count)
	}
	return most
}
