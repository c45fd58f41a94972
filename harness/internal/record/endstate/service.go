package endstate

import (
	"slices"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan/images"
	"github.com/tardy/tardy/harness/internal/record/trace"
)

// service follows how many pods are in service. Pods in one namespace whose first container has the same image, whatever its
// tag, count together, since an operator may spread one application over several workloads or use none.
type service struct {
	// counts holds each number that the pods of an application have had, in order.
	counts map[Act][]int
	// rollers holds, for the pods of each namespace, the program that last removed a pod or wrote a workload.
	rollers map[object.ID]string
}

func (s service) takeCommit(e trace.Event) {
	removesPod := e.Object.Resource == object.Pods.Key() && (e.Verb == "delete" || e.Subresource == "eviction")
	if removesPod || object.KeepsPods(e.Object.Resource) && e.Subresource != "status" {
		s.rollers[object.Pods.ID(e.Object.Namespace, "")] = e.Program
	}
}

// ObserveSlowPod takes the next change of a pod that is slow to start after a deletion. Only with those do the clean runs show
// how many a program allows to be down, since a quick one is back before the program has come to the next.
func (w *Watch) ObserveSlowPod(update object.Update) {
	if object.IsInService(update.Old) == object.IsInService(update.New) {
		return
	}
	pod, change := update.New, 1
	if object.IsInService(update.Old) {
		pod, change = update.Old, -1
	}
	image := images.Name(object.Text(object.Items(pod, "spec", "containers")[0], "image"))
	act := Act{Deed: trace.Disrupts, Object: object.Pods.ID(update.ID.Namespace, ""), Field: image}
	w.mutex.Lock()
	defer w.mutex.Unlock()
	counts := w.deeds.service.counts[act]
	if counts == nil {
		counts = []int{0}
	}
	w.deeds.service.counts[act] = append(counts, counts[len(counts)-1]+change)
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

// ReplacesPods reports whether a clean run took a pod out of service and brought one back for it.
func (b *Baseline) ReplacesPods() bool {
	return slices.ContainsFunc(b.states, func(s State) bool {
		for act, count := range s.Acts {
			if act.Deed == trace.Disrupts && count > 0 {
				return true
			}
		}
		return false
	})
}
