package manifest

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/tardy/tardy/harness/internal/base/object"
	"github.com/tardy/tardy/harness/internal/plan"
)

// IsDumped reports whether the object was saved from a cluster, as by kubectl get.
func IsDumped(o *object.Object) bool { return o.GetUID() != "" && o.GetResourceVersion() != "" }

// IsClusters reports whether the object is a saved copy of one that every cluster makes for itself, with other contents.
func IsClusters(o *object.Object) bool {
	switch o.GetKind() {
	case object.ConfigMaps.Kind:
		return IsDumped(o) && o.GetName() == plan.RootCA
	case object.Services.Kind:
		return IsDumped(o) && o.GetNamespace() == "default" && o.GetName() == "kubernetes"
	}
	return false
}

// Portable returns a copy without the fields that belong to the cluster that an object may have been saved from.
func Portable(o *object.Object) *object.Object {
	o = o.DeepCopy()
	if IsDumped(o) {
		leaveCluster(o)
	}
	o.SetManagedFields(nil)
	o.SetResourceVersion("")
	o.SetUID("")
	// A spec that has only comments, as in a new kubebuilder sample, is meant to be empty and not null.
	spec, written := o.Object["spec"]
	if written && spec == nil {
		o.Object["spec"] = map[string]any{}
	}
	return o
}

// leaveCluster undoes what the other cluster decided for the object, and this one would refuse.
func leaveCluster(o *object.Object) {
	o.SetDeletionTimestamp(nil)
	o.SetDeletionGracePeriodSeconds(nil)
	spec := object.Part(o, "spec")
	if spec == nil {
		return
	}
	switch o.GroupVersionKind().GroupKind().String() {
	case "Job.batch":
		// Its selector, and its pods' labels, hold the uid that it had there.
		if spec.Object["selector"] != nil {
			spec.Object["manualSelector"] = true
		}
	case "Pod":
		for _, decided := range []string{"nodeName", "priority", "preemptionPolicy", "ephemeralContainers"} {
			delete(spec.Object, decided)
		}
	case "Service":
		if spec.Object["clusterIP"] != corev1.ClusterIPNone {
			delete(spec.Object, "clusterIP")
			delete(spec.Object, "clusterIPs")
		}
	}
}
