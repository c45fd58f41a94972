package life

import (
	"slices"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tardy/tardy/harness/internal/base/capability"
	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/explore/learn"
	"github.com/tardy/tardy/harness/internal/explore/turns"
	"github.com/tardy/tardy/harness/internal/plan"
	"github.com/tardy/tardy/harness/internal/plan/manifest"
	"github.com/tardy/tardy/harness/scenario"
)

// sampleIDs returns the sample's objects, the last first, since the later ones tend to need the earlier.
func (d deriver) sampleIDs() []object.ID {
	var ids []object.ID
	for _, item := range slices.Backward(d.sample) {
		if !slices.Contains(ids, d.identify(item)) {
			ids = append(ids, d.identify(item))
		}
	}
	return ids
}

func deleteAll(ids ...object.ID) (steps []scenario.Step) {
	for _, id := range ids {
		steps = append(steps, scenario.Step{Name: "delete", Delete: id.Spelled()})
	}
	return steps
}

// awaitGone comes after all the deletes, since one object's finalizer may wait for another to go.
func awaitGone(ids ...object.ID) (steps []scenario.Step) {
	for _, id := range ids {
		gone := &scenario.Trigger{Check: scenario.Check{Object: id.Spelled(), Absent: true}}
		steps = append(steps, scenario.Step{Name: "gone", Wait: gone, Timeout: plan.PatientRest})
	}
	return steps
}

func (d deriver) deletions() []Life {
	ids := d.sampleIDs()
	if len(ids) == 0 {
		return nil
	}
	lives := []Life{d.life(Delete, "", deleteAll(ids...), awaitGone(ids...), rest("deleted"))}
	i := slices.IndexFunc(ids, func(id object.ID) bool { return d.mayDelete(id.Namespace) })
	if i >= 0 {
		namespace := object.Namespaces.ID("", ids[i].Namespace)
		lives = append(lives, d.life(Delete, "the namespace", deleteAll(namespace), awaitGone(namespace), rest("deleted")))
	}
	return lives
}

// mayDelete reports whether a namespace is one that the server lets go, and that no operator runs in.
func (d deriver) mayDelete(namespace string) bool {
	hasOperator := slices.ContainsFunc(d.Profile.Workloads, func(w learn.Workload) bool { return w.ID.Namespace == namespace })
	return namespace != "" && namespace != metav1.NamespaceDefault && !strings.HasPrefix(namespace, "kube-") && !hasOperator
}

func (d deriver) recreations() []Life {
	ids := d.sampleIDs()
	if len(ids) == 0 {
		return nil
	}
	rested := d.life(Recreate, "", deleteAll(ids...), awaitGone(ids...), rest("deleted"), d.applies, rest("recreated"))
	rested.Repeated = 1
	again := slices.Concat(deleteAll(ids...), awaitGone(ids...), d.applies, rest("recreated"))
	lives := []Life{d.life(Recreate, "at once", again)}
	job := slices.IndexFunc(d.Profile.Children, func(child learn.Child) bool { return manifest.IsJob(child.ID) })
	if job >= 0 && d.Plan.Can(capability.StandInKubelet) {
		lives = append(lives, d.life(Recreate, "once its Jobs have finished", finishJobs(d.Profile.Children[job].ID.Namespace), rest("finished"), again))
	}
	return append(lives, rested)
}

// finishJobs has the pods of Jobs succeed, since one in which nothing runs never ends by itself.
func finishJobs(namespace string) []scenario.Step {
	return []scenario.Step{{Name: "finish", Patch: &scenario.Patch{
		Objects: object.Pods.ID(namespace, "").Spelled(), Selector: batchv1.JobNameLabel,
		Subresource: "status", Merge: map[string]any{"status": map[string]any{"phase": string(corev1.PodSucceeded)}},
	}}}
}

// damages have somebody else delete a child of each kind, and change those whose fields are known to matter.
func (d deriver) damages() []Life {
	var deleted, changed []Life
	for _, child := range d.Profile.Children {
		deleted = append(deleted, d.life(Damage, "by deleting "+child.ID.String(), deleteAll(child.ID), rest("damaged")))
		var merge map[string]any
		switch {
		case child.ID.Resource == object.ConfigMaps.Key() && child.Key != "":
			merge = map[string]any{"data": map[string]any{child.Key: "overwritten"}}
		case child.ID.Resource == "deployments.apps", child.ID.Resource == "statefulsets.apps":
			merge = map[string]any{"spec": map[string]any{"replicas": int64(0)}}
		default:
			continue
		}
		changed = append(changed, d.life(Damage, "by changing "+child.ID.String(), patch("overwrite", child.ID, merge), rest("damaged")))
	}
	return turns.Take(deleted, changed)
}
